@ -- Moves strips of B to and from `space`, where each of their rows is STRIP adjacent numbers.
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

INLINE int move_squares(${space} number *x, const strip *b, const bool reads)
{
    const int rows = abs(b->down) == 1 && b->columns == STRIP ? b->rows / SIDE * SIDE : 0;
    const int step = b->down * STRIP, back = b->down < 0 ? SIDE - 1 : 0;
    for (int c = 0; c < STRIP; c += SIDE)
        for (int i = 0; i < rows; i += SIDE) {
            global output_t *outside = b->corner + (i + back) * b->down + c * b->across;
            ${space} number *inside = x + (i + back) * STRIP + c;
            number${W} square[SIDE];
            #pragma unroll
            for (int r = 0; r < SIDE; r++)
                square[r] = reads ? load_output${W}(outside + r * b->across) : load_${space}${W}(inside + r * step);
            transpose(square);
            #pragma unroll
            for (int r = 0; r < SIDE; r++)
                if (reads)
                    store_${space}${W}(square[r], inside + r * step);
                else
                    store${W}(square[r], outside + r * b->across);
        }
    return rows;
}

@ end
INLINE void read_strip(${space} number *x, const strip *b)
{
    const bool in_vectors = b->across == 1 && b->columns == STRIP;
    for (int i = b->columns < STRIP ? 0 : b->rows; i < (b->rows + SLAB - 1) / SLAB * SLAB; i++)
        for (int c = 0; c < STRIP; c += VW)
            store_${space}${VW}(zero${VW}(), x + i * STRIP + c);
    for (int i = 0; in_vectors && i < b->rows; i++)
        for (int c = 0; c < STRIP; c += VW)
            store_${space}${VW}(load_output${VW}(b->corner + i * b->down + c), x + i * STRIP + c);
    const int done = in_vectors ? b->rows : ${VW >= W and "move_squares(x, b, true)" or 0};
    for (int c = 0; c < b->columns; c++)
        for (int i = done; i < b->rows; i++)
            x[i * STRIP + c] = load_output(b->corner + i * b->down + c * b->across);
}

INLINE void write_strip(${space} number *x, const strip *b)
{
    const bool in_vectors = b->across == 1 && b->columns == STRIP;
    for (int i = 0; in_vectors && i < b->rows; i++)
        for (int c = 0; c < STRIP; c += VW)
            store${VW}(load_${space}${VW}(x + i * STRIP + c), b->corner + i * b->down + c);
    const int done = in_vectors ? b->rows : ${VW >= W and "move_squares(x, b, false)" or 0};
    for (int c = 0; c < b->columns; c++)
        for (int i = done; i < b->rows; i++)
            store(x[i * STRIP + c], b->corner + i * b->down + c * b->across);
}

// Fetches one slab's share of the strip that is `ahead` after b.
static inline void fetch_strip(const strip *b, const int ahead, const int top)
{
    enum { LINE = 64 / sizeof(output_t) };
    const global output_t *first = b->corner + top * b->down + ahead * STRIP * b->across;
    if (b->across == 1)
        for (int r = 0; r < SLAB; r++)
            for (int c = STRIP - 1; c >= 0; c -= LINE)
                FETCH(first + r * b->down + c);
    else
        for (uint c = top * STRIP / LINE; c < (top + SLAB) * STRIP / LINE; c++)
            FETCH(first + c % STRIP * b->across);
}
