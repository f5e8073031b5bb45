// The band is cut into panels of COLUMNS columns, and each panel into tiles of ROWS rows. A work-group leaves its
// tile's sums along rows in the panel's column of row_sums, and those down columns in the strip's of column_sums.
@ include("stream/runs.cl", { conjugating = false })

enum { WGS = ${WGS}, WPT = ${WPT}, ROWS = ${ROWS}, COLUMNS = ${COLUMNS} };

@ include("xgbmv/terms.cl", { widths = FORM == "cpu" and (VW > 4 and { "", 4, VW } or { "", VW }) or { "" } })

// A panel's rows are whole runs.
static inline long in_whole_runs(const long count) { return (max(count, 0L) + VW - 1) / VW * VW; }
static inline long top_of(const band *b, const long panel) { return max(panel * COLUMNS - in_whole_runs(b->above), 0L); }
static inline long bottom_of(const band *b, const long panel)
{
    return in_whole_runs(min((panel + 1) * COLUMNS + max(b->below, 0L), b->rows));
}

@ local W = FORM == "cpu" and VW or ""
// Adds up every `stride`th of the tiles' sums for y from element i on, starting with the `first`.
static inline number${W} collect(const band *b, const global number *row_sums, const long row_sums_ld,
                               const global number *column_sums, const long column_sums_ld, const long i,
                               const int first, const int stride)
{
    number${W} total = zero${W}();
@ if along_rows then
    const long last = min(i + in_whole_runs(b->above), b->columns - 1) / COLUMNS;
    for (long panel = max(i - max(b->below, 0L), 0L) / COLUMNS + first; panel <= last; panel += stride)
        total = add${W}(total, load_global${W}(row_sums + panel * row_sums_ld + (i - top_of(b, panel))));
@ end
@ if down_columns then
    const long strips = divide_up(bottom_of(b, i / COLUMNS) - top_of(b, i / COLUMNS), ROWS);
    for (long strip = first; strip < strips; strip += stride)
        total = add${W}(total, load_global${W}(column_sums + strip * column_sums_ld + i));
@ end
    return total;
}

#define COLLECT(i, first, stride) collect(&b, row_sums, row_sums_ld, column_sums, column_sums_ld, i, first, stride)

@ if FORM == "cpu" then
@   include("xgbmv/cpu.cl")
@ else
@   include("xgbmv/gpu.cl")
@ end
