@ -- The output function, which every form shares. It takes `W`, the width of the vectors that the form also writes.
${extension.arguments}

// Whether an element of C is computed. The others are neither read nor written, and lie beyond one straight line.
static inline bool keeps(const extra_arguments *extra, const long row, const long column)
{
    ${extension.hook("keeps", "return true;")}
}

// What is stored in place of `sum`, which is an element of alpha * op(A) * op(B) + beta * C.
static inline number finish(const extra_arguments *extra, const number sum, const long row, const long column,
                            const long matrix)
{
    ${extension.hook("finish", "return sum;", { W = "" })}
}
@ extension.hook("finish_block", false, { W = "" }) -- every form accepts it, and wgmma-write.cl uses it
@ local for_vectors = extension.hook("finish_vector", false, { W = W })
@ if for_vectors and FORM == "packed" then

// The same, for a vector down a column. A CPU's compiler does not make it of the function above.
static inline number${W} finish_vector(const extra_arguments *extra, const number${W} sum, const long row,
                                    const long column, const long matrix)
{
    ${for_vectors}
}
@ end

// The scalars for one matrix of the batch.
static inline number alpha_of(const extra_arguments *extra, const number alpha, const long matrix)
{
    ${extension.hook("alpha_of", "return alpha;")}
}

static inline number beta_of(const extra_arguments *extra, const number beta, const long matrix)
{
    ${extension.hook("beta_of", "return beta;")}
}
@ for _, x in ipairs { "a", "b", "c" } do
@   local is_copied = x ~= "c" and (launches "xgemm_align" or launches "xgemm_transpose"
@     or launches("xgemm_read_" .. x) or launches "xgemm_wgmma") -- whose TMA follows only the stride
@   if is_copied and extension.overrides("offset_of_" .. x) then
@     error("this variant copies the operand, and the copy cannot follow offset_of_" .. x)
@   end

// How many elements one matrix of ${x:upper()} lies past the place that its stride gives it.
static inline long offset_of_${x}(const extra_arguments *extra, const long matrix)
{
    ${extension.hook("offset_of_" .. x, "return 0;")}
}
@ end

// How many corners of a rectangle of C are kept. With none the rectangle has no kept element, and with four no other.
static inline int kept_corners(const extra_arguments *extra, const long row, const long column, const int rows,
                               const int columns)
{
    const long bottom = row + rows - 1, right = column + columns - 1;
    return keeps(extra, row, column) + keeps(extra, bottom, column)
         + keeps(extra, row, right) + keeps(extra, bottom, right);
}

// A part of C, and all else that its elements are made from. The functions below count from its first element.
typedef struct {
    global output_t *first;
    long ld;
    long row, column, matrix; // of the first element
    number beta, alpha;
    extra_arguments extra;
} output;

static inline number beta_for(const output *out) { return beta_of(&out->extra, out->beta, out->matrix); }

static inline bool is_kept(const output *out, const long i, const long j)
{
    return keeps(&out->extra, out->row + i, out->column + j);
}

// The output function has three steps. They stand apart, so that a form can take a whole block through each in turn.
// The second is left out if beta is zero, and C is then not read.
@ for _, V in ipairs { "", W > 1 and W or nil } do
static inline number${V} times_alpha${V}(const output *out, const number${V} sum)
{
    return mul${V}(splat${V}(alpha_of(&out->extra, out->alpha, out->matrix)), sum);
}

static inline number${V} plus_beta_times${V}(const output *out, const number${V} product, const number${V} old)
{
    return mul_add${V}(splat${V}(beta_for(out)), old, product);
}

@ end
static inline number finished(const output *out, const number sum, const long i, const long j)
{
    return finish(&out->extra, sum, out->row + i, out->column + j, out->matrix);
}

// All three steps, for one element.
static inline void write_element(const output *out, const number sum, const long i, const long j)
{
    if (!is_kept(out, i, j))
        return;
    global output_t *c = out->first + j * out->ld + i;
    number value = times_alpha(out, sum);
    if (!is_zero(beta_for(out)))
        value = plus_beta_times(out, value, load_output(c));
    store(finished(out, value, i, j), c);
}
