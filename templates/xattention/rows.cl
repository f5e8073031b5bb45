@ -- What the forms share. It takes `widths`, as layers/math.cl does.
${helpers}
@ include("layers/math.cl", { widths = widths, on_cpu = FORM == "packed" or FORM == "split_cpu" })
// A row past the last one repeats it, and is not written.
#define CLIPPED(row) min(row, rows - 1)
#define ROW_OFFSET(row, ld, stride) (CLIPPED(row) / siblings * (ld) + CLIPPED(row) % siblings * (stride))
#define Q_ROW(row) (Q + ROW_OFFSET(row, ldq, Q_stride))
#define O_ROW(row) (O + ROW_OFFSET(row, ldo, O_stride))
#define MASK_OFFSET(row) ROW_OFFSET(row, mask_ld, mask_stride)

// Where the keys are split, `partial` has a record for each row and slice: the weighted sum of the values, the score
// whose weight is 1, and the total weight.
#define RECORD(row, slice, slices) (partial + ((kv_matrix * rows + (row)) * (slices) + (slice)) * (value_size + 2))

// How many keys a row sees.
#define SEEN_BY(row) (causal ? max(CLIPPED(row) / siblings + keys - queries + 1, 0L) : keys)

// A key's weight, relative to that of the largest score. A row's largest score starts at -FLT_MAX, so that the
// difference is never NaN. A row whose weights are all 0 gives zeros.
#define WEIGHT(W, score, largest) two_to##W(((score) - (largest)) * M_LOG2E_F)
#define RECIPROCAL(total) ((total) == 0 ? 0 : 1 / (total))
