// The stored part of a matrix, which may be full, banded or packed: the elements with -above <= i - j <= below.
typedef struct {
    long rows, columns, below, above, step, curve;
} band;

#define BAND_OF_ARGUMENTS {m, n, below, above, lda, A_curve}

// Where row 0 of a column is, or would be if it were stored.
static inline long column_start(const band *b, const long j) { return j * b->step + b->curve * (j * (j + 1) >> 1); }

// The stored rows of a column. There are none if the end is not past the first.
static inline long first_row_of(const band *b, const long j) { return max(j - b->above, 0L); }
static inline long end_row_of(const band *b, const long j) { return j < b->columns ? min(j + b->below + 1, b->rows) : 0; }

// The diagonal of a Hermitian matrix is real, whatever is stored.
static inline number on_diagonal(const number a)
{
    return ${precision.can.conjugate and ("(number){*(const %s *)&a}"):format(precision.accumulator.word) or "a"};
}
