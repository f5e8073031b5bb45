// Multiplies B by a triangle, in place, on a CPU. A work-group is one work-item, and stands for a core. It has its own
// strips of B, with one column in each lane of its vectors, and packs each block of the triangle once for them all.
${helpers}

enum { BLOCK = ${BLOCK}, HEIGHT = ${HEIGHT}, SLAB = ${SLAB}, NV = ${NV}, VW = ${VW}, STRIP = ${STRIP} };

@ include("common/triangle.cl")

@ include("cpu/fetch.cl")

@ include("xtrsm/strips.cl", { space = "global" })

// The block that starts at (top, left). Its slabs of rows are HEIGHT * SLAB apart, and stored column by column.
typedef struct { int top, left, rows; } block;

// The columns of a slab that lie wholly below the diagonal.
static inline int full_columns(const block a, const int slab) { return a.left < a.top ? BLOCK : slab; }

// Whether all the rows of a slab exist.
static inline bool is_whole(const lower_triangle *L, const block a, const int slab)
{
    return a.top + slab + SLAB <= L->order;
}

INLINE void pack_column(local number *to, const global input_t *from, const long down, const bool conjugated)
{
    number column[SLAB];
    #pragma unroll
    for (int r = 0; r < SLAB; r++)
        column[r] = load(from + r * down);
    #pragma unroll
    for (int r = 0; r < SLAB; r++)
        to[r] = conjugated ? conj(column[r]) : column[r];
}

// Given a constant `down`, the compiler moves a slab's column in vectors.
INLINE void pack_by_columns(local number *packed, const lower_triangle *L, const block a, const long down)
{
    for (int j = 0; j < BLOCK; j++)
        for (int slab = a.left < a.top ? 0 : j - j % SLAB + SLAB; slab < a.rows && is_whole(L, a, slab); slab += SLAB)
            pack_column(packed + slab * HEIGHT + j * SLAB, L->corner + (a.top + slab) * down + (a.left + j) * L->across,
                        down, L->conjugated);
}

// A is read in the order in which it lies. What is left over, at the diagonal and the last rows, goes by element.
INLINE void pack(local number *packed, const lower_triangle *L, const block a)
{
    if (L->down == 1)
        pack_by_columns(packed, L, a, 1);
    if (L->down == -1)
        pack_by_columns(packed, L, a, -1);
    for (int slab = 0; slab < a.rows; slab += SLAB) {
        const int full = is_whole(L, a, slab) ? full_columns(a, slab) : 0;
        for (int j = 0; abs(L->down) != 1 && j < full; j++)
            pack_column(packed + slab * HEIGHT + j * SLAB, L->corner + distance_to(L, a.top + slab, a.left + j), L->down,
                        L->conjugated);
        #pragma nounroll
        for (int e = full * SLAB; e < (a.left < a.top ? BLOCK : slab + SLAB) * SLAB; e++)
            packed[slab * HEIGHT + e] = entry(L, a.top + slab + e % SLAB, a.left + e / SLAB);
    }
}

// The product of one slab of a block and the rows x. The diagonal block starts the sums, and the leftmost ends them.
INLINE void multiply_slab(global number *sums, const local number *packed, const global number *x, const block a,
                          const int slab, const number alpha)
{
    const bool is_diagonal = a.left == a.top;
    number${VW} c[SLAB][NV];
    #pragma unroll
    for (int e = 0; e < SLAB * NV; e++)
        c[e / NV][e % NV] = is_diagonal ? zero${VW}() : load_global${VW}(sums + e * VW);
    #pragma unroll 4
    for (int j = full_columns(a, slab); j > 0; j--, packed += SLAB, x += STRIP)
        #pragma unroll
        for (int e = 0; e < SLAB * NV; e++) {
            const int r = e / NV, v = e % NV;
            c[r][v] = mul_add${VW}(splat${VW}(packed[r]), load_global${VW}(x + v * VW), c[r][v]);
        }
    // The zeros above the diagonal are not multiplied, as that would spread an infinity in B.
    #pragma unroll
    for (int j = 0; is_diagonal && j < SLAB; j++, packed += SLAB, x += STRIP)
        #pragma unroll
        for (int e = 0; e < SLAB * NV; e++) {
            const int r = e / NV, v = e % NV;
            if (r >= j)
                c[r][v] = mul_add${VW}(splat${VW}(packed[r]), load_global${VW}(x + v * VW), c[r][v]);
        }
    #pragma unroll
    for (int e = 0; e < SLAB * NV; e++)
        store_global${VW}(a.left == 0 ? mul${VW}(splat${VW}(alpha), c[e / NV][e % NV]) : c[e / NV][e % NV], sums + e * VW);
}

static inline void fetch_slab(const global number *rows)
{
    #pragma unroll
    for (int byte = 0; byte < SLAB * STRIP * sizeof *rows; byte += 64)
        FETCH((const global char *)rows + byte);
}

// One cache line from each column of a block, or from each row if those are contiguous.
typedef struct { const global input_t *first; long step; } track;

// The last strips fetch the block after `a`, a track each. The others stay at one place.
static inline track track_after(const lower_triangle *L, const block a, const long strips_left)
{
    enum { LINE = 64 / sizeof(input_t) };
    const int top = a.left > 0 ? a.top : a.top + BLOCK, left = a.left > 0 ? a.left - BLOCK : top;
    if (top >= L->order || strips_left * LINE > BLOCK)
        return (track){L->corner, 0};
    const bool by_columns = abs(L->down) == 1;
    return (track){L->corner + distance_to(L, top, left) + strips_left * LINE * (by_columns ? L->down : L->across),
                   by_columns ? L->across : L->down};
}

// A strip's place holds the sums of one block, and then the rows that B had. The next strip's is `step` further on.
INLINE void multiply_strip(global number *place, const long step, const local number *packed, const block a,
                           const strip *b, const track next, const number alpha)
{
    global number *x = place + (long)(HEIGHT + a.left) * STRIP;
    if (a.left == a.top)
        read_strip(x, b);
    for (int slab = 0; slab < a.rows; slab += SLAB) {
        fetch_slab(place + step + slab * STRIP);
        fetch_slab(x + step + slab * STRIP);
        #pragma unroll
        for (int r = 0; r < SLAB; r++)
            FETCH(next.first + (slab + r) * next.step);
        if (a.left == a.top || a.left == 0)
            fetch_strip(b, a.left == a.top, slab);
        multiply_slab(place + slab * STRIP, packed + slab * HEIGHT, x, a, slab, alpha);
    }
    if (a.left == 0)
        write_strip(place, b);
}

${kernel "xtrmm"}
{
    local number packed[HEIGHT * HEIGHT];
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const long strips = (count + STRIP - 1) / STRIP, core = get_group_id(0), cores = get_num_groups(0);
    const long first = strips * core / cores, end = strips * (core + 1) / cores;
    const long step = order > BLOCK ? strip_numbers : 0;
    copies += step ? 0 : core * strip_numbers;

    for (int top = 0; top < order; top += BLOCK)
        for (int left = top; left >= 0; left -= BLOCK) {
            const block a = {top, left, min(order - top, (long)BLOCK)};
            pack(packed, &L, a);
            for (long index = first; index < end; index++) {
                const strip b = {
                    B + B_offset + top * B_down + index * STRIP * ldb, B_down, ldb, a.rows,
                    min(count - index * STRIP, (long)STRIP),
                };
                const track next = track_after(&L, a, end - 1 - index);
                multiply_strip(copies + index * step, step, packed, a, &b, next, from_scalar(alpha));
            }
        }
}
