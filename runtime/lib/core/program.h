/* Built programs, kept in memory for as long as a variant uses them, and on disk between processes. */
#ifndef HONE_PROGRAM_H
#define HONE_PROGRAM_H

#include "base/sexpr.h"
#include "core/handle.h"

struct hone_program {
    struct hone_string key;   /* the device, driver, options, edits and source */
    struct hone_mutex *mutex; /* held while it is built or saved */
    char *options;            /* the plan's, and those for this driver */
    cl_program built;
    char *log; /* in place of `built`, if the source does not compile */
    cl_int code;
    bool cached;
    int users;
    struct hone_program *next;
};

/* Finds or builds the program for a source and its plan's options and edits. One that fails to compile is
 * returned too, so that it is not tried again. The role of the row says what the cache is used for. Other
 * threads may use the handle meanwhile. */
hone_status hone_get_program(hone_handle *handle, hone_text source, const struct hone_node *plan,
                             hone_role role, struct hone_program **program);
void hone_drop_program(hone_handle *handle, struct hone_program *program);

const char *hone_source_of(const struct hone_program *program);

/* Saves a built program for later processes, unless that has been done. */
void hone_cache_program(const hone_handle *handle, struct hone_program *program);

#endif
