/* The layers of neural networks through the public API, against references in double precision. Whatever in a
 * buffer is not an element holds NaN, and must keep it. With --small, only what a simulator can finish. */
#include "routines/layers.h"

#include <math.h>
#include <stdio.h>

/* Rows. */

enum { KINDS_OF_ROW = 7 };

/* Each row is of another kind: plain, far from 0, huge, tiny, all equal, with a NaN, or with one outlier. */
static struct tensor hard_rows(size_t columns, size_t unit)
{
    const size_t rows = small ? (columns > 1000 ? 1 : KINDS_OF_ROW) : KINDS_OF_ROW + draw(&seed, 0, 8);
    struct tensor x = new_tensor(columns, rows, 1, 1, unit);
    const double huge = current == HALF ? 6e4 : 3e38, tiny = current == HALF ? 0.25 : 1e-30;
    for (size_t row = 0; row < x.count[0]; row++) {
        for (size_t i = 0; i < columns; i++) {
            const double s = sample(), far = current == SINGLE ? 1e5 : 300;
            const double kinds[KINDS_OF_ROW] = {8 * s,
                                                far + 4 * s,
                                                huge * s,
                                                tiny * s,
                                                -huge / 7,
                                                i == columns / 2 ? NAN : s,
                                                i == 0 ? 1000 : s};
            put(&x, row, i, kinds[row % KINDS_OF_ROW]);
        }
    }
    return x;
}

/* Lengths that are whole runs or not, and that a team can hold or not. */
static size_t row_length(int round, size_t *unit)
{
    static const size_t lengths[] = {37, 2120, 64, 1, 203, 1000, 8999, 17000, 50257};
    const size_t length = lengths[(size_t)round % COUNT(lengths)];
    *unit = length % 8 == 0 ? 8 : 1;
    return length;
}

static void softmax_rows(void)
{
    static const float scales[] = {1, 0.125F, -2, 0};
    for (int round = 0; round < (small ? 3 : is_thorough() ? 18 : 9); round++) {
        size_t unit, columns = row_length(round, &unit);
        struct tensor x = hard_rows(columns, unit), y = new_tensor(columns, x.count[0], 1, 1, unit);
        const float scale = scales[round % 4];
        double *expected = new_doubles(columns * x.count[0]);
        for (size_t row = 0; row < x.count[0]; row++) {
            for (size_t i = 0; i < columns; i++) {
                const bool is_masked =
                    scale >= 0 && round != 8 && (row == 3 || draw(&seed, 0, 3) == 0 || i < columns / 3);
                if (is_masked)
                    put(&x, row, i, -INFINITY);
                /* At a scale of 0, differences of 1e38 are no longer nothing. */
                else if (scale == 0 && row % KINDS_OF_ROW == 2)
                    put(&x, row, i, sample());
                expected[row * columns + i] = is_masked ? -INFINITY : scale * get(&x, row, i);
            }
            softmax(expected + row * columns, columns);
        }
        struct tensor *to = round % 3 == 2 ? &x : &y;
        EXPECT_OK(fixture.handle,
                  hone_softmax(HANDLE, x.count[0], columns, &scale, MATRIX_OF(x), MATRIX_OF(*to), QUEUE));
        expect_output(to, expected, 1e-5, "softmax");
        release(&x), release(&y);
    }
}

static void norm_rows(bool is_centred)
{
    for (int round = 0; round < (small ? 3 : is_thorough() ? 18 : 9); round++) {
        size_t unit, columns = row_length(round, &unit), rows;
        struct tensor x = hard_rows(columns, unit), y = new_tensor(columns, rows = x.count[0], 1, 1, unit);
        struct tensor weight = maybe(filled(new_tensor(columns, 1, 1, 1, unit), 2)), bias = {0};
        if (is_centred)
            bias = maybe(filled(new_tensor(columns, 1, 1, 1, unit), 1));
        const float epsilon = round % 2 ? 1e-5F : 0;
        double *expected = new_doubles(columns * rows);
        for (size_t row = 0; row < rows; row++) {
            double *line = expected + row * columns;
            normalise(line, &x, row, is_centred, epsilon);
            for (size_t i = 0; i < columns; i++)
                line[i] =
                    line[i] * (weight.image ? get(&weight, 0, i) : 1) + (bias.image ? get(&bias, 0, i) : 0);
        }
        struct tensor *to = round % 3 == 2 ? &x : &y;
        EXPECT_OK(fixture.handle,
                  is_centred ? hone_layer_norm(HANDLE, rows, columns, &epsilon, MATRIX_OF(x),
                                               VECTOR_OF(weight), VECTOR_OF(bias), MATRIX_OF(*to), QUEUE)
                             : hone_rms_norm(HANDLE, rows, columns, &epsilon, MATRIX_OF(x), VECTOR_OF(weight),
                                             MATRIX_OF(*to), QUEUE));
        expect_output(to, expected, 2e-5, is_centred ? "layer_norm" : "rms_norm");
        release(&x), release(&y), release(&weight), release(&bias);
    }
}

