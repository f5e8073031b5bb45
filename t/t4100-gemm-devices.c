/* What GEMM's shipped rows and defaults ask of devices that are not here, as the spy poses them. */
#include "spy.h"

#include <hone.h>
#include <stdio.h>

#define KIB 1024UL
enum { SCRATCH_ALLOWANCE = 64 << 20 };

static const char *const NAMES[] = {"single",   "double", "complex-single", "complex-double", "half",
                                    "bfloat16", "int8"};

static const struct null_device SOME_CPU = {"Some CPU", "Some vendor", CL_DEVICE_TYPE_CPU, 0};
static const struct null_device H100 = {"NVIDIA H100 80GB HBM3", "NVIDIA Corporation", CL_DEVICE_TYPE_GPU,
                                        90};
static const struct null_device OTHER_GPU = {"Some GPU", "Some vendor", CL_DEVICE_TYPE_GPU, 0};

struct product {
    const hone_precision *precision;
    hone_transpose transa, transb;
    size_t m, n, k, batch;
    char text[128];
};

static size_t operand_bytes(const struct product *p)
{
    return p->batch *
           ((p->m + p->n) * p->k * p->precision->input_bytes + p->m * p->n * p->precision->output_bytes);
}

/* Sizes spread over the powers of two, half of them unaligned, that fit the spy's buffers of 1 GiB. */
static struct product draw_product(uint64_t *seed)
{
    struct product p = {.precision = hone_precision_named(NAMES[draw(seed, 0, COUNT(NAMES) - 1)])};
    p.transa = (hone_transpose)draw(seed, HONE_NO_TRANS, HONE_CONJ_TRANS);
    p.transb = (hone_transpose)draw(seed, HONE_NO_TRANS, HONE_CONJ_TRANS);
    do {
        size_t *const sizes[] = {&p.m, &p.n, &p.k};
        for (size_t i = 0; i < COUNT(sizes); i++) {
            *sizes[i] = (size_t)1 << draw(seed, 0, 17);
            *sizes[i] += draw(seed, 0, 1);
        }
        p.batch = draw(seed, 0, 3) ? 1 : draw(seed, 2, 500);
    } while (operand_bytes(&p) > 1 << 30);
    snprintf(p.text, sizeof p.text, "%s %zux%zux%zux%zu %c%c", p.precision->name, p.m, p.n, p.k, p.batch,
             "NTC"[p.transa - HONE_NO_TRANS], "NTC"[p.transb - HONE_NO_TRANS]);
    return p;
}

/* On a handle of its own, so that the spy's accounts are this call's. */
static void multiply(const struct null_device *posed, const struct product *p)
{
    static const char nonzero[16] = {1};
    struct fixture fixture = open_spy(posed, UNCACHED);
    cl_mem x = (cl_mem)fixture.context;
    const size_t lda = p->transa == HONE_NO_TRANS ? p->m : p->k,
                 ldb = p->transb == HONE_NO_TRANS ? p->k : p->n;
    hone_status status =
        hone_gemm_strided_batched(fixture.handle, p->precision, HONE_COLUMN_MAJOR, p->transa, p->transb, p->m,
                                  p->n, p->k, nonzero, x, 0, lda, p->m * p->k, x, 0, ldb, p->k * p->n,
                                  nonzero, x, 0, p->m, p->m * p->n, p->batch, fixture.queue, 0, NULL, NULL);
    EXPECT_THAT(status == HONE_OK, "%s: %s", p->text, hone_last_error(fixture.handle)->message);
    close_spy(&fixture);
}

static bool ran_for_cpus(void)
{
    return strstr(spy.launched, "GEMM for CPUs") && spy.launches == 1;
}

static bool ran_vectors_of(cl_uint bytes, const hone_precision *precision)
{
    char type[32];
    snprintf(type, sizeof type, " number%u;", bytes / (strstr(precision->name, "double") ? 8 : 4));
    return strstr(spy.launched, type);
}

