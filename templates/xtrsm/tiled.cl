@ local V, W = SLAB_RUN > 1 and SLAB_RUN or "", WPT_RUN > 1 and WPT_RUN or ""
// Solves a diagonal block of trsm on a GPU. A work-group keeps WGS right-hand sides in registers. Slab by slab, a
// work-item for each of them solves for its unknowns in local memory, and then all eliminate those from the rows below.
${helpers}

// A work-item holds WPT right-hand sides, and of those a slab in each of several parts of the block. So it still has
// work when the upper parts are solved.
enum {
    BLOCK = ${BLOCK}, SLAB = ${SLAB}, WGS = ${WGS}, WPT = ${WPT}, PARTS = ${PARTS}, PART = BLOCK / PARTS,
    ITEMS = ${ITEMS}, PITCH = ${PITCH}, SLAB_PITCH = ${SLAB_PITCH}
};
#define UNROLLED _Pragma("unroll")
#define FOR_SLAB(r, c) UNROLLED for (int r = 0; r < SLAB; r++) UNROLLED for (int c = 0; c < WPT; c++)

@ include("common/triangle.cl")

@ include("common/reciprocal.cl")

// A panel is the columns of a slab. It is moved in passes, in each of which a work-item takes one element.
enum { PASS = ITEMS / SLAB, PASSES = BLOCK / PASS };

// The row and column of a work-item's element in the first pass. Neighbours read adjacent memory.
static inline int2 place_in_panel(const lower_triangle *L)
{
    const uint item = get_local_id(0);
    return abs(L->down) == 1 ? (int2)(item % PASS, item / PASS) : (int2)(item / SLAB, item % SLAB);
}

// Fetches what lies below the diagonal.
INLINE void fetch_panel(number *share, const lower_triangle *L, const int first)
{
    const int i = place_in_panel(L).x, j = first + place_in_panel(L).y;
    const uint rows = max(L->order - j - 1, 0);
    const global input_t *from = L->corner + distance_to(L, i, j);
    UNROLLED for (int pass = 0; pass < PASSES; pass++, from += PASS * L->down)
        share[pass] = (uint)(i + pass * PASS - j - 1) < rows ? load(from) : zero();
}

INLINE void put_panel(local number (*panel)[PITCH], const number *share, const lower_triangle *L)
{
    const int2 own = place_in_panel(L);
    UNROLLED for (int pass = 0; pass < PASSES; pass++)
        panel[own.y][own.x + pass * PASS] = L->conjugated ? conj(share[pass]) : share[pass];
}

// Takes the slab's unknowns out of a work-item's equations from `row` on.
INLINE void eliminate(number (*x)[WPT], local number (*panel)[PITCH], local number (*slab)[SLAB_PITCH], const int row,
                      const int column)
{
    UNROLLED for (int j = 0; j < SLAB; j++) {
        number factors[SLAB], known[WPT];
        UNROLLED for (int r = 0; r < SLAB; r += ${SLAB_RUN})
            store_private${V}(loada_local${V}(&panel[j][row + r]), factors + r);
        UNROLLED for (int c = 0; c < WPT; c += ${WPT_RUN})
            store_private${W}(loada_local${W}(&slab[j][column + c]), known + c);
        FOR_SLAB(r, c)
            x[r][c] = mul_add(factors[r], neg(known[c]), x[r][c]);
    }
}

// Replaces one right-hand side of the slab by its unknowns.
INLINE void solve_slab(local number (*slab)[SLAB_PITCH], local number (*panel)[PITCH],
                       const local reciprocal *diagonal, const int first, const int column)
{
    number x[SLAB];
    UNROLLED for (int r = 0; r < SLAB; r++)
        x[r] = slab[r][column];
    UNROLLED for (int j = 0; j < SLAB; j++) {
        x[j] = divided(x[j], diagonal[first + j]);
        UNROLLED for (int r = 0; r < SLAB; r++)
            if (r > j)
                x[r] = mul_add(panel[j][first + r], neg(x[j]), x[r]);
    }
    UNROLLED for (int r = 0; r < SLAB; r++)
        slab[r][column] = x[r];
}

// The right-hand sides of a work-group, of which `rows` by `columns` exist.
typedef struct {
    global output_t *corner;
    long down, across;
    int rows, columns;
} strip;

INLINE void load_slab(number (*x)[WPT], const strip *b, const int row, const int column)
{
    const global output_t *from = b->corner + row * b->down + column * b->across;
    FOR_SLAB(r, c)
        x[r][c] = r < b->rows - row && c < b->columns - column ? load_output(from + r * b->down + c * b->across) : zero();
}

INLINE void store_slab(local number (*slab)[SLAB_PITCH], const strip *b, const int first)
{
    UNROLLED for (uint done = 0; done < SLAB * WGS; done += ITEMS) {
        const uint index = done + get_local_id(0);
        const int2 at = abs(b->down) == 1 ? (int2)(index % SLAB, index / SLAB) : (int2)(index / WGS, index % WGS);
        if (index < SLAB * WGS && first + at.x < b->rows && at.y < b->columns)
            store(slab[at.x][at.y], b->corner + (first + at.x) * b->down + at.y * b->across);
    }
}

${kernel "xtrsm"}
{
    local number panels[2][SLAB][PITCH] __attribute__((aligned(16)));
    local number slabs[2][SLAB][SLAB_PITCH] __attribute__((aligned(16)));
    local reciprocal diagonal[BLOCK] __attribute__((aligned(16)));
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const long left = (long)get_group_id(0) * WGS;
    const strip b = {B + B_offset + left * ldb, B_down, ldb, order, min(count - left, (long)WGS)};
    const int item = get_local_id(0), row = item / (WGS / WPT) * SLAB, column = item % (WGS / WPT) * WPT;

    number share[PASSES], x[PARTS][SLAB][WPT];
    fetch_panel(share, &L, 0);
    UNROLLED for (int part = 0; part < PARTS; part++)
        load_slab(x[part], &b, part * PART + row, column);
    for (int i = item; i < BLOCK; i += ITEMS)
        diagonal[i] = reciprocal_of(entry(&L, i, i));
    UNROLLED for (int part = 0; part < PARTS; part++)
        FOR_SLAB(r, c)
            x[part][r][c] = scaled ? mul(from_scalar(alpha), x[part][r][c]) : x[part][r][c];
    barrier(CLK_GLOBAL_MEM_FENCE); // other work-items will store what this one has read

    #pragma unroll 1
    for (int first = 0; first < L.order; first += SLAB) {
        local number (*panel)[PITCH] = panels[first / SLAB % 2], (*slab)[SLAB_PITCH] = slabs[first / SLAB % 2];
        put_panel(panel, share, &L);
        UNROLLED for (int part = 0; part < PARTS; part++)
            if (part * PART + row == first)
                FOR_SLAB(r, c)
                    slab[r][column + c] = x[part][r][c];
        barrier(CLK_LOCAL_MEM_FENCE);

        fetch_panel(share, &L, first + SLAB);
        if (item < WGS)
            solve_slab(slab, panel, diagonal, first, item);
        barrier(CLK_LOCAL_MEM_FENCE);

        store_slab(slab, &b, first);
        UNROLLED for (int part = 0; part < PARTS; part++)
            if (part * PART + row > first && part * PART + row < L.order)
                eliminate(x[part], panel, slab, part * PART + row, column);
    }
}
