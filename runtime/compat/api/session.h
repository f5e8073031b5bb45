/* What CLBlast's entry points do around a call of Hone's. CLBlast has no handles, so the library keeps a
 * session for each context and device that it meets. */
#ifndef HONE_COMPAT_SESSION_H
#define HONE_COMPAT_SESSION_H

#include <hone.h>

#include "clblast/clblast_c.h"

#include <stdbool.h>

/* A buffer, as a batch of column-major matrices. A vector is a matrix of one row, whose step from column to
 * column is its increment. The counts are doubles so that arithmetic on them cannot wrap round. */
struct operand {
    cl_mem buffer;
    double rows, columns, batches, offset, step, stride, element_bytes;
    const size_t *offsets; /* one for each batch, if the function takes those in place of a stride */
    struct {
        CLBlastStatusCode bad_step, bad_buffer, too_small;
    } codes;
};

struct request {
    const struct operand *operands;
    size_t operand_count;
    bool in_double;
};

struct session {
    cl_context context;
    cl_device_id device;
    hone_handle *handle;
    bool has_double;
    int holders; /* one for each call under way, and one while it is in the list of sessions */
    struct session *next;
};

/* CLBlast refuses more than BLAS does, and its codes depend on the order of its checks. */
CLBlastStatusCode check_request(const struct request *request);

/* After a success, `*session` is the caller's until end_call. */
CLBlastStatusCode begin_call(const struct request *request, const cl_command_queue *queue,
                             struct session **session);
CLBlastStatusCode end_call(struct session *session, hone_status status);

CLBlastStatusCode temp_buffer_size(const cl_command_queue *queue, size_t *bytes);

/* What CLBlastFillCache builds. An entry without a table ends the list. */
extern const struct preparation {
    const hone_table *(*table)(const char *precision);
    const char *precision, *modes;
} preparations[];

#endif
