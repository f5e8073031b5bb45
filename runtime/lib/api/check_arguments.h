/* Checks a program's arguments by BLAS's rules, and its buffers against their real sizes. */
#ifndef HONE_CHECK_ARGUMENTS_H
#define HONE_CHECK_ARGUMENTS_H

#include "core/problem.h"

/* Also moves each vector's offset to its element 0. `names` lists the program's name for each slot after the
 * device's facts. */
hone_status hone_check_arguments(hone_handle *handle, struct hone_problem *problem,
                                 const struct hone_node *names);

#endif
