#include "session.h"

static double last_batch_start(const struct operand *operand)
{
    size_t largest = 0;
    for (size_t batch = 0; operand->offsets && (double)batch < operand->batches; batch++)
        largest = operand->offsets[batch] > largest ? operand->offsets[batch] : largest;
    return operand->offset + (operand->batches - 1) * operand->stride + (double)largest;
}

static CLBlastStatusCode check_operand(const struct operand *operand)
{
    size_t bytes = 0;
    if (operand->step < operand->rows)
        return operand->codes.bad_step;
    if (!operand->buffer ||
        clGetMemObjectInfo(operand->buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) != CL_SUCCESS)
        return operand->codes.bad_buffer;
    double needed = last_batch_start(operand) + (operand->columns - 1) * operand->step + operand->rows;
    return needed * operand->element_bytes > (double)bytes ? operand->codes.too_small : CLBlastSuccess;
}

CLBlastStatusCode check_request(const struct request *request)
{
    const struct operand *first = request->operands, *end = first + request->operand_count;
    for (const struct operand *operand = first; operand < end; operand++)
        if (operand->batches == 0)
            return CLBlastInvalidBatchCount;
    for (const struct operand *operand = first; operand < end; operand++)
        if (operand->rows == 0 || operand->columns == 0)
            return CLBlastInvalidDimension;
    CLBlastStatusCode status = CLBlastSuccess;
    for (const struct operand *operand = first; status == CLBlastSuccess && operand < end; operand++)
        status = check_operand(operand);
    return status;
}
