/* Hone, through its public entry points. */
#include "bench.h"

#include <dlfcn.h>
#include <stdio.h>

#define HEAD hone_handle *, const hone_precision *
#define VIEW cl_mem, size_t, size_t
#define VECTOR cl_mem, size_t, ptrdiff_t
#define TAIL cl_command_queue, cl_uint, const cl_event *, cl_event *

typedef const void *in;

static hone_handle *handle;
static const hone_precision *descriptors[PRECISIONS];
static function functions[ROUTINES];

static bool open_hone(void)
{
    if (hone_open(device.context, device.id, NULL, &handle) != HONE_OK)
        fail("cannot open a handle on the device");
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
        descriptors[precision] = hone_precision_named(precisions[precision].name);
    for (enum routine routine = GEMM; routine < ROUTINES; routine++)
        functions[routine] = find_function(RTLD_DEFAULT, "hone_%s", routine_names[routine]);
    return true;
}

static hone_status enqueue(function routine, const struct call *call)
{
    const struct problem *p = &call->problem;
    const hone_precision *precision = descriptors[p->precision];
    const hone_transpose transa = transpose_code(p->transa), transb = transpose_code(p->transb);
    const size_t m = p->m, n = p->n, k = p->k, lda = call->shapes[A].rows, ldb = call->shapes[B].rows;
    const size_t a_columns = call->shapes[A].columns;
    cl_mem a = call->buffers[A], b = call->buffers[B], c = call->buffers[C];
    cl_command_queue queue = device.queue;
    switch (p->routine) {
    case GEMM:
        if (p->batch == 1)
            return hone_gemm(handle, precision, HONE_COLUMN_MAJOR, transa, transb, m, n, k, call->one, a, 0,
                             lda, b, 0, ldb, call->zero, c, 0, m, queue, 0, NULL, NULL);
        return hone_gemm_strided_batched(handle, precision, HONE_COLUMN_MAJOR, transa, transb, m, n, k,
                                         call->one, a, 0, lda, m * k, b, 0, ldb, k * n, call->zero, c, 0, m,
                                         m * n, p->batch, queue, 0, NULL, NULL);
    case AXPY:
        return ((hone_status(*)(HEAD, size_t, in, VECTOR, VECTOR, TAIL))routine)(
            handle, precision, m, call->one, a, 0, 1, c, 0, 1, queue, 0, NULL, NULL);
    case DOT:
        return ((hone_status(*)(HEAD, size_t, cl_mem, size_t, VECTOR, VECTOR, TAIL))routine)(
            handle, precision, k, c, 0, a, 0, 1, b, 0, 1, queue, 0, NULL, NULL);
    case GER:
        return ((hone_status(*)(HEAD, int, size_t, size_t, in, VECTOR, VECTOR, VIEW, TAIL))routine)(
            handle, precision, HONE_COLUMN_MAJOR, m, n, call->one, a, 0, 1, b, 0, 1, c, 0, m, queue, 0, NULL,
            NULL);
    case GEMV:
        return ((hone_status(*)(HEAD, int, int, size_t, size_t, in, VIEW, VECTOR, in, VECTOR, TAIL))routine)(
            handle, precision, HONE_COLUMN_MAJOR, transa, lda, a_columns, call->one, a, 0, lda, b, 0, 1,
            call->zero, c, 0, 1, queue, 0, NULL, NULL);
    case OMATCOPY:
        return ((hone_status(*)(HEAD, int, int, size_t, size_t, in, VIEW, VIEW, TAIL))routine)(
            handle, precision, HONE_COLUMN_MAJOR, transa, lda, a_columns, call->one, a, 0, lda, c, 0, m,
            queue, 0, NULL, NULL);
    case TRSM:
        return ((hone_status(*)(HEAD, int, int, int, int, int, size_t, size_t, in, VIEW, VIEW, TAIL))routine)(
            handle, precision, HONE_COLUMN_MAJOR, HONE_LEFT, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, m, n,
            call->one, a, 0, m, c, 0, m, queue, 0, NULL, NULL);
    default:
        return ((hone_status(*)(HEAD, int, int, int, int, size_t, VIEW, VECTOR, TAIL))routine)(
            handle, precision, HONE_COLUMN_MAJOR, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, m, a, 0, m, c, 0,
            1, queue, 0, NULL, NULL);
    }
}

static enum outcome run_hone(const struct call *call)
{
    const function routine = functions[call->problem.routine];
    if (!routine)
        return UNSUPPORTED;
    if (enqueue(routine, call) != HONE_OK) {
        printf(" %s:", hone_last_error(handle)->message);
        return FAILED;
    }
    return clFinish(device.queue) == CL_SUCCESS ? DONE : FAILED;
}

const struct peer hone_peer = {"hone", &opencl_memory, false, open_hone, run_hone};
