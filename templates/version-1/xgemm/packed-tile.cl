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
INLINE void fetch_sums(const local number${VW} *tile)
{
    for (int byte = 0; byte < MV * NR * sizeof *tile; byte += 64)
        FETCH((const local char *)tile + byte);
}

@ end
@ local row_step, column_step = SWAP == 1 and "ld" or "1", SWAP == 1 and "1" or "ld"
static inline void fetch_tile(const global output_t *c, const long ld)
{
    for (int j = 0; j < NR; j++)
        for (int i = 0; i < MR; i += VW)
            FETCH(c + i * ${row_step} + j * ${column_step});
}

// C = alpha * tile + beta * C. With beta zero, C is not read.
INLINE void update(global output_t *c, const long ld, const local number${VW} *tile, const int rows, const int columns,
                   const number alpha, const number beta)
{
    #pragma nounroll
    for (int j = 0; j < columns; j++, c += ${column_step})
        #pragma nounroll
        for (int i = 0; i < rows; i += VW) {
            const number${VW} product = mul${VW}(splat${VW}(alpha), tile[j * MV + i / VW]);
@ if SWAP == 0 then
            if (i + VW <= rows) {
                store${VW}(is_zero(beta) ? product : mul_add${VW}(splat${VW}(beta), load_output${VW}(c + i), product), c + i);
                continue;
            }
@ end
            number lanes[VW];
            store_private${VW}(product, lanes);
            #pragma nounroll
            for (int r = 0; r < min(rows - i, (int)VW); r++) {
                global output_t *p = c + (i + r) * ${row_step};
                store(is_zero(beta) ? lanes[r] : mul_add(beta, load_output(p), lanes[r]), p);
            }
        }
}
