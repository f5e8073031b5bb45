/* clblast_client_xgemm, and native.gemm, which times calls of libhone-clblast. */
#include "runtime/compat/compat.h"

#include "clblast/clblast_c.h"

#include <CL/cl_half.h>
#include <stdlib.h>
#include <time.h>

static cl_context context;
static cl_command_queue queue;

struct call {
    size_t precision, layout, transa, transb, m, n, k;
    double alpha[2], beta[2];
    struct matrix {
        cl_mem buffer;
        size_t offset, ld, length;
    } a, b, c;
};

/* A number from the table at index 3 of the stack. A double holds any size exactly. */
static double field(lua_State *L, const char *name)
{
    lua_getfield(L, 3, name);
    double value = luaL_checknumber(L, -1);
    lua_pop(L, 1);
    return value;
}

static size_t whole(lua_State *L, const char *name)
{
    return (size_t)field(L, name);
}

static struct call read_call(lua_State *L)
{
    return (struct call){
        whole(L, "precision"),
        whole(L, "layout"),
        whole(L, "transA"),
        whole(L, "transB"),
        whole(L, "m"),
        whole(L, "n"),
        whole(L, "k"),
        .alpha = {field(L, "alpha_re"), field(L, "alpha_im")},
        .beta = {field(L, "beta_re"), field(L, "beta_im")},
        .a = {NULL, whole(L, "offa"), whole(L, "lda"), whole(L, "lengtha")},
        .b = {NULL, whole(L, "offb"), whole(L, "ldb"), whole(L, "lengthb")},
        .c = {NULL, whole(L, "offc"), whole(L, "ldc"), whole(L, "lengthc")},
    };
}

/* Gives the matrix a buffer of numbers from -2 to 2. */
static cl_int fill(struct matrix *matrix, size_t precision)
{
    size_t bits = precision % 100, count = matrix->length * (precision > 100 ? 2 : 1),
           bytes = count * bits / 8;
    cl_int code;
    if (!(matrix->buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code)))
        return code;
    void *words =
        clEnqueueMapBuffer(queue, matrix->buffer, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    if (!words)
        return code;
    for (size_t i = 0; i < count; i++) {
        double value = 4 * drand48() - 2;
        if (bits == 16)
            ((cl_half *)words)[i] = cl_half_from_double(value, CL_HALF_RTE);
        else if (bits == 32)
            ((float *)words)[i] = (float)value;
        else
            ((double *)words)[i] = value;
    }
    code = clEnqueueUnmapMemObject(queue, matrix->buffer, words, 0, NULL, NULL);
    return code == CL_SUCCESS ? clFinish(queue) : code;
}

#define AS_H(x) cl_half_from_double((x)[0], CL_HALF_RTE)
#define AS_S(x) (float)(x)[0]
#define AS_D(x) (x)[0]
#define AS_C(x) ((cl_float2){{(float)(x)[0], (float)(x)[1]}})
#define AS_Z(x) ((cl_double2){{(x)[0], (x)[1]}})
#define VIEW(matrix) call->matrix.buffer, call->matrix.offset, call->matrix.ld
#define GEMM(P)                                                                                              \
    CLBlast##P##gemm(call->layout, call->transa, call->transb, call->m, call->n, call->k,                    \
                     AS_##P(call->alpha), VIEW(a), VIEW(b), AS_##P(call->beta), VIEW(c), &queue, NULL)

static cl_int multiply(const struct call *call)
{
    switch (call->precision) {
    case CLBlastPrecisionHalf:
        return GEMM(H);
    case CLBlastPrecisionSingle:
        return GEMM(S);
    case CLBlastPrecisionDouble:
        return GEMM(D);
    case CLBlastPrecisionComplexSingle:
        return GEMM(C);
    default:
        return GEMM(Z);
    }
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* The queue lasts as long as the program, so that kernels are built once for all the rows. */
static cl_int open_queue(cl_device_id device)
{
    cl_int code = CL_SUCCESS;
    if (!queue && (context = clCreateContext(NULL, 1, &device, NULL, NULL, &code)))
        queue = clCreateCommandQueue(context, device, 0, &code);
    return code;
}

/* time(platform, device, call, runs): the status, and a list of each run's milliseconds */
static int time_calls(lua_State *L)
{
    struct call call = read_call(L);
    struct matrix *matrices[] = {&call.a, &call.b, &call.c};
    lua_Integer index, runs = luaL_checkinteger(L, 4);
    cl_device_id device = find_device(L, &index);
    lua_createtable(L, (int)runs, 0);
    cl_int code = open_queue(device);
    for (int i = 0; code == CL_SUCCESS && i < 3; i++)
        code = fill(matrices[i], call.precision);
    for (lua_Integer run = 1; code == CL_SUCCESS && run <= runs; run++) {
        double start = milliseconds();
        if ((code = multiply(&call)) == CL_SUCCESS)
            code = clFinish(queue);
        lua_pushnumber(L, milliseconds() - start);
        lua_rawseti(L, -2, run);
    }
    for (int i = 0; i < 3 && matrices[i]->buffer; i++)
        clReleaseMemObject(matrices[i]->buffer);
    lua_pushinteger(L, code);
    lua_insert(L, -2);
    return 2;
}

static int luaopen_native_gemm(lua_State *L)
{
    lua_pushcfunction(L, time_calls);
    return 1;
}

int main(int argc, char **argv)
{
    static const luaL_Reg modules[] = {
        {"native.device", luaopen_native_device}, {"native.gemm", luaopen_native_gemm}, {NULL, NULL}};
    static const struct host_program program = {"runtime.compat.client.main", compat_files, modules, NULL};
    return host_run(&program, argc, argv);
}
