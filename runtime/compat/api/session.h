/* What CLBlast's entry points do around a call of Hone's. CLBlast has no handles, so the library keeps a
 * session for each context and device that it meets. */
#ifndef HONE_COMPAT_SESSION_H
#define HONE_COMPAT_SESSION_H

#include <hone.h>

#include "clblast/clblast_c.h"

#include <stdbool.h>

/* A vector is a matrix of one row, with its increment as the leading dimension. */
struct operand {
    struct {
        CLBlastStatusCode bad_step, bad_buffer, too_small;
    } codes;
    size_t rows, columns;
    bool by_rows; /* whether the elements of a row are adjacent */
    cl_mem buffer;
    size_t offset, step, stride;
};

struct request {
    const struct operand *operands;
    size_t operand_count, batches, element_bytes;
    bool in_double;
};

struct session {
    cl_context context;
    cl_device_id device;
    hone_handle *handle;
    bool has_double;
    int holders; /* the calls under way, and the list */
    struct session *next;
};

/* CLBlast refuses more than BLAS does, and its codes depend on the order of its checks. */
CLBlastStatusCode check_request(const struct request *request);

/* After a success, `*session` is the caller's until end_call. */
CLBlastStatusCode begin_call(const struct request *request, const cl_command_queue *queue,
                             struct session **session);
CLBlastStatusCode end_call(struct session *session, hone_status status);

/* What CLBlastFillCache builds. One without a table ends the list. */
extern const struct preparation {
    const hone_table *(*table)(const char *precision);
    const char *precision, *modes;
} preparations[];

#endif
