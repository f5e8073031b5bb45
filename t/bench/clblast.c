/* CLBlast as shipped, and again with the fastest SGEMM row that it ships for any device of the kind. */
#include "routine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const char *const row_names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                                        "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
static const size_t nvidia_row[] = {0, 1, 32, 2, 8, 8, 64, 32, 16, 128, 1, 1, 1, 1, 2, 2};
static const size_t cpu_row[] = {1, 16, 1, 1, 2, 2, 64, 2, 2, 128, 0, 0, 0, 0, 8, 2};

static const char file_name[] = "libclblast.so.1";

static void *shipped, *best;

/* Its scalars go by value. A real one, in a complex precision, has a type of its own. */
#define DEFINE_CALLER(name, First, Second)                                                                   \
    static int name(function routine, struct words words)                                                    \
    {                                                                                                        \
        First first = {0};                                                                                   \
        Second second = {0};                                                                                 \
        if (words.scalar_count > 0)                                                                          \
            memcpy(&first, words.scalars[0], sizeof first);                                                  \
        if (words.scalar_count > 1)                                                                          \
            memcpy(&second, words.scalars[1], sizeof second);                                                \
        return ((int (*)(First, Second, EACH_WORD(WORD_TYPE)))routine)(first, second,                        \
                                                                       EACH_WORD(WORD_VALUE));               \
    }
DEFINE_CALLER(with_floats, cl_float, cl_float)
DEFINE_CALLER(with_doubles, cl_double, cl_double)
DEFINE_CALLER(with_float_pairs, cl_float2, cl_float2)
DEFINE_CALLER(with_double_pairs, cl_double2, cl_double2)
DEFINE_CALLER(with_float_pair_and_float, cl_float2, cl_float)
DEFINE_CALLER(with_double_pair_and_double, cl_double2, cl_double)

enum { NOT_IMPLEMENTED = -1024 };

static enum outcome run_in(void *library, const struct call *call, int times)
{
    static int (*const callers[2][3])(function, struct words) = {
        {with_float_pairs, with_float_pair_and_float, with_floats},
        {with_double_pairs, with_double_pair_and_double, with_doubles}};
    const struct precision_facts *precision = &precisions[call->problem.precision];
    const function routine = find_routine(library, &call->problem, CLBLAST_C);
    struct words words = {0};
    if (!routine)
        return UNSUPPORTED;
    add_arguments(&words, call, CLBLAST_C, 0);
    add_word(&words, (intptr_t)&device.queue); /* the zero after it asks for no event */
    const int reals = precision->parts == 1 || words.is_real[0] ? 2 : words.is_real[1];
    int status = 0;
    while (times-- > 0 && status == 0)
        status = callers[precision->scalar->bytes == sizeof(double)][reals](routine, words);
    if (status == NOT_IMPLEMENTED)
        return UNSUPPORTED;
    return status == 0 && clFinish(device.queue) == CL_SUCCESS ? DONE : FAILED;
}

static bool open_shipped(void)
{
    if (!(shipped = dlopen(file_name, RTLD_NOW)))
        return false;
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
    best = library;
    puts("Peer: CLBlast with its best SGEMM row");
    return true;
}

static enum outcome run_shipped(const struct call *call, int times)
{
    return run_in(shipped, call, times);
}

static enum outcome run_best(const struct call *call, int times)
{
    return is_streaming(&call->problem) || call->problem.precision != SINGLE ? UNSUPPORTED
                                                                             : run_in(best, call, times);
}

const struct peer clblast_peer = {"clblast", &opencl_memory, false, 0, open_shipped, run_shipped};
const struct peer clblast_best_peer = {"clblast-best", &opencl_memory, false, 0, open_best, run_best};
