/* Giving a launch's arguments to its kernel. */
#ifndef HONE_KERNEL_ARGUMENTS_H
#define HONE_KERNEL_ARGUMENTS_H

#include "core/interface.h"

struct hone_launched {
    bool writes;          /* to an output of the call */
    bool has_temporaries; /* samplers, or images over buffers */
};

/* `launch` is (launch "kernel" GROUP GROUPS (arguments ARGUMENT...)), and has its kernel. Success or not,
 * hone_release_temporaries must follow. */
hone_status hone_set_arguments(hone_handle *handle, const struct hone_node *launch, const hone_value *slots,
                               struct hone_launched *launched);

/* Releases them when the kernel's event completes, or at once if it has none. */
void hone_release_temporaries(const struct hone_node *launch, cl_event event);

/* Appends, for instance, "the buffer x". */
void hone_describe_passed(const struct hone_node *argument, struct hone_string *text);

#endif