static void cpu_variants(void)
{
    static const struct {
        cl_uint vector_bytes, used;
        cl_ulong local_bytes;
    } cpus[] = {{16, 16, 256 * KIB}, {16, 16, 4096 * KIB}, {32, 32, 32 * KIB},  {32, 32, 256 * KIB},
                {32, 32, 512 * KIB}, {64, 32, 32 * KIB},   {64, 64, 256 * KIB}, {64, 64, 1024 * KIB}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(cpus); i++) {
        spy.vector_bytes = cpus[i].vector_bytes;
        spy.local_bytes = cpus[i].local_bytes;
        for (int round = 0; round < 100; round++) {
            const struct product p = draw_product(&seed);
            const bool skinny = p.m <= 128 || p.n <= 32;
            multiply(&SOME_CPU, &p);
            EXPECT_THAT(p.m == 1 || p.n == 1 ||
                            (ran_for_cpus() && (skinny || ran_vectors_of(cpus[i].used, p.precision))),
                        "CPU %zu, %s: %s", i, p.text, spy.launched);
        }
    }
}

/* At this problem, the row for its architecture has wider vectors than the default. */
static void rows_left_out(void)
{
    static const char *const options[][7] = {{"bundles", "", "cache", "", "rows", "all"},
                                             {"bundles", "", "cache", "", "rows", "defaults"}};
    for (size_t i = 0; i < COUNT(options); i++) {
        spy.vector_bytes = 64;
        spy.local_bytes = 1024 * KIB;
        struct fixture fixture = open_spy(&SOME_CPU, options[i]);
        cl_mem x = (cl_mem)fixture.context;
        EXPECT(hone_sgemm(fixture.handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, HONE_NO_TRANS, 2048, 8, 2048, 1,
                          x, 0, 2048, x, 0, 2048, 0, x, 0, 2048, fixture.queue, 0, NULL, NULL) == HONE_OK);
        EXPECT_THAT(ran_vectors_of(i == 0 ? 64 : 32, hone_precision_named("single")), "%s", spy.launched);
        close_spy(&fixture);
    }
}

static void few_rows(void)
{
    static const struct {
        int64_t m, k;
        const char *parameters;
    } cases[] = {{8, 1024, "PACKX=0"},
                 {17, 64, "SWAP=1"},
                 {50, 1024, "SWAP=1"},
                 {50, 64, "SWAP=0"},
                 {64, 4096, "SWAP=0"}};
    static const char *const options[] = {"bundles", "", "cache", "", "rows", "defaults", NULL};
    enum { B_TRANSPOSED = 1 };
    spy.vector_bytes = 32;
    spy.local_bytes = 512 * KIB;
    struct fixture fixture = open_spy(&SOME_CPU, options);
    for (size_t i = 0; i < COUNT(cases); i++) {
        hone_choice choice = {.sizes = {cases[i].m, 2048, cases[i].k, 1}};
        EXPECT_OK(fixture.handle,
                  hone_choose(fixture.handle, hone_xgemm_table("single"), B_TRANSPOSED, &choice));
        EXPECT_THAT(strstr(choice.parameters, cases[i].parameters), "case %zu: %s", i, choice.parameters);
    }
    close_spy(&fixture);
}

static void scratch_rule(void)
{
    const struct null_device *const devices[] = {&H100, &SOME_GPU, &OTHER_GPU, &SOME_CPU};
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT(devices); i++) {
        int scratch_users = 0;
        spy.vector_bytes = devices[i] == &SOME_CPU ? 32 : 0;
        spy.local_bytes = devices[i] == &SOME_CPU ? 512 * KIB : 0;
        for (int round = 0; round < 600; round++) {
            const struct product p = draw_product(&seed);
            spy.full = false;
            multiply(devices[i], &p);
            EXPECT_THAT(spy.buffer_bytes <= SCRATCH_ALLOWANCE || spy.buffer_bytes <= operand_bytes(&p),
                        "%s on %s took %zu bytes", p.text, devices[i]->name, spy.buffer_bytes);
            if (spy.buffers == 0)
                continue;
            scratch_users++;
            spy.full = true;
            multiply(devices[i], &p);
            EXPECT_THAT(spy.launches == 1, "%s on %s", p.text, devices[i]->name);
        }
        EXPECT(scratch_users > 0);
    }
}

int main(void)
{
    check("NEON, AVX2 and AVX-512 get the packed form, with the widest vectors that they have room for",
          cpu_variants);
    check("a handle can leave out the shipped rows", rows_left_out);
    check("a CPU runs its vectors along a few dozen rows, if B is transposed and the terms are many",
          few_rows);
    check_thoroughly("scratch memory is within the operands' size or 64 MiB, and a call can do without",
                     scratch_rule);
    return finish();
}
