/* CLBlast as shipped, and again with the fastest SGEMM row that it ships for any device of the kind. */
#include "bench.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define VIEW cl_mem, size_t, size_t /* buffer, offset, and leading dimension or increment */
#define QUEUE cl_command_queue *, cl_event *

#define SCALAR cl_float
#define CALL call_single
#include "clblast-call.h"
#define SCALAR cl_double
#define CALL call_double
#include "clblast-call.h"
#define SCALAR cl_float2
#define CALL call_complex_single
#include "clblast-call.h"
#define SCALAR cl_double2
#define CALL call_complex_double
#include "clblast-call.h"

static int (*const callers[PRECISIONS])(function, const struct call *) = {
    [SINGLE] = call_single,
    [DOUBLE] = call_double,
    [COMPLEX_SINGLE] = call_complex_single,
    [COMPLEX_DOUBLE] = call_complex_double,
};

static const char *const row_names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                                        "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
static const size_t nvidia_row[] = {0, 1, 32, 2, 8, 8, 64, 32, 16, 128, 1, 1, 1, 1, 2, 2};
static const size_t cpu_row[] = {1, 16, 1, 1, 2, 2, 64, 2, 2, 128, 0, 0, 0, 0, 8, 2};

static const char file_name[] = "libclblast.so.1";

struct copy {
    function functions[ROUTINES][PRECISIONS], batched_gemm[PRECISIONS];
};

static struct copy shipped, best;

static void find_routines(void *library, enum precision precision, struct copy *copy)
{
    const int letter = toupper(precisions[precision].letter);
    for (enum routine routine = GEMM; routine < ROUTINES; routine++) {
        const bool unconjugated = precisions[precision].parts == 2 && (routine == DOT || routine == GER);
        copy->functions[routine][precision] =
            find_function(library, "CLBlast%c%s%s", letter, routine_names[routine], unconjugated ? "u" : "");
    }
    copy->batched_gemm[precision] = find_function(library, "CLBlast%cgemmStridedBatched", letter);
}

static enum outcome run_copy(const struct copy *copy, const struct call *call)
{
    const struct problem *p = &call->problem;
    const function routine =
        p->batch > 1 ? copy->batched_gemm[p->precision] : copy->functions[p->routine][p->precision];
    if (!routine)
        return UNSUPPORTED;
    return callers[p->precision](routine, call) == 0 && clFinish(device.queue) == CL_SUCCESS ? DONE : FAILED;
}

static bool open_shipped(void)
{
    void *library = dlopen(file_name, RTLD_NOW);
    if (!library)
        return false;
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
        if (callers[precision])
            find_routines(library, precision, &shipped);
    puts("Peer: CLBlast");
    return true;
}

/* An override cannot be undone, so it goes to a second copy of the library, in a namespace of its own. */
static void *open_second_copy(void)
{
#ifdef LM_ID_NEWLM
    return dlmopen(LM_ID_NEWLM, file_name, RTLD_NOW);
#else
    return NULL;
#endif
}

static bool open_best(void)
{
    typedef int override(cl_device_id, const char *, int, size_t, const char *const *, const size_t *);
    void *library = device.is_cpu || device.is_nvidia ? open_second_copy() : NULL;
    if (!library ||
        ((override *)find_function(library, "CLBlastOverrideParameters"))(
            device.id, "Xgemm", 32, COUNT(row_names), row_names, device.is_cpu ? cpu_row : nvidia_row) != 0)
        return false;
    find_routines(library, SINGLE, &best);
    puts("Peer: CLBlast with its best SGEMM row");
    return true;
}

static enum outcome run_shipped(const struct call *call)
{
    return run_copy(&shipped, call);
}

static enum outcome run_best(const struct call *call)
{
    return is_streaming(&call->problem) ? UNSUPPORTED : run_copy(&best, call);
}

const struct peer clblast_peer = {"clblast", &opencl_memory, false, open_shipped, run_shipped};
const struct peer clblast_best_peer = {"clblast-best", &opencl_memory, false, open_best, run_best};
