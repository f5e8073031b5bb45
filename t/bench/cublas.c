/* cuBLAS on the first CUDA device. The constants are those of cublas_api.h and library_types.h. */
#include "bench.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>

typedef const void *in;

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };
enum { POINTER_ON_HOST = 0, POINTER_ON_DEVICE = 1 };
enum { OP_N = 0, FILL_LOWER = 0, SIDE_LEFT = 0, DIAG_NON_UNIT = 0 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, DEFAULT_ALGORITHM = -1, FULL_PRECISION_REDUCTIONS = 16 };

static const int data_types[PRECISIONS] = {
    [SINGLE] = 0, [DOUBLE] = 1, [HALF] = 2, [COMPLEX_SINGLE] = 4, [COMPLEX_DOUBLE] = 5, [BFLOAT16] = 14};

static void *runtime, *library, *handle;
static function functions[ROUTINES][PRECISIONS], batched_gemm;
static int (*synchronise)(void), (*set_pointer_mode)(void *, int);

static void *open_newest(const char *name)
{
    void *opened = NULL;
    for (int version = 13; version >= 11 && !opened; version--) {
        char file[32];
        snprintf(file, sizeof file, version == 11 ? "%s.so" : "%s.so.%d", name, version);
        opened = dlopen(file, RTLD_NOW);
    }
    return opened;
}

static function find_routine(enum routine routine, const struct precision_facts *precision)
{
    static const char *const any_precision[ROUTINES] = {[GEMM] = "Gemm", [AXPY] = "Axpy", [DOT] = "Dot"};
    if (any_precision[routine] && (routine == GEMM || !precision->letter))
        return find_function(library, "cublas%sEx", any_precision[routine]);
    if (!precision->letter)
        return NULL;
    if (routine == OMATCOPY)
        return find_function(library, "cublas%cgeam", toupper(precision->letter));
    const bool unconjugated = precision->parts == 2 && (routine == DOT || routine == GER);
    return find_function(library, "cublas%c%s%s_v2", toupper(precision->letter), routine_names[routine],
                         unconjugated ? "u" : "");
}

