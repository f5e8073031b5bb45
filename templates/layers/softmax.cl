// Y = softmax(scale * X). The largest element is taken away before the scale is applied, so that nothing overflows.
@ include("layers/row-runs.cl")

typedef struct {
    number padding, sign, scale, largest, factor;
} row;

// The scale is kept above 0, so that an element of -infinity gives 0 at a scale of 0 too.
#define START_ROW start_row(from_scalar(scale), &facts)
INLINE void start_row(const number scale, row *facts)
{
    facts->sign = scale < 0 ? -1 : 1;
    facts->padding = -facts->sign * INFINITY;
    facts->scale = fmax(fabs(scale) * M_LOG2E_F, FLT_MIN);
}

INLINE run magnitude(const row *facts, const run x) { return facts->sign * x; }
INLINE void note_extent(row *facts, const number largest, const number mean) { facts->largest = largest; }

INLINE run term(const row *facts, const run x)
{
    return two_to${VW}((facts->sign * x - facts->largest) * facts->scale);
}

// A row of nothing but -infinity gives zeros.
INLINE void note_sums(row *facts, const number sum, const number squares, const place columns)
{
    facts->factor = sum == 0 ? 0 : 1 / sum;
}

#define RESULT(t, i, count) ((t) * facts.factor)

@ include("layers/rows.cl", { needs_mean = false, needs_squares = false })
