// Solves a diagonal block of a triangle on a CPU. A work-group is one work-item, and stands for a core.
// It packs the triangle, and then takes a strip of right-hand sides at a time, with one in each lane of its vectors.
${helpers}

enum { BLOCK = ${BLOCK}, SLAB = ${SLAB}, NV = ${NV}, VW = ${VW}, STRIP = ${STRIP} };

@ include("common/triangle.cl")

@ include("cpu/fetch.cl")

// Each slab of rows is stored column by column, as far as the diagonal.
static inline int slab_start(const int top) { return top * (top + SLAB) / 2; }

// A is read in the order in which it lies.
INLINE void pack(local number *packed, const lower_triangle *L)
{
    const int order = (L->order + SLAB - 1) / SLAB * SLAB;
    const bool by_columns = abs(L->down) == 1;
    for (int outer = 0; outer < order; outer += SLAB)
        for (int inner = by_columns ? outer : 0; inner < (by_columns ? order : outer + SLAB); inner += SLAB) {
            const int top = by_columns ? inner : outer, left = by_columns ? outer : inner;
            local number *to = packed + slab_start(top) + left * SLAB;
            if (left < top && top + SLAB <= L->order && !L->conjugated) {
                #pragma unroll
                for (int e = 0; e < SLAB * SLAB; e++)
                    to[e] = load(L->corner + distance_to(L, top + e % SLAB, left + e / SLAB));
                continue;
            }
            #pragma nounroll
            for (int e = 0; e < SLAB * SLAB; e++)
                to[e] = entry(L, top + e % SLAB, left + e / SLAB);
        }
}

@ include("xtrsm/strips.cl", { space = "local" })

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
    local number packed[${PACKED_NUMBERS}], x[BLOCK * STRIP] __attribute__((aligned(64)));
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    pack(packed, &L);

    const long strips = (count + STRIP - 1) / STRIP, core = get_group_id(0), cores = get_num_groups(0);
    for (long index = strips * core / cores; index < strips * (core + 1) / cores; index++) {
        const long left = index * STRIP;
        const strip b = {B + B_offset + left * ldb, B_down, ldb, order, min(count - left, (long)STRIP)};
        read_strip(x, &b);
        for (int top = 0; top < order; top += SLAB) {
            fetch_strip(&b, 1, top);
            solve_slab(x, packed + slab_start(top), top, from_scalar(alpha), scaled);
        }
        write_strip(x, &b);
    }
}
