// Y = (X - mean) / sqrt(variance + epsilon) * weight + bias. The row is measured in a unit near its largest element,
// so that no square overflows or vanishes. The deviations' own mean corrects the rounding of the first one.
@ include("layers/row-runs.cl")
@ local is_centred = kind == "layer"

typedef struct {
    number padding, epsilon, per_unit, mean, correction, factor;
} row;

#define START_ROW (facts.padding = 0, facts.epsilon = from_scalar(epsilon))

INLINE run magnitude(const row *facts, const run x) { return fabs(x); }

INLINE void note_extent(row *facts, const number largest, const number mean)
{
    const number extent = clamp(fmax(largest, sqrt(facts->epsilon)), FLT_MIN, 1 / FLT_MIN);
    facts->per_unit = ldexp((number)1, -ilogb(extent));
    facts->mean = mean * facts->per_unit;
}

INLINE run term(const row *facts, const run x) { return x * facts->per_unit - facts->mean; }

// A variance below its own rounding error counts as none, so that a row of equal elements gives zeros.
INLINE void note_sums(row *facts, const number sum, const number squares, const place columns)
{
    const number correction = ${is_centred and "sum / columns" or "0"};
    const number variance = squares / columns - correction * correction;
    const number total = variance + facts->epsilon * facts->per_unit * facts->per_unit;
    facts->correction = correction;
    facts->factor = variance < 8 * FLT_EPSILON * correction * correction ? 0 : rsqrt(LARGER(FLT_MIN, total));
}

#define FETCH_OR(vector, i, count, otherwise) \
    (has_##vector ? fetch(vector + vector##_offset + (i), count, IS_ALIGNED(vector + vector##_offset), 0) \
                  : (run)(otherwise))
#define RESULT(t, i, count) \
    mul_add${VW}(((t) - facts.correction) * facts.factor, FETCH_OR(weight, i, count, 1), FETCH_OR(bias, i, count, 0))

@ include("layers/rows.cl", { needs_mean = is_centred, needs_squares = true })
