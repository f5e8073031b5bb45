@ -- What every form needs. A product adds along rows of the stored band, down its columns, or if symmetric both.
@ along_rows, down_columns = op ~= "T", op ~= "N"
@ include("common/band.cl")
@ for _, W in ipairs(widths) do

// An element as it counts in the sum along its row, and in that down its column.
static inline number${W} in_row${W}(const number${W} a, const bool conjugated) { return conjugated ? conj${W}(a) : a; }
static inline number${W} in_column${W}(const number${W} a, const bool conjugated)
{
    return in_row${W}(a, ${op == "S" and "!" or ""}conjugated);
}
@ end
@ if FORM ~= "cpu" then

// What the sum down column j starts from. A symmetric band leaves out the diagonal.
static inline number first_term(const band *b, const global input_t *A, const global input_t *x, const long incx,
                                const long j)
{
@ if op == "S" then
    if (j < b->columns)
        return mul(on_diagonal(load(A + column_start(b, j) + j)), load(x + j * incx));
@ end
    return zero();
}
@ end

static inline void update(global output_t *y, const number sum, const scalar_t alpha, const scalar_t beta)
{
    const number product = mul(from_scalar(alpha), sum);
    store(is_zero(from_scalar(beta)) ? product : mul_add(from_scalar(beta), load_output(y), product), y);
}
