// Solves a diagonal block of trsm on a GPU. A work-item holds a slab of one right-hand side. Slab by slab, one layer
// of work-items solves for its unknowns, and the layers below take those out of their equations.
${helpers}

enum { BLOCK = ${BLOCK}, SLAB = ${SLAB}, WGS = ${WGS}, ITEMS = WGS * BLOCK / SLAB, SHARE = SLAB * BLOCK / ITEMS };

@ include("common/triangle.cl")

// The row and column of one of a work-item's elements of a panel. Neighbours read adjacent memory.
static inline int2 place(const lower_triangle *L, const int element)
{
    const uint index = get_local_id(0) + get_local_id(1) * WGS + element * ITEMS;
    return abs(L->down) == 1 ? (int2)(index % BLOCK, index / BLOCK) : (int2)(index / SLAB, index % SLAB);
}

static inline void fetch(number *share, const lower_triangle *L, const int first)
{
    #pragma unroll
    for (int e = 0; e < SHARE; e++)
        share[e] = entry(L, place(L, e).x, first + place(L, e).y);
}

${kernel "xtrsm"}
{
    local number panels[2][SLAB][BLOCK + 4] __attribute__((aligned(16))), solved[SLAB][WGS];
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const int lane = get_local_id(0), top = get_local_id(1) * SLAB;
    const int rows = (long)get_global_id(0) < count ? order - top : 0;
    B += B_offset + top * B_down + (long)get_global_id(0) * ldb;

    number share[SHARE], x[SLAB];
    fetch(share, &L, 0);
    #pragma unroll
    for (int r = 0; r < SLAB; r++)
        x[r] = r < rows ? load_output(B + r * B_down) : zero();
    #pragma unroll
    for (int r = 0; r < SLAB; r++)
        x[r] = scaled ? mul(from_scalar(alpha), x[r]) : x[r];

    for (int first = 0; first < order; first += SLAB) {
        const int stage = first / SLAB % 2;
        #pragma unroll
        for (int e = 0; e < SHARE; e++)
            panels[stage][place(&L, e).y][place(&L, e).x] = share[e];
        fetch(share, &L, first + SLAB);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (top == first) {
            #pragma unroll
            for (int j = 0; j < SLAB; j++) {
                solved[j][lane] = x[j] = div(x[j], panels[stage][j][top + j]);
                #pragma unroll
                for (int r = 0; r < SLAB; r++)
                    if (r > j)
                        x[r] = mul_add(panels[stage][j][top + r], neg(x[j]), x[r]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        if (top > first) {
            #pragma unroll
            for (int j = 0; j < SLAB; j++) {
                const number known = neg(solved[j][lane]);
                #pragma unroll
                for (int r = 0; r < SLAB; r++)
                    x[r] = mul_add(panels[stage][j][top + r], known, x[r]);
            }
        }
    }

    #pragma unroll
    for (int r = 0; r < SLAB; r++)
        if (r < rows)
            store(x[r], B + r * B_down);
}
