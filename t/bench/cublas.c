/* cuBLAS on the first CUDA device. The constants are those of cublas_api.h and library_types.h. */
#include "routine.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef const void *in;

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };
enum { POINTER_ON_HOST = 0, POINTER_ON_DEVICE = 1 };
enum { OP_N = 0, NO_SUCH_ROUTINE = -1 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_32I = 72, COMPUTE_TF32 = 77 };
enum { INT32 = 10, LT_TRANSA = 3, LT_TRANSB = 4, LT_WORKSPACE_BYTES = 32 << 20, LT_RESULT_BYTES = 96 };
enum { LT_MOST_WORKSPACE = 1 };
enum { DEFAULT_ALGORITHM = -1, FULL_PRECISION_REDUCTIONS = 16 };

static const int data_types[PRECISIONS] = {
    [SINGLE] = 0,    [DOUBLE] = 1, [HALF] = 2,  [COMPLEX_SINGLE] = 4, [COMPLEX_DOUBLE] = 5,
    [BFLOAT16] = 14, [INT8] = 3,   [E4M3] = 28, [E5M2] = 29,          [TF32] = 0};

static void *runtime, *library, *handle;
static function plain_gemm, batched_gemm;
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
    plain_gemm = find_function(library, "cublasGemmEx");

    int version = 0;
    ((int (*)(void *, int *))find_function(library, "cublasGetVersion_v2"))(handle, &version);
    printf("Peer: cuBLAS %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
    return true;
}

static int compute_type(enum precision precision)
{
    if (precision == INT8 || precision == TF32)
        return precision == INT8 ? COMPUTE_32I : COMPUTE_TF32;
    return precisions[precision].scalar->bytes == sizeof(double) ? COMPUTE_64F : COMPUTE_32F;
}

static int gemm(const struct call *call)
{
    typedef int single_form(void *, int, int, int, int, int, in, in, int, int, in, int, int, in, void *, int,
                            int, int, int);
    typedef int batched_form(void *, int, int, int, int, int, in, in, int, int, long long, in, int, int,
                             long long, in, void *, int, int, long long, int, int, int);
    const struct problem *p = &call->problem;
    const int m = (int)p->m, n = (int)p->n, k = (int)p->k, type = data_types[p->precision];
    const int lda = (int)call->shapes[A].rows, ldb = (int)call->shapes[B].rows;
    const int compute = compute_type(p->precision), output = p->precision == INT8 ? INT32 : type;
    void *a = call->buffers[A], *b = call->buffers[B], *c = call->buffers[C];
    in beta = p->routine->reads_output ? call->one : call->zero;
    if (p->batch == 1)
        return ((single_form *)plain_gemm)(handle, p->transa, p->transb, m, n, k, call->one, a, type, lda, b,
                                           type, ldb, beta, c, output, m, compute, DEFAULT_ALGORITHM);
    return ((batched_form *)batched_gemm)(handle, p->transa, p->transb, m, n, k, call->one, a, type, lda,
                                          (long long)m * k, b, type, ldb, (long long)k * n, beta, c, output,
                                          m, (long long)m * n, (int)p->batch, compute, DEFAULT_ALGORITHM);
}

/* Only cuBLASLt has 8-bit floats. Its descriptors are made once for each problem, outside the timing. */
static struct {
    void *library, *handle, *workspace, *operation, *layouts[OPERANDS];
    struct problem problem;
    _Alignas(8) char algorithm[LT_RESULT_BYTES]; /* a heuristic's result starts with it */
    function matmul;
} lt;

#define LT(name, ...) ((int (*)(__VA_ARGS__))find_function(lt.library, "cublasLt" #name))

static void *allocate_cuda(size_t bytes, int slot);

static bool plan_lt(const struct call *call)
{
    const struct problem *p = &call->problem;
    const int32_t transa = p->transa, transb = p->transb;
    const uint64_t workspace_bytes = LT_WORKSPACE_BYTES;
    if (!lt.library && (lt.library = open_newest("libcublasLt")) && LT(Create, void **)(&lt.handle) == 0)
        lt.workspace = allocate_cuda(workspace_bytes, 0);
    if (!lt.workspace)
        return false;
    void *preference;
    int found = 0;
    LT(MatmulDescCreate, void **, int, int)(&lt.operation, COMPUTE_32F, data_types[SINGLE]);
    LT(MatmulDescSetAttribute, void *, int, in, size_t)(lt.operation, LT_TRANSA, &transa, sizeof transa);
    LT(MatmulDescSetAttribute, void *, int, in, size_t)(lt.operation, LT_TRANSB, &transb, sizeof transb);
    for (enum operand operand = A; operand < OPERANDS; operand++) {
        const struct shape shape = call->shapes[operand];
        const int type = data_types[operand == C ? HALF : p->precision];
        LT(MatrixLayoutCreate, void **, int, uint64_t, uint64_t, int64_t)
        (&lt.layouts[operand], type, shape.rows, shape.columns, (int64_t)shape.rows);
    }
    LT(MatmulPreferenceCreate, void **)(&preference);
    LT(MatmulPreferenceSetAttribute, void *, int, in, size_t)
    (preference, LT_MOST_WORKSPACE, &workspace_bytes, sizeof workspace_bytes);
    LT(MatmulAlgoGetHeuristic, void *, in, in, in, in, in, in, int, void *, int *)
    (lt.handle, lt.operation, lt.layouts[A], lt.layouts[B], lt.layouts[C], lt.layouts[C], preference, 1,
     lt.algorithm, &found);
    lt.matmul = find_function(lt.library, "cublasLtMatmul");
    lt.problem = found ? *p : (struct problem){0};
    return found;
}

