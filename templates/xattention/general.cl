// A work-item takes one row, and up to COLUMNS columns of its output.
@ include("xattention/rows.cl", { widths = {} })

enum { COLUMNS = 64 };

${kernel "xattention"}
{
@ include("xattention/start.cl", { block_rows = WGS, only_output = false })
    const long row = first_row + get_local_id(0), first_column = get_group_id(1) * COLUMNS;
    const int columns = min(value_size - first_column, (long)COLUMNS);
    if (row >= rows)
        return;
    const global input_t *q = Q_ROW(row);
    const long seen = SEEN_BY(row), mask_row = MASK_OFFSET(row);
    number sums[COLUMNS], largest = -FLT_MAX, total = 0;
    for (int j = 0; j < columns; j++)
        sums[j] = 0;

    for (long key = 0; key < seen; key++) {
        number dot = 0;
        for (long l = 0; l < head_size; l++)
            dot = mul_add(load(q + l), load(K + key * ldk + l), dot);
        const number score = mul_add(dot, from_scalar(scale), has_mask ? load_output(mask + mask_row + key) : 0);
        const number larger = LARGER(score, largest);
        const number kept = WEIGHT(1, largest, larger), weight = WEIGHT(1, score, larger);
        largest = larger;
        total = mul_add(total, kept, weight);
        for (int j = 0; j < columns; j++)
            sums[j] = mul_add(sums[j], kept, weight * load(V + key * ldv + first_column + j));
    }

    for (int j = 0; j < columns; j++)
        store(sums[j] * RECIPROCAL(total), O_ROW(row) + first_column + j);
}