static void layer_norm_rows(void)
{
    norm_rows(true);
}

static void rms_norm_rows(void)
{
    norm_rows(false);
}

/* Linear layers. */

static void linear_call(hone_activation activation, hone_transpose transw, size_t inputs, float alpha)
{
    const size_t tokens = draw(&seed, 17, 30), outputs = draw(&seed, 33, 70);
    const bool by_output = transw == HONE_TRANS;
    struct tensor x = filled(new_tensor(inputs, tokens, 1, 1, 1), 1),
                  y = new_tensor(outputs, tokens, 1, 1, 1);
    struct tensor w =
        filled(new_tensor(by_output ? inputs : outputs, by_output ? outputs : inputs, 1, 1, 1), 1);
    struct tensor bias = maybe(filled(new_tensor(outputs, 1, 1, 1, 1), 2));
    struct tensor r = maybe(filled(new_tensor(outputs, tokens, 1, 1, 1), 1));
    double *expected = new_doubles(tokens * outputs);
    for (size_t token = 0; token < tokens; token++) {
        for (size_t i = 0; i < outputs; i++) {
            double sum = 0;
            for (size_t l = 0; l < inputs; l++)
                sum += get(&x, token, l) * (by_output ? get(&w, i, l) : get(&w, l, i));
            sum = activate(activation, alpha * sum + (bias.image ? get(&bias, 0, i) : 0));
            expected[token * outputs + i] = sum + (r.image ? get(&r, token, i) : 0);
        }
    }
    struct tensor *to = r.image && draw(&seed, 0, 1) ? &r : &y;
    EXPECT_OK(fixture.handle, hone_linear(HANDLE, activation, transw, tokens, outputs, inputs, &alpha,
                                          upload(&x), x.offset, x.step[0] + !inputs, MATRIX_OF(w),
                                          VECTOR_OF(bias), MATRIX_OF(r), MATRIX_OF(*to), QUEUE));
    expect_output(to, expected, current == SINGLE ? 2e-6 : 2e-5, "linear");
    release(&x), release(&w), release(&bias), release(&r), release(&y);
}

static void linear_layers(void)
{
    for (hone_activation activation = HONE_NO_ACTIVATION; activation <= HONE_SILU; activation++) {
        linear_call(activation, HONE_TRANS, draw(&seed, 20, 40), 1);
        linear_call(activation, HONE_TRANS, 20, 900);
        if (is_thorough() && current == SINGLE) {
            linear_call(activation, HONE_NO_TRANS, draw(&seed, 20, 40), -0.5F);
            linear_call(activation, HONE_NO_TRANS, 0, 1);
        }
    }
}

/* Attention. */

struct attention {
    size_t batch, heads, kv_heads, queries, keys, head_size, value_size, unit;
};

/* It hides keys at random, the whole first half from every third query, and all from some. Each of its steps
 * may be 0. */
static struct tensor new_mask(const struct attention *a)
{
    struct tensor mask = new_tensor(a->keys, a->queries, a->heads, a->batch, 1);
    for (size_t axis = 0; axis < 3; axis++)
        mask.step[axis] *= draw(&seed, 0, 2) > 0;
    for (size_t line = 0; line < lines_of(&mask); line++) {
        for (size_t key = 0; key < a->keys; key++) {
            const bool is_hidden =
                line % 11 == 5 || (line % 3 == 0 && key < a->keys / 2) || draw(&seed, 0, 4) == 0;
            put(&mask, line, key, is_hidden ? -INFINITY : 2 * sample());
        }
    }
    return mask;
}

