// One step of trsv on a GPU. A work-group has a lane for each row of its block, and several layers of lanes.
${helpers}

enum { BLOCK = ${TRSV_BLOCK_SIZE}, LAYERS = ${LAYERS}, SLAB = ${SLAB}, SHARE = BLOCK / LAYERS };

@ include("common/triangle.cl")

// Where a work-item's elements of a square are: the first's row and column, and the step to the next.
typedef struct {
    int2 start, step;
} track;

// Neighbours read adjacent memory.
static inline track track_in(const lower_triangle *L)
{
    const int2 start = (int2)(get_local_id(0), get_local_id(1)), step = (int2)(0, LAYERS);
    const bool along_columns = abs(L->down) == 1;
    return (track){along_columns ? start : start.yx, along_columns ? step : step.yx};
}

static inline void fetch(number *share, const lower_triangle *L, const track own, const int top, const int left)
{
    int2 at = (int2)(top, left) + own.start;
    long from_corner = distance_to(L, at.x, at.y);
    #pragma unroll
    for (int e = 0; e < SHARE; e++, at += own.step, from_corner += distance_to(L, own.step.x, own.step.y))
        share[e] = entry_at(L, at.x, at.y, from_corner);
}

INLINE void put(local number (*square)[BLOCK + 1], const track own, const number *share)
{
    #pragma unroll
    for (int e = 0; e < SHARE; e++)
        square[own.start.y + e * own.step.y][own.start.x + e * own.step.x] = share[e];
}

// Solves the slab that starts at `left`, and takes it out of this row. Every lane does the solving for itself, which
// is quicker than a barrier for each unknown. For a row in the slab, `rest` becomes its unknown.
INLINE void solve_slab(local number (*square)[BLOCK + 1], const local number *posted, const int left, const int row,
                       number *rest)
{
    number known[SLAB];
    #pragma unroll
    for (int j = 0; j < SLAB; j++)
        known[j] = posted[left + j];
    #pragma unroll
    for (int j = 0; j < SLAB; j++) {
        const local number *column = square[left + j];
        known[j] = div(known[j], column[left + j]);
        #pragma unroll
        for (int r = 0; r < SLAB; r++)
            if (r > j)
                known[r] = mul_add(column[left + r], neg(known[j]), known[r]);
        const number reduced = mul_add(column[row], neg(known[j]), *rest);
        *rest = row > left + j ? reduced : row == left + j ? known[j] : *rest;
    }
}

${kernel "xtrsv"}
{
    local number square[BLOCK][BLOCK + 1], negated[BLOCK], sums[LAYERS][BLOCK], posted[BLOCK];
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const track own = track_in(&L);
    const int row = get_local_id(0), layer = get_local_id(1), top = first + get_group_id(0) * BLOCK, i = top + row;
    const bool solving = top == first, in_charge = layer == 0 && i < order;
    x += x_offset;

    // Everything is asked for at once, as a step is little more than waiting for memory.
    number beside[SHARE] = {0}, diagonal[SHARE] = {0}, rest = zero();
    if (first > 0)
        fetch(beside, &L, own, top, first - BLOCK);
    if (solving)
        fetch(diagonal, &L, own, top, top);
    if (in_charge)
        rest = first > BLOCK ? load_global(rests + i) : load_output(x + i * incx);
    if (layer == LAYERS - 1)
        negated[row] = first > 0 ? neg(load_output(x + (first - BLOCK + row) * incx)) : zero();
    put(square, own, beside);
    barrier(CLK_LOCAL_MEM_FENCE);

    number total = zero();
    #pragma unroll
    for (int e = 0; e < SHARE; e++)
        total = mul_add(square[layer * SHARE + e][row], negated[layer * SHARE + e], total);
    sums[layer][row] = total;
    barrier(CLK_LOCAL_MEM_FENCE);

    put(square, own, diagonal);
    for (int other = 0; in_charge && other < LAYERS; other++)
        rest = add(rest, sums[other][row]);
    for (int left = 0; left < (solving ? min(L.order - top, (int)BLOCK) : 0); left += SLAB) {
        if (layer == 0 && row >= left && row < left + SLAB)
            posted[row] = rest;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (in_charge && row >= left)
            solve_slab(square, posted, left, row, &rest);
    }

    if (in_charge && solving)
        store(rest, x + i * incx);
    else if (in_charge)
        store_global(rest, rests + i);
}
