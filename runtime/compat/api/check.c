#include "session.h"

static CLBlastStatusCode check_operand(const struct operand *operand, const struct request *request)
{
    size_t adjacent = operand->by_rows ? operand->columns : operand->rows;
    size_t steps = (operand->by_rows ? operand->rows : operand->columns) - 1, bytes = 0;
    if (operand->step < adjacent)
        return operand->codes.bad_step;
    if (!operand->buffer ||
        clGetMemObjectInfo(operand->buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) != CL_SUCCESS)
        return operand->codes.bad_buffer;
    /* A double cannot wrap round, and is exact for any size that a buffer can have. */
    double needed = (double)operand->offset + (double)adjacent + (double)steps * (double)operand->step +
                    (double)(request->batches - 1) * (double)operand->stride;
    return needed * (double)request->element_bytes > (double)bytes ? operand->codes.too_small
                                                                   : CLBlastSuccess;
}

CLBlastStatusCode check_request(const struct request *request)
{
    if (request->batches == 0)
        return CLBlastInvalidBatchCount;
    for (size_t i = 0; i < request->operand_count; i++)
        if (request->operands[i].rows == 0 || request->operands[i].columns == 0)
            return CLBlastInvalidDimension;
    CLBlastStatusCode status = CLBlastSuccess;
    for (size_t i = 0; status == CLBlastSuccess && i < request->operand_count; i++)
        status = check_operand(&request->operands[i], request);
    return status;
}