static int gemm_8_bit(const struct call *call)
{
    typedef int form(void *, in, in, in, in, in, in, in, in, in, void *, in, in, void *, size_t, void *);
    const struct problem *p = &call->problem, *known = &lt.problem;
    const bool is_planned = p->m == known->m && p->n == known->n && p->k == known->k &&
                            p->precision == known->precision && p->transa == known->transa &&
                            p->transb == known->transb;
    if (p->batch > 1 || !(is_planned || plan_lt(call)))
        return NO_SUCH_ROUTINE;
    void *c = call->buffers[C];
    return ((form *)lt.matmul)(lt.handle, lt.operation, call->one, call->buffers[A], lt.layouts[A],
                               call->buffers[B], lt.layouts[B],
                               p->routine->reads_output ? call->one : call->zero, c, lt.layouts[C], c,
                               lt.layouts[C], lt.algorithm, lt.workspace, LT_WORKSPACE_BYTES, NULL);
}

static int axpy_16_bit(const struct call *call)
{
    typedef int form(void *, int, in, int, in, int, int, void *, int, int, int);
    const int type = data_types[call->problem.precision], single = data_types[SINGLE];
    return ((form *)find_function(library, "cublasAxpyEx"))(handle, (int)call->problem.m, call->one, single,
                                                            call->buffers[A], type, 1, call->buffers[C], type,
                                                            1, single);
}

static int dot_16_bit(const struct call *call)
{
    typedef int form(void *, int, in, int, int, in, int, int, void *, int, int);
    const int type = data_types[call->problem.precision];
    return ((form *)find_function(library, "cublasDotEx"))(handle, (int)call->problem.k, call->buffers[A],
                                                           type, 1, call->buffers[B], type, 1,
                                                           call->buffers[C], type, data_types[SINGLE]);
}

static int omatcopy(const struct call *call)
{
    typedef int form(void *, int, int, int, int, in, in, int, in, in, int, void *, int);
    const struct problem *p = &call->problem;
    const int m = (int)p->m;
    void *c = call->buffers[C];
    return ((form *)find_function(library, "cublas%cgeam", toupper(precisions[p->precision].letter)))(
        handle, p->transa, OP_N, m, (int)p->n, call->one, call->buffers[A], (int)call->shapes[A].rows,
        call->zero, c, m, c, m);
}

/* The calls that do not follow the routine's list of arguments. */
typedef int special_call(const struct call *call);

static special_call *special_call_for(const struct problem *problem)
{
    const char *name = problem->routine->name;
    if (is_gemm(problem) && (problem->precision == E4M3 || problem->precision == E5M2))
        return gemm_8_bit;
    /* The strided call stands in for the one with tables, and is at least as fast. */
    if (is_gemm(problem) || strcmp(name, "gemm_batched") == 0)
        return gemm;
    if (precisions[problem->precision].letter)
        return strcmp(name, "omatcopy") == 0 ? omatcopy : NULL;
    return strcmp(name, "axpy") == 0 ? axpy_16_bit : strcmp(name, "dot") == 0 ? dot_16_bit : NULL;
}

static int enqueue(const struct call *call, int times)
{
    special_call *special = special_call_for(&call->problem);
    const function routine = find_routine(library, &call->problem, CUBLAS_C);
    if (!special && !routine)
        return NO_SUCH_ROUTINE;
    struct words words = {{(intptr_t)handle}, .count = 1};
    add_arguments(&words, call, CUBLAS_C, 0);
    if (strcmp(call->problem.routine->name, "trmm") == 0) { /* its output is an argument of its own */
        add_word(&words, (intptr_t)call->buffers[C]);
        add_word(&words, (intptr_t)call->shapes[C].rows);
    }
    int status = 0;
    while (times-- > 0 && status == 0)
        status = special ? special(call) : CALL_WITH_WORDS(int, routine);
    return status;
}

/* Results and rotm's parameters stay on the device, as they do with Hone. */
static bool has_scalars_on_device(const struct routine *routine)
{
    return routine->arguments[1] == RESULT || strcmp(routine->name, "rotm") == 0;
}

static enum outcome run_cublas(const struct call *call, int times)
{
    set_pointer_mode(handle,
                     has_scalars_on_device(call->problem.routine) ? POINTER_ON_DEVICE : POINTER_ON_HOST);
    const int status = enqueue(call, times);
    if (status == NO_SUCH_ROUTINE)
        return UNSUPPORTED;
    return status == 0 && synchronise() == 0 ? DONE : FAILED;
}

static void *allocate_cuda(size_t bytes, int slot)
{
    (void)slot;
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

const struct peer cublas_peer = {"cublas", &cuda_memory, false, 1, open_cublas, run_cublas};
