// The micro-kernel's contract: to = from + x * y, for one tile. Tiles are column-major, MV vectors to a column.
typedef struct {
    const local number${VW} *from; // or null, for zeros
    local number${VW} *to;
    const local number${VW} *x; // a panel
    int depth;
@ if PACKY == 1 then
    const local number *y;
@ else
    const global input_t *y;
    long y_ld;
    int columns; // those that exist; the last stands in for the rest
@ end
    track next_x, next_y; // to fetch meanwhile
} job;

@ local space, word, parts = PACKY == 1 and "local" or "global", precision.accumulator.word, {}
@ for part = 1, precision.parts do parts[part] = ("parts[%d]"):format(part - 1) end
// Read part by part, so that each is broadcast straight from memory and needs no shuffle.
static inline number element(const ${space} void *p)
{
    const ${space} ${word} *parts = (const ${space} ${word} *)p;
    return (number){${table.concat(parts, ", ")}};
}

@ local function y_element(j)
@   if PACKY == 1 then return (Y.along and "element(work.y + l * PITCH + %d)" or "element(work.y + %d * PITCH + l)"):format(j) end
@   return conjugate(Y, "", ("element(column%d + l%s)"):format(j, Y.along and " * work.y_ld" or ""))
@ end
@ for vectors = 1, MV do
INLINE void multiply_${vectors * VW}x${NR}(const job work)
{
    number${VW} c[NR][${vectors}];
    #pragma unroll
    for (int j = 0; j < NR; j++)
        #pragma unroll
        for (int v = 0; v < ${vectors}; v++)
            c[j][v] = work.from ? work.from[j * MV + v] : zero${VW}();
@   for j = 0, PACKY == 0 and NR - 1 or -1 do
    const global input_t *column${j} = work.y + min(${j}, work.columns - 1)${Y.along and "" or " * work.y_ld"};
@   end

    #pragma unroll ${vectors == MV and KWI or 1}
    for (ulong l = 0; l < (ulong)work.depth; l++) {
@   if PREFETCH >= 1 then
        if (l % KWI == 0)
            fetch_x(work.next_x, l);
@   end
@   if PREFETCH == 2 then
        if (l % KWI == 0)
            fetch_y(work.next_y, l);
@   end
        const number y[NR] = {
@   for j = 0, NR - 1 do
            ${y_element(j)},
@   end
        };
        #pragma unroll
        for (int j = 0; j < NR; j++)
            #pragma unroll
            for (int v = 0; v < ${vectors}; v++)
                c[j][v] = mul_add${VW}(work.x[l * MV + v], splat${VW}(y[j]), c[j][v]);
    }

    #pragma unroll
    for (int j = 0; j < NR; j++)
        #pragma unroll
        for (int v = 0; v < ${vectors}; v++)
            work.to[j * MV + v] = c[j][v];
}

@ end
// The lowest tile that covers the rows, so that an edge wastes less than a vector.
INLINE void multiply(const job work, const int rows)
{
@ for vectors = 1, MV - 1 do
    if (rows <= ${vectors * VW})
        multiply_${vectors * VW}x${NR}(work);
    else
@ end
        multiply_${MV * VW}x${NR}(work);
}

@ if PREFETCH == 2 then
INLINE void fetch_accumulators(const local number${VW} *tile)
{
    for (int byte = 0; byte < MV * NR * sizeof *tile; byte += 64)
        FETCH((const local char *)tile + byte);
}

@ end
// Fetches the tile of C that row `first_i` of X and column `first_j` of Y start.
static inline void fetch_tile(const output *out, const long first_i, const long first_j)
{
    const long i_step = SWAP ? out->ld : 1, j_step = SWAP ? 1 : out->ld;
    const global output_t *c = out->first + first_i * i_step + first_j * j_step;
    for (int j = 0; j < NR; j++)
        for (int i = 0; i < MR; i += VW)
            FETCH(c + i * i_step + j * j_step);
}

@ if SWAP == 0 then
// Takes a vector down a column of C through the output function.
INLINE void write_vector(const output *out, const number${VW} sum, const long row, const long column)
{
    global output_t *c = out->first + column * out->ld + row;
    number${VW} value = times_alpha${VW}(out, sum);
    if (!is_zero(beta_for(out)))
        value = plus_beta_times${VW}(out, value, load_output${VW}(c));
@   if extension.overrides "finish" then
    number lanes[VW];
    store_private${VW}(value, lanes);
    #pragma unroll
    for (int r = 0; r < VW; r++)
        lanes[r] = finished(out, lanes[r], row + r, column);
    value = load_private${VW}(lanes);
@   end
    store${VW}(value, c);
}

@ end
// Writes a finished tile, whose first element belongs to row `first_i` of X and column `first_j` of Y.
INLINE void write_tile(const output *out, const local number${VW} *tile, const long first_i, const long first_j,
                       const int rows, const int columns)
{
@ if SWAP == 0 then
    // All but the tiles at an edge take this short way.
    if (rows == MR && kept_corners(&out->extra, first_i, first_j, MR, columns) == 4) {
        #pragma nounroll
        for (int j = 0; j < columns; j++)
            #pragma unroll
            for (int v = 0; v < MV; v++)
                write_vector(out, tile[j * MV + v], first_i + v * VW, first_j + j);
        return;
    }
@ end
    #pragma nounroll
    for (int j = 0; j < columns; j++)
        #pragma nounroll
        for (int i = 0; i < rows; i += VW) {
@ if SWAP == 0 then
            if (i + VW <= rows && kept_corners(&out->extra, first_i + i, first_j + j, VW, 1) == 4) {
                write_vector(out, tile[j * MV + i / VW], first_i + i, first_j + j);
                continue;
            }
@ end
            number lanes[VW];
            store_private${VW}(tile[j * MV + i / VW], lanes);
            #pragma nounroll
            for (int r = 0; r < min(rows - i, (int)VW); r++) {
                const long x = first_i + i + r, y = first_j + j;
                write_element(out, lanes[r], SWAP ? y : x, SWAP ? x : y);
            }
        }
}

// Whether none of these rows of X and columns of Y make an element of C that is kept.
static inline bool is_skipped(const output *out, const long i, const long j, const int rows, const int columns)
{
    return kept_corners(&out->extra, SWAP ? j : i, SWAP ? i : j, SWAP ? columns : rows, SWAP ? rows : columns) == 0;
}