static bool open_cublas(void)
{
    if (!device.is_nvidia || !(runtime = open_newest("libcudart")) || !(library = open_newest("libcublas")) ||
        ((int (*)(void **))find_function(library, "cublasCreate_v2"))(&handle) != 0)
        return false;
    /* Leaves TF32 off, and keeps the partial sums of 16-bit products in single. */
    ((int (*)(void *, int))find_function(library, "cublasSetMathMode"))(handle, FULL_PRECISION_REDUCTIONS);
    synchronise = (int (*)(void))find_function(runtime, "cudaDeviceSynchronize");
    set_pointer_mode = (int (*)(void *, int))find_function(library, "cublasSetPointerMode_v2");
    batched_gemm = find_function(library, "cublasGemmStridedBatchedEx");
    for (enum routine routine = GEMM; routine < ROUTINES; routine++)
        for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
            functions[routine][precision] = find_routine(routine, &precisions[precision]);

    int version = 0;
    ((int (*)(void *, int *))find_function(library, "cublasGetVersion_v2"))(handle, &version);
    printf("Peer: cuBLAS %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
    return true;
}

static int gemm(function routine, const struct call *call)
{
    typedef int single_form(void *, int, int, int, int, int, in, in, int, int, in, int, int, in, void *, int,
                            int, int, int);
    typedef int batched_form(void *, int, int, int, int, int, in, in, int, int, long long, in, int, int,
                             long long, in, void *, int, int, long long, int, int, int);
    const struct problem *p = &call->problem;
    const int m = (int)p->m, n = (int)p->n, k = (int)p->k, type = data_types[p->precision];
    const int lda = (int)call->shapes[A].rows, ldb = (int)call->shapes[B].rows;
    const int compute = precisions[p->precision].scalar->bytes == sizeof(double) ? COMPUTE_64F : COMPUTE_32F;
    void *a = call->buffers[A], *b = call->buffers[B], *c = call->buffers[C];
    if (p->batch == 1)
        return ((single_form *)routine)(handle, p->transa, p->transb, m, n, k, call->one, a, type, lda, b,
                                        type, ldb, call->zero, c, type, m, compute, DEFAULT_ALGORITHM);
    return ((batched_form *)batched_gemm)(handle, p->transa, p->transb, m, n, k, call->one, a, type, lda,
                                          (long long)m * k, b, type, ldb, (long long)k * n, call->zero, c,
                                          type, m, (long long)m * n, (int)p->batch, compute,
                                          DEFAULT_ALGORITHM);
}

static int axpy(function routine, const struct call *call)
{
    const int n = (int)call->problem.m, type = data_types[call->problem.precision],
              single = data_types[SINGLE];
    void *x = call->buffers[A], *y = call->buffers[C];
    if (precisions[call->problem.precision].letter)
        return ((int (*)(void *, int, in, in, int, void *, int))routine)(handle, n, call->one, x, 1, y, 1);
    return ((int (*)(void *, int, in, int, in, int, int, void *, int, int, int))routine)(
        handle, n, call->one, single, x, type, 1, y, type, 1, single);
}

/* The result stays on the device, as it does with the other peers. */
static int dot(function routine, const struct call *call)
{
    const int n = (int)call->problem.k, type = data_types[call->problem.precision];
    void *x = call->buffers[A], *y = call->buffers[B], *result = call->buffers[C];
    set_pointer_mode(handle, POINTER_ON_DEVICE);
    const int status =
        precisions[call->problem.precision].letter
            ? ((int (*)(void *, int, in, int, in, int, void *))routine)(handle, n, x, 1, y, 1, result)
            : ((int (*)(void *, int, in, int, int, in, int, int, void *, int, int))routine)(
                  handle, n, x, type, 1, y, type, 1, result, type, data_types[SINGLE]);
    set_pointer_mode(handle, POINTER_ON_HOST);
    return status;
}

static int enqueue(function routine, const struct call *call)
{
    const struct problem *p = &call->problem;
    const int m = (int)p->m, n = (int)p->n;
    const int lda = (int)call->shapes[A].rows, a_columns = (int)call->shapes[A].columns;
    void *a = call->buffers[A], *b = call->buffers[B], *c = call->buffers[C];
    switch (p->routine) {
    case GEMM:
        return gemm(routine, call);
    case AXPY:
        return axpy(routine, call);
    case DOT:
        return dot(routine, call);
    case GER:
        return ((int (*)(void *, int, int, in, in, int, in, int, void *, int))routine)(
            handle, m, n, call->one, a, 1, b, 1, c, m);
    case GEMV:
        return ((int (*)(void *, int, int, int, in, in, int, in, int, in, void *, int))routine)(
            handle, p->transa, lda, a_columns, call->one, a, lda, b, 1, call->zero, c, 1);
    case OMATCOPY:
        return ((int (*)(void *, int, int, int, int, in, in, int, in, in, int, void *, int))routine)(
            handle, p->transa, OP_N, m, n, call->one, a, lda, call->zero, c, m, c, m);
    case TRSM:
        return ((int (*)(void *, int, int, int, int, int, int, in, in, int, void *, int))routine)(
            handle, SIDE_LEFT, FILL_LOWER, OP_N, DIAG_NON_UNIT, m, n, call->one, a, m, c, m);
    default:
        return ((int (*)(void *, int, int, int, int, in, int, void *, int))routine)(
            handle, FILL_LOWER, OP_N, DIAG_NON_UNIT, m, a, m, c, 1);
    }
}

static enum outcome run_cublas(const struct call *call)
{
    const function routine = functions[call->problem.routine][call->problem.precision];
    if (!routine)
        return UNSUPPORTED;
    return enqueue(routine, call) == 0 && synchronise() == 0 ? DONE : FAILED;
}

static void *allocate_cuda(size_t bytes)
{
    void *buffer;
    if (((int (*)(void **, size_t))find_function(runtime, "cudaMalloc"))(&buffer, bytes) != 0)
        fail("cudaMalloc failed");
    return buffer;
}

static void release_cuda(void *buffer)
{
    ((int (*)(void *))find_function(runtime, "cudaFree"))(buffer);
}

static void copy(void *to, const void *from, size_t bytes, int direction)
{
    if (((int (*)(void *, in, size_t, int))find_function(runtime, "cudaMemcpy"))(to, from, bytes,
                                                                                 direction) != 0)
        fail("cudaMemcpy failed");
}

static void write_cuda(void *buffer, size_t offset, const void *from, size_t bytes)
{
    copy((char *)buffer + offset, from, bytes, HOST_TO_DEVICE);
}

static void read_cuda(void *buffer, size_t offset, void *to, size_t bytes)
{
    copy(to, (char *)buffer + offset, bytes, DEVICE_TO_HOST);
}

static const struct memory cuda_memory = {allocate_cuda, release_cuda, write_cuda, read_cuda};

const struct peer cublas_peer = {"cublas", &cuda_memory, false, open_cublas, run_cublas};
