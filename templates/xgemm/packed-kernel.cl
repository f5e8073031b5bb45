// The micro-kernel's contract: to = from + x * y, for a run of tiles, one below the other. Tiles are column-major, MV
// vectors to a column.
typedef struct {
    const WORKSPACE number${VW} *from; // or null, for zeros
    WORKSPACE number${VW} *to;
    bool is_last; // the sums are then complete, and go to C
    long row, column; // of X and of Y, that the first tile starts at
    int tiles, rows, columns, depth; // each tile has that many rows and columns
@ if PACKS_X then
    const local number${VW} *x; // a panel for each tile
@ else
    const global input_t *x;
    long x_ld;
@ end
@ if PACKY > 0 then
    const WORKSPACE number *y;
@ else
    const global input_t *y; // its last column stands in for those that do not exist
    long y_ld;
@ end
    track next_x, next_y; // to fetch meanwhile
} job;

INLINE void move_down(job *work, const int tiles)
{
    work->row += tiles * MR;
    work->x += tiles * ${PACKS_X and "panel_vectors(work->depth)" or "MR"};
    move_x(&work->next_x, tiles);
    move_y(&work->next_y, tiles);
}

@ if writes_from_registers then
// Whether that many tiles can go from the registers straight to C.
INLINE bool are_plain(const job *work, const output *out, const int tiles)
{
    return work->rows == MR && work->columns == NR
        && kept_corners(&out->extra, work->row, work->column, tiles * MR, NR) == 4;
}

// How many tiles can make one run. With few terms, deciding anew for each tile would be much of its time.
INLINE int alike_tiles(const job *work, const output *out, const long end)
{
    int tiles = (end - work->row) / MR;
    while (tiles > 1 && !are_plain(work, out, tiles))
        tiles /= 2;
    return max(tiles, 1);
}

@ end
@ local space, word, parts = PACKY > 0 and "WORKSPACE" or "global", precision.accumulator.word, {}
@ for part = 1, precision.parts do parts[part] = ("parts[%d]"):format(part - 1) end
// Read part by part, so that each is broadcast straight from memory and needs no shuffle.
static inline number element(const ${space} void *p)
{
    const ${space} ${word} *parts = (const ${space} ${word} *)p;
    return (number){${table.concat(parts, ", ")}};
}

INLINE void fetch_accumulators(const WORKSPACE number${VW} *tile)
{
    #pragma unroll
    for (int byte = 0; byte < MV * NR * sizeof *tile; byte += 64)
        FETCH((const WORKSPACE char *)tile + byte);
}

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
@ local function y_element(j)
@   if PACKY > 0 then return (Y.along and "element(work.y + l * NR + %d)" or "element(work.y + %d * PITCH + l)"):format(j) end
@   return conjugate(Y, "", ("element(column%d + l%s)"):format(j, Y.along and " * work.y_ld" or ""))
@ end
@ ---A micro-kernel, which returns whether it has written to C. Only the one for whole tiles may, and only it takes runs.
@ local function micro_kernel(name, vectors, is_whole)
@   local takes_runs = is_whole and writes_from_registers
@   local in_place = is_whole and "load%d(work.x + l * work.x_ld + v * VW)"
@     or "load_some(work.x + l * work.x_ld + v * VW, work.rows - v * VW)"
INLINE bool ${name}(job work, const output *out)
{
    const bool writes = ${takes_runs and "work.is_last && are_plain(&work, out, 1)" or "false"};
@   for j = 0, PACKY == 0 and NR - 1 or -1 do
    const global input_t *column${j} = work.y + min(${j}, work.columns - 1)${Y.along and "" or " * work.y_ld"};
@   end
    for (long t = 0; t < ${takes_runs and "work.tiles" or 1}; t++, move_down(&work, 1)) {
        if (work.is_last)
            fetch_tile(tile_at(out, work.row + MR, work.column), out->ld);
@   if PREFETCH == 2 then
        if (work.from || !work.is_last)
            fetch_accumulators((work.from ? work.from : work.to) + (t + 1) * MV * NR);
@   end
        number${VW} c[NR][${vectors}];
        #pragma unroll
        for (int j = 0; j < NR; j++)
            #pragma unroll
            for (int v = 0; v < ${vectors}; v++)
                c[j][v] = work.from ? work.from[(t * NR + j) * MV + v] : zero${VW}();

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

@   if takes_runs then
        if (writes) {
            write_registers(out, c, tile_at(out, work.row, work.column));
            continue;
        }
@   end
        #pragma unroll
        for (int j = 0; j < NR; j++)
            #pragma unroll
            for (int v = 0; v < ${vectors}; v++)
                work.to[(t * NR + j) * MV + v] = c[j][v];
    }
    return writes;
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