/* With `spread` at 30, scores reach hundreds, and their exponentials would overflow. */
static void attention_call(struct attention a, int causal, bool has_mask, double spread)
{
    struct tensor q = filled(new_tensor(a.head_size, a.queries, a.heads, a.batch, a.unit), spread);
    struct tensor k = filled(new_tensor(a.head_size, a.keys, a.kv_heads, a.batch, a.unit), spread);
    struct tensor v = filled(new_tensor(a.value_size, a.keys, a.kv_heads, a.batch, a.unit), 1);
    struct tensor o = new_tensor(a.value_size, a.queries, a.heads, a.batch, a.unit);
    struct tensor mask = has_mask ? new_mask(&a) : (struct tensor){0};
    /* All sequences share their keys, or all heads their values. */
    if (has_mask && !causal)
        k.step[2] = v.step[1] = 0;
    const float scale = 1 / sqrtf((float)a.head_size);
    char call[128];
    snprintf(call, sizeof call, "attention of %zu queries and %zu keys of %zu, causal=%d, has_mask=%d",
             a.queries, a.keys, a.head_size, causal, has_mask);
    EXPECT_OK(fixture.handle, hone_attention(HANDLE, causal, a.batch, a.heads, a.kv_heads, a.queries, a.keys,
                                             a.head_size, a.value_size, &scale, TENSOR_OF(q), TENSOR_OF(k),
                                             TENSOR_OF(v), TENSOR_OF(mask), TENSOR_OF(o), QUEUE));
    /* Tensor cores take the weights in 16 bits. */
    const double slack = current == SINGLE ? 4e-6 * spread * spread : current == HALF ? 4e-3 : 2e-2;
    expect_output(&o, attend(&q, &k, &v, &mask, causal, scale), slack, call);
    release(&q), release(&k), release(&v), release(&o), release(&mask);
}

static void attention_calls(const struct attention *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (int way = small ? 3 : 0; way < 4; way++)
            attention_call(calls[i], way & 1, way & 2, way == 1 ? 30 : 2);
}

static void many_queries(void)
{
    static const struct attention calls[] = {
        {1, 2, 1, 9, 70, 20, 19, 1},    {2, 6, 2, 70, 200, 64, 64, 8},  {3, 2, 2, 150, 90, 32, 32, 8},
        {1, 3, 3, 129, 129, 80, 80, 8}, {1, 2, 1, 40, 65, 256, 256, 8}, {2, 2, 2, 30, 1, 192, 128, 8},
        {1, 1, 1, 20, 300, 33, 7, 1},
    };
    attention_calls(calls, small ? 1 : COUNT(calls));
}

static void few_queries(void)
{
    static const struct attention calls[] = {
        {1, 3, 1, 1, 515, 40, 24, 8}, {2, 8, 2, 1, 2100, 128, 128, 8}, {1, 2, 1, 3, 4500, 64, 64, 8},
        {2, 4, 2, 2, 1, 256, 96, 8},  {1, 2, 2, 1, 2049, 32, 32, 8},
    };
    attention_calls(calls, small ? 1 : COUNT(calls));
}

static void odd_attention(void)
{
    static const struct attention calls[] = {
        {1, 2, 1, 5, 0, 8, 8, 1}, {1, 2, 2, 3, 9, 300, 270, 1}, {1, 1, 1, 1, 40, 9, 9, 1}};
    attention_calls(calls, COUNT(calls));
}

static void refusals(void)
{
    hone_handle *handle = fixture.handle;
    cl_mem in = new_buffer(&fixture, 0, 96 * sizeof(float), NULL),
           out = new_buffer(&fixture, 0, 96 * sizeof(float), NULL);
/* Two sequences of 3 heads, 2 tokens and 8 elements. */
#define ATTEND(causal, batch, kv_heads, q_outer, ldo, o_stride, o_outer)                                     \
    hone_sattention(handle, causal, batch, 3, kv_heads, 2, 2, 8, 8, 1, in, 0, 8, 16, q_outer, in, 0, 8, 16,  \
                    0, in, 0, 8, 16, 0, NULL, 0, 0, 0, 0, out, 0, ldo, o_stride, o_outer, QUEUE)
    EXPECT_ERROR(handle, ATTEND(2, 2, 3, 48, 8, 16, 48), HONE_INVALID_ARGUMENT, "causal", "from 0 to 1");
    EXPECT_ERROR(handle, ATTEND(0, 2, 2, 48, 8, 16, 48), HONE_INVALID_ARGUMENT, "", "heads % kv_heads");
    EXPECT_ERROR(handle, ATTEND(0, 2, 0, 48, 8, 16, 48), HONE_INVALID_ARGUMENT, "", "heads % kv_heads");
    EXPECT_ERROR(handle, ATTEND(0, 2, 3, 49, 8, 16, 48), HONE_BUFFER_TOO_SMALL, "Q", "needs 388");
    EXPECT_ERROR(handle, ATTEND(0, 2, 3, (size_t)-1, 8, 16, 48), HONE_INVALID_ARGUMENT, "Q_outer_stride",
                 "at least 0");
    EXPECT_ERROR(handle, ATTEND(0, 2, 3, 48, 7, 16, 48), HONE_INVALID_ARGUMENT, "ldo", "overlap");
    EXPECT_ERROR(handle, ATTEND(0, 2, 3, 48, 8, 8, 48), HONE_INVALID_ARGUMENT, "O_stride", "overlap");
    EXPECT_ERROR(handle, ATTEND(0, 2, 3, 48, 24, 8, 47), HONE_INVALID_ARGUMENT, "O_outer_stride", "overlap");
    EXPECT_OK(handle, ATTEND(0, 0, 3, 48, 8, 16, 48));
    EXPECT_ERROR(handle,
                 hone_slinear(handle, 5, HONE_TRANS, 2, 3, 4, 1, in, 0, 4, in, 0, 4, NULL, 0, NULL, 0, 0, out,
                              0, 3, QUEUE),
                 HONE_INVALID_ARGUMENT, "activation", "from 0 to 4");
    EXPECT_ERROR(handle,
                 hone_slinear(handle, HONE_RELU, HONE_TRANS, 2, 3, 4, 1, in, 0, 4, in, 0, 4, in, 94, NULL, 0,
                              0, out, 0, 3, QUEUE),
                 HONE_BUFFER_TOO_SMALL, "bias", "needs 388");
    EXPECT_ERROR(handle, hone_srms_norm(handle, 2, 8, 0, NULL, 0, 8, NULL, 0, out, 0, 8, QUEUE),
                 HONE_INVALID_ARGUMENT, "X", "not a buffer");
    clReleaseMemObject(in), clReleaseMemObject(out);
}

