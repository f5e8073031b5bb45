/* calls SEED COUNT FUNCTION...: makes seeded calls of CLBlast's functions, such as Sgemm, half of them with
 * faults. Each prints a line: what was passed, the status, and all of every buffer, separated by bars.
 * With AS_SINGLE set, the functions for half are stood in for by those for single, on the same numbers. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_half.h>
#include <clblast_c.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct operand {
    size_t rows, columns, offset, ld, stride, length;
    cl_mem buffer;
};

static struct call {
    CLBlastLayout layout;
    CLBlastTranspose transa, transb;
    CLBlastSide side;
    CLBlastTriangle triangle;
    CLBlastDiagonal diagonal;
    size_t m, n, k, batches;
    double alpha[2], beta[2];
    struct operand operands[3];
} call;

static cl_context context;
static cl_command_queue queue;
static cl_event event;
static char precision;
static uint64_t seed;

static size_t draw(size_t low, size_t high)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return low + (seed >> 33) % (high - low + 1);
}

#define H(x) cl_half_from_double(x[0], CL_HALF_RTE)
#define S(x) (float)x[0]
#define D(x) x[0]
#define C(x) ((cl_float2){{(float)x[0], (float)x[1]}})
#define Z(x) ((cl_double2){{x[0], x[1]}})
#define AT(i) call.operands[i].buffer, call.operands[i].offset
#define VIEW(i) AT(i), call.operands[i].ld
#define BATCH(i) VIEW(i), call.operands[i].stride
#define PRODUCT(P) call.layout, call.transa, call.transb, call.m, call.n, call.k, P(call.alpha)
#define TRIANGLE call.triangle, call.transa, call.diagonal

#define AXPY(P) call.n, P(call.alpha), VIEW(0), VIEW(1)
#define DOT(P) call.n, AT(2), VIEW(0), VIEW(1)
#define GEMV(P)                                                                                              \
    call.layout, call.transa, call.m, call.n, P(call.alpha), VIEW(0), VIEW(1), P(call.beta), VIEW(2)
#define GER(P) call.layout, call.m, call.n, P(call.alpha), VIEW(1), VIEW(2), VIEW(0)
#define GEMM(P) PRODUCT(P), VIEW(0), VIEW(1), P(call.beta), VIEW(2)
#define GEMMS(P) PRODUCT(P), BATCH(0), BATCH(1), P(call.beta), BATCH(2), call.batches
#define TRSV(P) call.layout, TRIANGLE, call.n, VIEW(0), VIEW(1)
#define TRSM(P) call.layout, call.side, TRIANGLE, call.m, call.n, P(call.alpha), VIEW(0), VIEW(1)
#define COPY(P) call.layout, call.transa, call.m, call.n, P(call.alpha), VIEW(0), VIEW(1)

#define TRY(P, routine, ARGUMENTS)                                                                           \
    if (precision == #P[0] && strcmp(name, #routine) == 0)                                                   \
        return CLBlast##P##routine(ARGUMENTS(P), &queue, &event);
#define REAL(...) TRY(H, __VA_ARGS__) TRY(S, __VA_ARGS__) TRY(D, __VA_ARGS__)
#define COMPLEX(...) TRY(C, __VA_ARGS__) TRY(Z, __VA_ARGS__)
#define SOLVE(...) TRY(S, __VA_ARGS__) TRY(D, __VA_ARGS__) COMPLEX(__VA_ARGS__)
#define ALL(...) REAL(__VA_ARGS__) COMPLEX(__VA_ARGS__)

static CLBlastStatusCode make_call(const char *name)
{
    /* clang-format off */
    ALL(axpy, AXPY) REAL(dot, DOT) COMPLEX(dotu, DOT) COMPLEX(dotc, DOT)
    ALL(gemv, GEMV) REAL(ger, GER) COMPLEX(geru, GER) COMPLEX(gerc, GER) SOLVE(trsv, TRSV)
    ALL(gemm, GEMM) ALL(gemmStridedBatched, GEMMS) SOLVE(trsm, TRSM) ALL(omatcopy, COPY)
    exit(2);
    /* clang-format on */
}

static struct operand vector(size_t length)
{
    return (struct operand){.rows = 1, .columns = length};
}

static struct operand matrix(size_t rows, size_t columns, CLBlastTranspose transpose)
{
    bool flipped = (call.layout == CLBlastLayoutRowMajor) != (transpose != CLBlastTransposeNo);
    return (struct operand){.rows = flipped ? columns : rows, .columns = flipped ? rows : columns};
}

/* Gives the routine's operands their shapes, and counts them. */
static int shape(const char *name, struct operand *to)
{
    const CLBlastTranspose no = CLBlastTransposeNo;
    const size_t m = call.m, n = call.n, order = call.side == CLBlastSideLeft ? m : n;
    if (strstr(name, "gemm"))
        to[0] = matrix(m, call.k, call.transa), to[1] = matrix(call.k, n, call.transb),
        to[2] = matrix(m, n, no);
    else if (strstr(name, "gemv") && call.transa == no)
        to[0] = matrix(m, n, no), to[1] = vector(n), to[2] = vector(m);
    else if (strstr(name, "ge"))
        to[0] = matrix(m, n, no), to[1] = vector(m), to[2] = vector(n);
    else if (strstr(name, "trsm"))
        to[0] = matrix(order, order, no), to[1] = matrix(m, n, no);
    else if (strstr(name, "trsv"))
        to[0] = matrix(n, n, no), to[1] = vector(n);
    else if (strstr(name, "copy"))
        to[0] = matrix(m, n, no), to[1] = matrix(m, n, call.transa);
    else
        to[0] = to[1] = vector(n), to[2] = vector(1);
    return strstr(name, "ge") || strstr(name, "dot") ? 3 : 2;
}

