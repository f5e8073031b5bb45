// Fetches the tile of C that row `first_i` of X and column `first_j` of Y start, but for any line that it shares with
// the tile above it.
static inline void fetch_tile(const output *out, const long first_i, const long first_j)
{
    enum { HEIGHT = SWAP ? NR : MR, WIDTH = SWAP ? MR : NR };
    const global output_t *c = out->first + (SWAP ? first_j + first_i * out->ld : first_i + first_j * out->ld);
    for (int j = 0; j < WIDTH; j++)
        for (int i = HEIGHT - 1; i >= 0; i -= 64 / (int)sizeof *c)
            FETCH(c + i + j * out->ld);
}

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
