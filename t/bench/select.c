/* select PROBLEM TYPE VENDOR NAME [SM]: the row that a generated table has for a device, and how long a
 * handle's first selection takes. SOURCE names the generated C file, and TABLE a table in it. */
#ifdef SOURCE
#include SOURCE
#endif

#include "core/select.h"
#include "core/problem.h"
#include "null-driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef TABLE
extern const hone_packed_table TABLE;
#endif

int main(int argc, char **argv)
{
    static const char *const no_files[] = {"bundles", "", "cache", "", NULL};
    if (argc < 5)
        fail("usage: select PROBLEM TYPE VENDOR NAME [SM]");
    const struct null_device device = {argv[4], argv[3],
                                       strcmp(argv[2], "cpu") == 0   ? CL_DEVICE_TYPE_CPU
                                       : strcmp(argv[2], "gpu") == 0 ? CL_DEVICE_TYPE_GPU
                                                                     : CL_DEVICE_TYPE_ACCELERATOR,
                                       argv[5] ? (cl_uint)strtoul(argv[5], NULL, 10) : 0};
    void *object = null_object(&device);
    hone_handle *handle;
    if (hone_open(object, object, no_files, &handle) != HONE_OK)
        fail("cannot open a handle on the null driver");

    struct hone_problem problem;
    struct hone_rank rank = {0};
    const double start = seconds();
    if (hone_make_problem(handle, &TABLE.table, argv[1], (struct hone_placement){.increment = 1}, &problem) !=
            HONE_OK ||
        !hone_next_row(&problem, &rank))
        fail("%s", hone_last_error(handle)->message);
    printf("%s %.3f\n", rank.entry->row->parameters, 1e3 * (seconds() - start));
    hone_close(handle);
    return 0;
}
