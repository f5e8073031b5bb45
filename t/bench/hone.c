/* Hone, through its public entry points. */
#include "bench.h"

#include <stdio.h>

/* The end of every call: the queue, no wait list and no event. */
#define ON_QUEUE device.queue, 0, NULL, NULL

static hone_handle *handle;
static const hone_precision *descriptors[PRECISIONS];

static bool open_hone(void)
{
    if (handle)
        return true;
    const hone_status status = hone_open(device.context, device.id, NULL, &handle);
    if (status != HONE_OK)
        fail("cannot open a handle: %s", hone_status_text(status));
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
        descriptors[precision] = hone_precision_named(precisions[precision].name);
    return true;
}

static hone_status enqueue(const struct call *call)
{
    const struct problem *p = &call->problem;
    const hone_precision *precision = descriptors[p->precision];
    const hone_layout layout = HONE_COLUMN_MAJOR;
    const hone_transpose transa = transpose_code(p->transa), transb = transpose_code(p->transb);
    const size_t m = p->m, n = p->n, k = p->k, lda = call->shapes[A].rows, ldb = call->shapes[B].rows;
    const size_t a_columns = call->shapes[A].columns;
    const void *one = call->one, *zero = call->zero;
    const bool is_complex = precisions[p->precision].parts == 2;
    cl_mem a = call->buffers[A], b = call->buffers[B], c = call->buffers[C];
    switch (p->routine) {
    case GEMM:
        if (p->batch == 1)
            return hone_gemm(handle, precision, layout, transa, transb, m, n, k, one, a, 0, lda, b, 0, ldb,
                             zero, c, 0, m, ON_QUEUE);
        return hone_gemm_strided_batched(handle, precision, layout, transa, transb, m, n, k, one, a, 0, lda,
                                         m * k, b, 0, ldb, k * n, zero, c, 0, m, m * n, p->batch, ON_QUEUE);
    case AXPY:
        return hone_axpy(handle, precision, m, one, a, 0, 1, c, 0, 1, ON_QUEUE);
    case DOT:
        return (is_complex ? hone_dotu : hone_dot)(handle, precision, k, c, 0, a, 0, 1, b, 0, 1, ON_QUEUE);
    case GER:
        return (is_complex ? hone_geru : hone_ger)(handle, precision, layout, m, n, one, a, 0, 1, b, 0, 1, c,
                                                   0, m, ON_QUEUE);
    case GEMV:
        return hone_gemv(handle, precision, layout, transa, lda, a_columns, one, a, 0, lda, b, 0, 1, zero, c,
                         0, 1, ON_QUEUE);
    case OMATCOPY:
        return hone_omatcopy(handle, precision, layout, transa, lda, a_columns, one, a, 0, lda, c, 0, m,
                             ON_QUEUE);
    case TRSM:
        return hone_trsm(handle, precision, layout, HONE_LEFT, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, m, n,
                         one, a, 0, m, c, 0, m, ON_QUEUE);
    default:
        return hone_trsv(handle, precision, layout, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, m, a, 0, m, c,
                         0, 1, ON_QUEUE);
    }
}

static enum outcome run_hone(const struct call *call)
{
    const hone_status status = enqueue(call);
    if (status == HONE_OK)
        return clFinish(device.queue) == CL_SUCCESS ? DONE : FAILED;
    printf(" %s:", hone_last_error(handle)->message);
    return status == HONE_UNSUPPORTED ? UNSUPPORTED : FAILED;
}

const struct peer hone_peer = {"hone", &opencl_memory, false, open_hone, run_hone};
const struct peer single_peer = {"single", &opencl_memory, false, open_hone, run_hone};
