/* One call of CLBlast, whose scalars go by value. Included once for each SCALAR type, to define CALL. */

static int CALL(function routine, const struct call *call)
{
    const struct problem *p = &call->problem;
    const int transa = transpose_code(p->transa), transb = transpose_code(p->transb);
    const size_t m = p->m, n = p->n, k = p->k, lda = call->shapes[A].rows, ldb = call->shapes[B].rows;
    const size_t a_columns = call->shapes[A].columns;
    cl_mem a = call->buffers[A], b = call->buffers[B], c = call->buffers[C];
    SCALAR one, zero;
    memcpy(&one, call->one, sizeof one);
    memcpy(&zero, call->zero, sizeof zero);
    switch (p->routine) {
    case GEMM:
        if (p->batch == 1)
            return ((int (*)(int, int, int, size_t, size_t, size_t, SCALAR, VIEW, VIEW, SCALAR, VIEW,
                             QUEUE))routine)(HONE_COLUMN_MAJOR, transa, transb, m, n, k, one, a, 0, lda, b, 0,
                                             ldb, zero, c, 0, m, &device.queue, NULL);
        return ((int (*)(int, int, int, size_t, size_t, size_t, SCALAR, VIEW, size_t, VIEW, size_t, SCALAR,
                         VIEW, size_t, size_t, QUEUE))routine)(HONE_COLUMN_MAJOR, transa, transb, m, n, k,
                                                               one, a, 0, lda, m * k, b, 0, ldb, k * n, zero,
                                                               c, 0, m, m * n, p->batch, &device.queue, NULL);
    case AXPY:
        return ((int (*)(size_t, SCALAR, VIEW, VIEW, QUEUE))routine)(m, one, a, 0, 1, c, 0, 1, &device.queue,
                                                                     NULL);
    case DOT:
        return ((int (*)(size_t, cl_mem, size_t, VIEW, VIEW, QUEUE))routine)(k, c, 0, a, 0, 1, b, 0, 1,
                                                                             &device.queue, NULL);
    case GER:
        return ((int (*)(int, size_t, size_t, SCALAR, VIEW, VIEW, VIEW, QUEUE))routine)(
            HONE_COLUMN_MAJOR, m, n, one, a, 0, 1, b, 0, 1, c, 0, m, &device.queue, NULL);
    case GEMV:
        return ((int (*)(int, int, size_t, size_t, SCALAR, VIEW, VIEW, SCALAR, VIEW, QUEUE))routine)(
            HONE_COLUMN_MAJOR, transa, lda, a_columns, one, a, 0, lda, b, 0, 1, zero, c, 0, 1, &device.queue,
            NULL);
    case OMATCOPY:
        return ((int (*)(int, int, size_t, size_t, SCALAR, VIEW, VIEW, QUEUE))routine)(
            HONE_COLUMN_MAJOR, transa, lda, a_columns, one, a, 0, lda, c, 0, m, &device.queue, NULL);
    case TRSM:
        return ((int (*)(int, int, int, int, int, size_t, size_t, SCALAR, VIEW, VIEW, QUEUE))routine)(
            HONE_COLUMN_MAJOR, HONE_LEFT, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, m, n, one, a, 0, m, c, 0,
            m, &device.queue, NULL);
    default:
        return ((int (*)(int, int, int, int, size_t, VIEW, VIEW, QUEUE))routine)(
            HONE_COLUMN_MAJOR, HONE_LOWER, HONE_NO_TRANS, HONE_NON_UNIT, m, a, 0, m, c, 0, 1, &device.queue,
            NULL);
    }
}

#undef CALL
#undef SCALAR
