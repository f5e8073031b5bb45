// Where the tile starts that row `first_i` of X and column `first_j` of Y make.
static inline global output_t *tile_at(const output *out, const long first_i, const long first_j)
{
    return out->first + (SWAP ? first_j + first_i * out->ld : first_i + first_j * out->ld);
}

enum { TILE_HEIGHT = SWAP ? NR : MR, TILE_WIDTH = SWAP ? MR : NR }; // as it lies in C

// Fetches a tile of C, but for any line that it shares with the tile above it.
static inline void fetch_tile(const global output_t *c, const long ld)
{
    #pragma unroll ${SWAP == 0 and NR or 1}
    for (int j = 0; j < TILE_WIDTH; j++)
        #pragma unroll
        for (int i = TILE_HEIGHT - 1; i >= 0; i -= 64 / (int)sizeof *c)
            FETCH(c + i + j * ld);
}

// Fetches all of a tile.
static inline void fetch_top_tile(const output *out, const long first_i, const long first_j)
{
    const global output_t *c = tile_at(out, first_i, first_j);
    for (int j = 0; j < TILE_WIDTH; j++)
        FETCH(c + j * out->ld);
    fetch_tile(c, out->ld);
}

@ if splits then
// Leaves a tile for xgemm_reduce, which adds up the slices of k.
INLINE void write_partial(global number *partial, const long ld, const WORKSPACE number${VW} *tile, const long first_i,
                          const long first_j, const int rows, const int columns)
{
    #pragma nounroll
    for (int j = 0; j < columns; j++) {
        number lanes[MR];
        for (int v = 0; v * VW < rows; v++)
            store_private${VW}(tile[j * MV + v], lanes + v * VW);
        for (int i = 0; i < rows; i++)
            store_global(lanes[i], partial + (SWAP ? first_j + j + (first_i + i) * ld : first_i + i + (first_j + j) * ld));
    }
}
@ else
@ if SWAP == 0 then
// Takes a vector down a column of C through the output function.
INLINE void write_vector(const output *out, const number${VW} sum, const long row, const long column)
{
    global output_t *c = out->first + column * out->ld + row;
    number${VW} value = times_alpha${VW}(out, sum);
    if (!is_zero(beta_for(out)))
        value = plus_beta_times${VW}(out, value, load_output${VW}(c));
@   if extension.overrides "finish_vector" then
    value = finish_vector(&out->extra, value, out->row + row, out->column + column, out->matrix);
@   elseif extension.overrides "finish" then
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
INLINE void write_tile(const output *out, const WORKSPACE number${VW} *tile, const long first_i, const long first_j,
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
@ end

// Whether none of these rows of X and columns of Y make an element of C that is kept.
static inline bool is_skipped(const output *out, const long i, const long j, const int rows, const int columns)
{
    return kept_corners(&out->extra, SWAP ? j : i, SWAP ? i : j, SWAP ? columns : rows, SWAP ? rows : columns) == 0;
}
