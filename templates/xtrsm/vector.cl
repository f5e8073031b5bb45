@ local multiplies = launches "xtrmm"
// ${multiplies and "Multiplies by" or "Solves"} a diagonal block of a triangle on a CPU. A work-group is one work-item, and stands for a core.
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

// The right-hand sides of a strip, of which `rows` by `columns` exist.
typedef struct {
    global output_t *corner;
    long down, across;
    int rows, columns;
} strip;

@ -- The fallback, whose vectors have 16 bytes, must not need Clang's shuffles.
@ local W = 32 * precision.parts // precision.accumulator.bytes
@ if VW >= W then
@   include("cpu/transpose.cl", { VW = W })

// Where a strip's columns are contiguous, it is moved in squares of this side. Returns the rows that those cover.
enum { SIDE = ${W} };

INLINE int move_squares(local number *x, const strip *b, const bool reads)
{
    const int rows = abs(b->down) == 1 && b->columns == STRIP ? b->rows / SIDE * SIDE : 0;
    const int step = b->down * STRIP, back = b->down < 0 ? SIDE - 1 : 0;
    for (int c = 0; c < STRIP; c += SIDE)
        for (int i = 0; i < rows; i += SIDE) {
            global output_t *outside = b->corner + (i + back) * b->down + c * b->across;
            local number *inside = x + (i + back) * STRIP + c;
            number${W} square[SIDE];
            #pragma unroll
            for (int r = 0; r < SIDE; r++)
                square[r] = reads ? load_output${W}(outside + r * b->across) : load_local${W}(inside + r * step);
            transpose(square);
            #pragma unroll
            for (int r = 0; r < SIDE; r++)
                if (reads)
                    store_local${W}(square[r], inside + r * step);
                else
                    store${W}(square[r], outside + r * b->across);
        }
    return rows;
}

@ end
INLINE void read_strip(local number *x, const strip *b)
{
    const bool in_vectors = b->across == 1 && b->columns == STRIP;
    for (int i = b->columns < STRIP ? 0 : b->rows; i < (b->rows + SLAB - 1) / SLAB * SLAB; i++)
        for (int c = 0; c < STRIP; c += VW)
            store_local${VW}(zero${VW}(), x + i * STRIP + c);
    for (int i = 0; in_vectors && i < b->rows; i++)
        for (int c = 0; c < STRIP; c += VW)
            store_local${VW}(load_output${VW}(b->corner + i * b->down + c), x + i * STRIP + c);
    const int done = in_vectors ? b->rows : ${VW >= W and "move_squares(x, b, true)" or 0};
    for (int c = 0; c < b->columns; c++)
        for (int i = done; i < b->rows; i++)
            x[i * STRIP + c] = load_output(b->corner + i * b->down + c * b->across);
}

INLINE void write_strip(local number *x, const strip *b)
{
    const bool in_vectors = b->across == 1 && b->columns == STRIP;
    for (int i = 0; in_vectors && i < b->rows; i++)
        for (int c = 0; c < STRIP; c += VW)
            store${VW}(load_local${VW}(x + i * STRIP + c), b->corner + i * b->down + c);
    const int done = in_vectors ? b->rows : ${VW >= W and "move_squares(x, b, false)" or 0};
    for (int c = 0; c < b->columns; c++)
        for (int i = done; i < b->rows; i++)
            store(x[i * STRIP + c], b->corner + i * b->down + c * b->across);
}

// Fetches one slab's share of the strip after b.
static inline void fetch_next(const strip *b, const int top)
{
    enum { LINE = 64 / sizeof(output_t) };
    const global output_t *next = b->corner + top * b->down + STRIP * b->across;
    if (b->across == 1)
        for (int r = 0; r < SLAB; r++)
            for (int c = STRIP - 1; c >= 0; c -= LINE)
                FETCH(next + r * b->down + c);
    else
        for (int c = top % LINE * STRIP / LINE; c < min((top % LINE + SLAB) * STRIP / LINE, (int)STRIP); c++)
            FETCH(next + c * b->across);
}

@ if multiplies then
// Replaces rows `top` to `top + SLAB - 1` of x by their products, which need the old rows above them.
INLINE void multiply_slab(local number *x, const local number *slab, const int top, const number alpha)
{
    number${VW} sums[SLAB][NV];
    #pragma unroll
    for (int e = 0; e < SLAB * NV; e++)
        sums[e / NV][e % NV] = zero${VW}();
    for (int j = 0; j < top; j++, slab += SLAB)
        #pragma unroll
        for (int e = 0; e < SLAB * NV; e++) {
            const int r = e % SLAB, v = e / SLAB;
            sums[r][v] = mul_add${VW}(splat${VW}(slab[r]), load_local${VW}(x + j * STRIP + v * VW), sums[r][v]);
        }
    #pragma unroll
    for (int j = 0; j < SLAB; j++, slab += SLAB)
        #pragma unroll
        for (int v = 0; v < NV; v++) {
            local number *row = x + (top + j) * STRIP + v * VW;
            const number${VW} old = load_local${VW}(row);
            #pragma unroll
            for (int r = 0; r < SLAB; r++)
                if (r >= j)
                    sums[r][v] = mul_add${VW}(splat${VW}(slab[r]), old, sums[r][v]);
            store_local${VW}(mul${VW}(splat${VW}(alpha), sums[j][v]), row);
        }
}
@ else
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
@ end

${kernel(multiplies and "xtrmm" or "xtrsm")}
{
    local number packed[${PACKED_NUMBERS}], x[BLOCK * STRIP] __attribute__((aligned(64)));
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    pack(packed, &L);

    const long strips = (count + STRIP - 1) / STRIP, core = get_group_id(0), cores = get_num_groups(0);
    for (long index = strips * core / cores; index < strips * (core + 1) / cores; index++) {
        const long left = index * STRIP;
        const strip b = {B + B_offset + left * ldb, B_down, ldb, order, min(count - left, (long)STRIP)};
        read_strip(x, &b);
@ if multiplies then
        for (int top = (order - 1) / SLAB * SLAB; top >= 0; top -= SLAB) {
            fetch_next(&b, top);
            multiply_slab(x, packed + slab_start(top), top, from_scalar(alpha));
        }
@ else
        for (int top = 0; top < order; top += SLAB) {
            fetch_next(&b, top);
            solve_slab(x, packed + slab_start(top), top, from_scalar(alpha), scaled);
        }
@ end
        write_strip(x, &b);
    }
}