static size_t parts(void)
{
    return strchr("CZ", precision) ? 2 : 1;
}

static size_t word_bytes(void)
{
    return precision == 'H' ? 2 : strchr("SC", precision) ? 4 : 8;
}

/* Small integers keep sums exact, even in half. A triangle is close to a multiple of the identity. */
static void fill(struct operand *operand, bool is_triangle)
{
    size_t words = operand->length * parts();
    void *host = calloc(words + 1, word_bytes());
    for (size_t i = 0; i < words; i++) {
        double value = (double)draw(0, 4) - 2;
        if (is_triangle)
            value = (i / parts() - operand->offset) % (operand->ld + 1) == 0 ? 3 + value / 2 : value / 64;
        if (word_bytes() == 2)
            ((cl_half *)host)[i] = cl_half_from_double(value, CL_HALF_RTE);
        else if (word_bytes() == 4)
            ((float *)host)[i] = (float)value;
        else
            ((double *)host)[i] = value;
    }
    operand->buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, words * word_bytes(), host, NULL);
    free(host);
}

/* The buffer is just large enough, unless that is its fault. But CLBlast's trsv, once it has accepted a
 * vector, fails if the last element is not followed by a whole increment. */
static void place(struct operand *operand, bool faulty, bool is_triangle, bool is_solved_vector)
{
    operand->offset = draw(0, 1) * draw(1, 5);
    operand->ld = operand->rows + draw(0, 1) * draw(1, 3);
    operand->stride = operand->ld * operand->columns + draw(0, 2);
    operand->length = operand->offset + operand->rows + (operand->columns - 1) * operand->ld +
                      (call.batches - 1) * operand->stride;
    size_t fault = faulty ? draw(0, 8) : 8;
    operand->length -= fault == 0 && operand->length > 1;
    operand->offset += fault < 2 && operand->length == 1 ? 1 : fault == 1;
    operand->length += is_solved_vector && fault > 1 ? operand->ld - 1 : 0;
    operand->ld = fault == 2 ? operand->rows - 1 : operand->ld;
    if (fault != 3)
        fill(operand, is_triangle);
    printf(" (offset %zu ld %zu length %zu%s)", operand->offset, operand->ld, operand->length,
           operand->buffer ? "" : " null");
}

static void print_and_release(const struct operand *operand)
{
    if (!operand->buffer)
        return;
    size_t words = operand->length * parts();
    void *host = calloc(words + 1, word_bytes());
    if (clEnqueueReadBuffer(queue, operand->buffer, CL_TRUE, 0, words * word_bytes(), host, 0, NULL, NULL))
        exit(1);
    for (size_t i = 0; i < words; i++)
        printf("|%.17g", word_bytes() == 2   ? cl_half_to_float(((cl_half *)host)[i])
                         : word_bytes() == 4 ? ((float *)host)[i]
                                             : ((double *)host)[i]);
    free(host);
    clReleaseMemObject(operand->buffer);
}

/* Each of Hone's modes is a program to build, so the calls of a function share just a few. */
static void draw_modes(void)
{
    call.layout = (CLBlastLayout)draw(101, 102);
    call.transa = (CLBlastTranspose)draw(111, 113);
    call.transb = (CLBlastTranspose)draw(111, 113);
    call.triangle = (CLBlastTriangle)draw(121, 122);
    call.diagonal = (CLBlastDiagonal)draw(131, 132);
    call.side = (CLBlastSide)draw(141, 142);
}

static void draw_numbers(bool batched)
{
    size_t *sizes[] = {&call.m, &call.n, &call.k};
    for (int i = 0; i < 3; i++)
        *sizes[i] = draw(0, 3) ? draw(1, 40) : draw(1, 3);
    for (int i = 0; i < 2; i++) {
        call.alpha[i] = (double)draw(1, 2);
        call.beta[i] = (double)draw(0, 2) - 1;
    }
    call.batches = batched ? draw(1, 3) : 1;
    memset(call.operands, 0, sizeof call.operands);
}

static void try_once(const char *function, bool faulty)
{
    const char *name = function + 1;
    draw_numbers(strstr(name, "Batched"));
    int count = shape(name, call.operands);
    printf("%s", function);
    for (int i = 0; i < count; i++)
        place(&call.operands[i], faulty, i == 0 && strstr(name, "trs"), i == 1 && strstr(name, "trsv"));
    size_t *sizes[] = {&call.m, &call.n, &call.k, &call.batches}, zeroed = faulty ? draw(0, 19) : 4;
    if (zeroed < 4)
        *sizes[zeroed] = 0;
    printf(" modes %d %d %d %d %d %d m %zu n %zu k %zu batches %zu", call.layout, call.transa, call.transb,
           call.triangle, call.diagonal, call.side, call.m, call.n, call.k, call.batches);
    event = NULL;
    CLBlastStatusCode status = make_call(name);
    if (status == CLBlastSuccess && (clWaitForEvents(1, &event) || clReleaseEvent(event)))
        printf(" gave no event");
    printf("|%d", status);
    for (int i = 0; i < count; i++)
        print_and_release(&call.operands[i]);
    puts("");
}

int main(int argc, char **argv)
{
    enum { CALLS_IN_A_MODE = 30 };
    cl_platform_id platform;
    cl_device_id device;
    if (argc < 4 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    seed = strtoull(argv[1], NULL, 10);
    for (char **function = argv + 3; *function; function++) {
        precision = (char)(**function == 'H' && getenv("AS_SINGLE") ? 'S' : **function);
        for (long i = 0; i < strtol(argv[2], NULL, 10); i++) {
            if (i % CALLS_IN_A_MODE == 0)
                draw_modes();
            try_once(*function, i % 2);
        }
    }
    return CLBlastClearCache();
}