static void checked_in_place(void)
{
    close_fixture(&fixture);
    setenv("HONE_CHECK", "1", 1);
    fixture = open_fixture(NULL, UNCACHED);
    cl_mem x = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, 32 * sizeof(float), (float[32]){1, 2, 3});
    EXPECT_OK(fixture.handle, hone_ssoftmax(fixture.handle, 2, 8, 1, x, 0, 8, x, 0, 8, QUEUE));
    EXPECT_ERROR(fixture.handle, hone_ssoftmax(fixture.handle, 2, 8, 1, x, 0, 8, x, 1, 8, QUEUE),
                 HONE_INVALID_ARGUMENT, "Y", "overlaps X");
    EXPECT_ERROR(fixture.handle, hone_ssoftmax(fixture.handle, 2, 8, 1, x, 0, 8, x, 0, 9, QUEUE),
                 HONE_INVALID_ARGUMENT, "Y", "overlaps X");
    clReleaseMemObject(x);
}

enum { THOROUGH = 0, QUICK = 1, SIMULATED = 2 };

/* Each precision costs a build of the kernels, so no test is run in all three. */
static const struct layer_test {
    const char *sentence;
    void (*run)(void);
    enum precision precision;
    int when;
} tests[] =
    {
        {"softmax is right on huge, masked and long rows", softmax_rows, SINGLE, QUICK},
        {"softmax is right on huge, masked and long rows", softmax_rows, BFLOAT16, SIMULATED},
        {"layer norm is right on rows of any mean and size", layer_norm_rows, SINGLE, QUICK | SIMULATED},
        {"layer norm is right on rows of any mean and size", layer_norm_rows, BFLOAT16, THOROUGH},
        {"RMS norm is right on rows of any size", rms_norm_rows, SINGLE, THOROUGH},
        {"RMS norm is right on rows of any size", rms_norm_rows, HALF, SIMULATED},
        {"a linear layer is right with each activation", linear_layers, SINGLE, QUICK},
        {"a linear layer is right with each activation", linear_layers, HALF, THOROUGH},
        {"attention is right for many queries", many_queries, SINGLE, QUICK | SIMULATED},
        {"attention is right for many queries", many_queries, BFLOAT16, THOROUGH},
        {"attention is right for a few queries over a long cache", few_queries, HALF, SIMULATED},
        {"attention is right without keys, and with unusual heads", odd_attention, SINGLE, THOROUGH},
        {"bad arguments are refused by name", refusals, SINGLE, QUICK},
        {"HONE_CHECK allows a call in place, and no other overlap", checked_in_place, SINGLE, THOROUGH},
},
  *test;

static void run_test(void)
{
    current = test->precision;
    fixture = open_fixture(NULL, UNCACHED);
    test->run();
    close_fixture(&fixture);
}

int main(int argc, char **argv)
{
    const char *only = getenv("ONLY");
    small = argc > 1 && strcmp(argv[1], "--small") == 0;
    seed = 1;
    for (test = tests; test < tests + COUNT(tests); test++) {
        char sentence[120];
        snprintf(sentence, sizeof sentence, "%s, in %s", test->sentence, precisions[test->precision].name);
        if ((!only || strstr(sentence, only)) && (!small || test->when & SIMULATED))
            (small || test->when & QUICK ? check : check_thoroughly)(sentence, run_test);
    }
    return finish();
}
