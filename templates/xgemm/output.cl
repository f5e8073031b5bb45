@ -- The output function, which every form shares. It takes `W`, the width of the vectors that the form also writes.
${extension.arguments}

// One matrix of C, and all else that its elements are made from.
typedef struct {
    global output_t *start;
    long ld, matrix;
    number alpha, beta;
    extra_arguments extra;
} output;

// Whether an element of C is computed. The others are neither read nor written, and lie beyond one straight line.
static inline bool keeps(const extra_arguments *extra, const long row, const long column)
{
    ${extension.hook("keeps", "return true;")}
}

// What is stored in place of `sum`, which is an element of alpha * op(A) * op(B) + beta * C.
static inline number finish(const extra_arguments *extra, const number sum, const long row, const long column,
                            const long matrix)
{
    ${extension.hook("finish", "return sum;")}
}

// How many corners of a rectangle of C are kept. With none the rectangle has no kept element, and with four no other.
static inline int kept_corners(const extra_arguments *extra, const long row, const long column, const int rows,
                               const int columns)
{
    const long bottom = row + rows - 1, right = column + columns - 1;
    return keeps(extra, row, column) + keeps(extra, bottom, column)
         + keeps(extra, row, right) + keeps(extra, bottom, right);
}

// The steps of the output function stand apart, so that a form can take a whole block through each in turn.
static inline bool reads_c(const output *out) { return !is_zero(out->beta); }
@ for _, V in ipairs { "", W > 1 and W or nil } do

static inline number${V} times_alpha${V}(const output *out, const number${V} sum)
{
    return mul${V}(splat${V}(out->alpha), sum);
}

static inline number${V} plus_beta_times${V}(const output *out, const number${V} product, const number${V} old)
{
    return mul_add${V}(splat${V}(out->beta), old, product);
}
@ end

// All the steps, for one element.
static inline void write_element(const output *out, const number sum, const long row, const long column)
{
    if (!keeps(&out->extra, row, column))
        return;
    global output_t *c = out->start + column * out->ld + row;
    number value = times_alpha(out, sum);
    if (reads_c(out))
        value = plus_beta_times(out, value, load_output(c));
    store(finish(&out->extra, value, row, column, out->matrix), c);
}
