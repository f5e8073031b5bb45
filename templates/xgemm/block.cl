@ -- A work-item's block of accumulators on a GPU, and how it is written. It takes the block's `rows` and `columns`.
@ -- In C these lie in runs of `row_run` and `column_run`, which start `row_step` and `column_step` apart.
@ local W = row_run > 1 and row_run or ""
enum {
    BLOCK_ROWS = ${rows}, ROW_RUN = ${row_run}, ROW_STEP = ${row_step},
    BLOCK_COLUMNS = ${columns}, COLUMN_RUN = ${column_run}, COLUMN_STEP = ${column_step}
};
typedef number block[BLOCK_COLUMNS][BLOCK_ROWS];

// Loops over a block's columns, and over its rows `step` at a time.
#define FOR_BLOCK(i, j, step) \
    UNROLLED for (int j = 0; j < BLOCK_COLUMNS; j++) UNROLLED for (int i = 0; i < BLOCK_ROWS; i += step)

// Where element [j][i] of a block lies in C, counted from element [0][0].
INLINE int row_of(const int i) { return i / ROW_RUN * ROW_STEP + i % ROW_RUN; }
INLINE int column_of(const int j) { return j / COLUMN_RUN * COLUMN_STEP + j % COLUMN_RUN; }
@ if launches "xgemm_reduce" then

// Stores a block as it is, for xgemm_reduce. The matrix has `rows` and `columns` from the block's first element on.
INLINE void write_partial_sums(block accumulators, global number *to, const long ld, const int rows, const int columns)
{
    FOR_BLOCK(i, j, ROW_RUN)
        if (row_of(i) < rows & column_of(j) < columns)
            storea_global${W}(load_private${W}(&accumulators[j][i]), to + column_of(j) * ld + row_of(i));
}
@ end

// Takes a block through the output function. C has `rows` and `columns` from the block's first element on.
// All of the block is read before any is written, so that the loads overlap.
INLINE void write_block(block accumulators, const output *out, const int rows, const int columns)
{
    global output_t *c = out->first;
    const long ld = out->ld;
    const int last_row = row_of(BLOCK_ROWS - 1), last_column = column_of(BLOCK_COLUMNS - 1);
    FOR_BLOCK(i, j, 1)
        accumulators[j][i] = times_alpha(out, accumulators[j][i]);

    if (last_row < rows && last_column < columns && is_aligned(c, ld * sizeof *c, ROW_RUN * sizeof *c)
        && kept_corners(&out->extra, out->row, out->column, last_row + 1, last_column + 1) == 4) {
        if (!is_zero(beta_for(out)))
            FOR_BLOCK(i, j, ROW_RUN) {
                const number${W} old = loada_output${W}(c + column_of(j) * ld + row_of(i));
                UNROLLED for (int l = 0; l < ROW_RUN; l++)
                    accumulators[j][i + l] = plus_beta_times(out, accumulators[j][i + l], lane${W}(old, l));
            }
        FOR_BLOCK(i, j, 1)
            accumulators[j][i] = finished(out, accumulators[j][i], row_of(i), column_of(j));
        FOR_BLOCK(i, j, ROW_RUN)
            storea${W}(load_private${W}(&accumulators[j][i]), c + column_of(j) * ld + row_of(i));
    } else {
        if (!is_zero(beta_for(out)))
            FOR_BLOCK(i, j, 1)
                if ((row_of(i) < rows & column_of(j) < columns) && is_kept(out, row_of(i), column_of(j)))
                    accumulators[j][i] =
                        plus_beta_times(out, accumulators[j][i], load_output(c + column_of(j) * ld + row_of(i)));
        FOR_BLOCK(i, j, 1)
            if ((row_of(i) < rows & column_of(j) < columns) && is_kept(out, row_of(i), column_of(j)))
                store(finished(out, accumulators[j][i], row_of(i), column_of(j)), c + column_of(j) * ld + row_of(i));
    }
}
