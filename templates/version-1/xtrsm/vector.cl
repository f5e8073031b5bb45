// Solves a diagonal block of trsm on a CPU. A work-group is one work-item, and stands for a core. It packs the
// triangle, and then takes a strip of right-hand sides at a time, with one in each lane of its vectors.
${helpers}

enum { BLOCK = ${BLOCK}, SLAB = ${SLAB}, NV = ${NV}, VW = ${VW}, STRIP = NV * VW };

@ include("common/triangle.cl")

// Each slab of rows is stored column by column, as far as the diagonal.
INLINE void pack(local number *packed, const lower_triangle *L)
{
    for (int top = 0; top < L->order; top += SLAB)
        for (int j = 0; j < top + SLAB; j++)
            for (int r = 0; r < SLAB; r++)
                *packed++ = entry(L, top + r, j);
}

// The right-hand sides of a strip, of which `rows` by `columns` exist.
typedef struct {
    global output_t *corner;
    long down, across;
    int rows, columns;
} strip;

INLINE void read_strip(local number *x, const strip *b)
{
    const bool in_vectors = b->across == 1 && b->columns == STRIP;
    for (int i = b->columns < STRIP ? 0 : b->rows; i < (b->rows + SLAB - 1) / SLAB * SLAB; i++)
        for (int c = 0; c < STRIP; c += VW)
            store_local${VW}(zero${VW}(), x + i * STRIP + c);
    for (int i = 0; in_vectors && i < b->rows; i++)
        for (int c = 0; c < STRIP; c += VW)
            store_local${VW}(load_output${VW}(b->corner + i * b->down + c), x + i * STRIP + c);
    for (int c = 0; !in_vectors && c < b->columns; c++)
        for (int i = 0; i < b->rows; i++)
            x[i * STRIP + c] = load_output(b->corner + i * b->down + c * b->across);
}

INLINE void write_strip(const local number *x, const strip *b)
{
    const bool in_vectors = b->across == 1 && b->columns == STRIP;
    for (int i = 0; in_vectors && i < b->rows; i++)
        for (int c = 0; c < STRIP; c += VW)
            store${VW}(load_local${VW}(x + i * STRIP + c), b->corner + i * b->down + c);
    for (int c = 0; !in_vectors && c < b->columns; c++)
        for (int i = 0; i < b->rows; i++)
            store(x[i * STRIP + c], b->corner + i * b->down + c * b->across);
}

// Solves for rows `top` to `top + SLAB - 1` of x, given those above.
INLINE void solve_slab(local number *x, const local number *slab, const int top, const number scale,
                       const bool scaled)
{
    number${VW} rest[SLAB][NV];
    #pragma unroll
    for (int e = 0; e < SLAB * NV; e++) {
        const number${VW} b = load_local${VW}(x + top * STRIP + e * VW);
        rest[e / NV][e % NV] = scaled ? mul${VW}(splat${VW}(scale), b) : b;
    }
    for (int j = 0; j < top; j++, slab += SLAB)
        #pragma unroll
        for (int v = 0; v < NV; v++) {
            const number${VW} known = neg${VW}(load_local${VW}(x + j * STRIP + v * VW));
            #pragma unroll
            for (int r = 0; r < SLAB; r++)
                rest[r][v] = mul_add${VW}(splat${VW}(slab[r]), known, rest[r][v]);
        }
    #pragma unroll
    for (int j = 0; j < SLAB; j++, slab += SLAB)
        #pragma unroll
        for (int v = 0; v < NV; v++) {
            const number${VW} known = div${VW}(rest[j][v], splat${VW}(slab[j]));
            store_local${VW}(known, x + (top + j) * STRIP + v * VW);
            #pragma unroll
            for (int r = 0; r < SLAB; r++)
                if (r > j)
                    rest[r][v] = mul_add${VW}(splat${VW}(slab[r]), neg${VW}(known), rest[r][v]);
        }
}

${kernel "xtrsm"}
{
    local number packed[BLOCK * (BLOCK + SLAB) / 2], x[BLOCK * STRIP] __attribute__((aligned(64)));
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    pack(packed, &L);

    const long strips = (count + STRIP - 1) / STRIP, core = get_group_id(0), cores = get_num_groups(0);
    for (long index = strips * core / cores; index < strips * (core + 1) / cores; index++) {
        const long left = index * STRIP;
        const strip b = {B + B_offset + left * ldb, B_down, ldb, order, min(count - left, (long)STRIP)};
        read_strip(x, &b);
        for (int top = 0; top < order; top += SLAB)
            solve_slab(x, packed + top * (top + SLAB) / 2, top, from_scalar(alpha), scaled);
        write_strip(x, &b);
    }
}
