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

static bool ran_for_cpus(const struct product *p)
{
    const bool may_split_k = p->m <= 128 && p->n <= 128 && p->k > 1024;
    return strstr(spy.launched, "GEMM for CPUs") && spy.launches <= (may_split_k ? 2 : 1);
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
                            (ran_for_cpus(&p) && (skinny || ran_vectors_of(cpus[i].used, p.precision))),
                        "CPU %zu, %s: %s", i, p.text, spy.launched);
        }
    }
}

/* The form `dmma` serves only through rows. */
static void rows_left_out(void)
{
    static const char *const options[][7] = {{"bundles", "", "cache", "", "rows", "all"},
                                             {"bundles", "", "cache", "", "rows", "defaults"}};
    for (size_t i = 0; i < COUNT(options); i++) {
        struct fixture fixture = open_spy(&H100, options[i]);
        hone_choice choice = {.sizes = {4096, 4096, 4096, 1}};
        EXPECT_OK(fixture.handle, hone_choose(fixture.handle, hone_xgemm_table("single"), 0, &choice));
        EXPECT_THAT((strstr(choice.parameters, "FORM=dmma") != NULL) == (i == 0), "%s", choice.parameters);
        close_spy(&fixture);
    }
}

static void thin_products(void)
{
    enum { NN, NT, TN, TT };
    static const struct {
        cl_uint vector_bytes, local_kib;
        int modes;
        int64_t m, n, k;
        const char *some, *more; /* of the parameters */
    } cases[] = {
        {32, 512, NT, 8, 2048, 1024, "PACKX=0", "SWAP=1"},
        {32, 512, NT, 17, 2048, 64, "PACKX=1", "SWAP=1"},
        {32, 512, NT, 50, 2048, 1024, "PACKX=1", "SWAP=1"},
        {32, 512, NT, 50, 2048, 64, "PACKX=1", "SWAP=0"},
        {32, 512, NT, 64, 2048, 4096, "PACKX=1", "SWAP=0"},
        {32, 512, NN, 3, 2048, 1024, "FORM=dots", "SWAP=1,VW=8"},
        {32, 512, TN, 2048, 24, 1024, "MC=32", "SWAP=1,VW=8"},
        {64, 1024, TN, 2048, 2, 1024, "FORM=dots", "SWAP=0,VW=16"},
        {64, 1024, TT, 2048, 9, 1024, "FORM=dots", "SWAP=0,VW=16"},
        {64, 1024, TT, 2048, 9, 16384, "FORM=packed", "SWAP=1,VW=16"}, /* B's copy would not fit */
        {64, 1024, NN, 2048, 6, 1024, "PACKX=0", "SWAP=0,VW=16"},
        {64, 1024, NN, 48, 2048, 1024, "PACKY=0", "SWAP=0,VW=16"},
        {64, 256, NN, 48, 2048, 1024, "PACKY=0", "SWAP=0,VW=16"},
        {64, 1024, TN, 2048, 14, 1024, "FORM=dots", "NR=4"},
        {64, 1024, NN, 8, 8, 200000, "SPLITK=1", "VW=16"},
        {32, 512, NT, 64, 64, 65536, "SPLITK=1", "VW=8"},
        {64, 1024, TN, 100, 3, 40000, "FORM=dots", "SWAP=0"},
        {64, 1024, NN, 100, 1, 100000, "FORM=vector", "SWAP=0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        spy.vector_bytes = cases[i].vector_bytes;
        spy.local_bytes = cases[i].local_kib * KIB;
        struct fixture fixture = open_spy(&SOME_CPU, UNCACHED);
        hone_choice choice = {.sizes = {cases[i].m, cases[i].n, cases[i].k, 1}};
        EXPECT_OK(fixture.handle,
                  hone_choose(fixture.handle, hone_xgemm_table("single"), cases[i].modes, &choice));
        EXPECT_THAT(strstr(choice.parameters, cases[i].some) && strstr(choice.parameters, cases[i].more),
                    "case %zu: %s", i, choice.parameters);
        close_spy(&fixture);
    }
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
    check("a CPU's default for a thin product suits the way that its large operand lies", thin_products);
    check_thoroughly("scratch memory is within the operands' size or 64 MiB, and a call can do without",
                     scratch_rule);
    return finish();
}
