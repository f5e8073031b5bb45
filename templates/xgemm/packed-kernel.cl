// The micro-kernel's contract: to = from + x * y, for one tile. Tiles are column-major, MV vectors to a column.
typedef struct {
    const local number${VW} *from; // or null, for zeros
    local number${VW} *to;
    bool is_last; // the sums are then complete, and go to C
    long row, column; // of X and of Y, that the tile starts at
    int rows, columns, depth;
@ if PACKS_X then
    const local number${VW} *x; // a panel
@ else
    const global input_t *x;
    long x_ld;
@ end
@ if PACKY == 1 then
    const local number *y;
@ else
    const global input_t *y; // its last column stands in for those that do not exist
    long y_ld;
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

@ local writes_from_registers = SWAP == 0 and not extension.overrides "finish"
@ local function y_element(j)
@   if PACKY == 1 then return (Y.along and "element(work.y + l * NR + %d)" or "element(work.y + %d * PITCH + l)"):format(j) end
@   return conjugate(Y, "", ("element(column%d + l%s)"):format(j, Y.along and " * work.y_ld" or ""))
@ end
@ ---A micro-kernel, which returns whether it has written its tile to C. Only the one for whole tiles may.
@ local function micro_kernel(name, vectors, is_whole)
@   local in_place = is_whole and "load%d(work.x + l * work.x_ld + v * VW)"
@     or "load_some(work.x + l * work.x_ld + v * VW, work.rows - v * VW)"
INLINE bool ${name}(const job work, const output *out)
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

    #pragma unroll ${is_whole and KWI or 1}
    for (ulong l = 0; l < (ulong)work.depth; l++) {
@   if PREFETCH >= 1 then
        if (l % KWI == 0)
            fetch_x(work.next_x, l);
@   end
@   if PREFETCH == 2 then
        if (l % KWI == 0)
            fetch_y(work.next_y, l);
@   end
@   if not PACKS_X then
        FETCH(work.x + l * work.x_ld + 4 * LINE);
@   end
        number${VW} x[${vectors}];
        #pragma unroll
        for (int v = 0; v < ${vectors}; v++)
            x[v] = ${PACKS_X and "work.x[l * MV + v]" or conjugate(X, VW, in_place:format(VW))};
        const number y[NR] = {
@   for j = 0, NR - 1 do
            ${y_element(j)},
@   end
        };
        #pragma unroll
        for (int j = 0; j < NR; j++)
            #pragma unroll
            for (int v = 0; v < ${vectors}; v++)
                c[j][v] = mul_add${VW}(x[v], splat${VW}(y[j]), c[j][v]);
    }

@   if is_whole and writes_from_registers then
    if (work.is_last && work.rows == MR && work.columns == NR
        && kept_corners(&out->extra, work.row, work.column, MR, NR) == 4) {
        write_registers(out, c, out->first + work.column * out->ld + work.row);
        return true;
    }
@   end
    #pragma unroll
    for (int j = 0; j < NR; j++)
        #pragma unroll
        for (int v = 0; v < ${vectors}; v++)
            work.to[j * MV + v] = c[j][v];
    return false;
}

@ end
@ if writes_from_registers then
// With few terms, a detour through memory would be much of a tile's time.
INLINE void write_registers(const output *out, number${VW} sums[NR][MV], global output_t *c)
{
    #pragma unroll
    for (int t = 0; t < NR * MV; t++)
        sums[t / MV][t % MV] = times_alpha${VW}(out, sums[t / MV][t % MV]);
    if (!is_zero(beta_for(out)))
        #pragma unroll
        for (int t = 0; t < NR * MV; t++) {
            const number${VW} old = load_output${VW}(c + t / MV * out->ld + t % MV * VW);
            sums[t / MV][t % MV] = plus_beta_times${VW}(out, sums[t / MV][t % MV], old);
        }
    #pragma unroll
    for (int t = 0; t < NR * MV; t++)
        store${VW}(sums[t / MV][t % MV], c + t / MV * out->ld + t % MV * VW);
}

@ end
@ micro_kernel("multiply_whole", MV, true)
@ if PACKS_X then
@   for vectors = 1, MV - 1 do micro_kernel("multiply_" .. vectors * VW, vectors) end
@ else
@   micro_kernel("multiply_edge", MV)
@ end
// The lowest tile that covers the rows, so that an edge wastes less than a vector.
INLINE bool multiply(const job work, const output *out)
{
@ for vectors = 1, PACKS_X and MV - 1 or 0 do
    if (work.rows <= ${vectors * VW})
        return multiply_${vectors * VW}(work, out);
@ end
@ if not PACKS_X then
    if (work.rows < MR)
        return multiply_edge(work, out);
@ end
    return multiply_whole(work, out);
}

@ if PREFETCH == 2 then
INLINE void fetch_accumulators(const local number${VW} *tile)
{
    for (int byte = 0; byte < MV * NR * sizeof *tile; byte += 64)
        FETCH((const local char *)tile + byte);
}

@ end
