/* GEMM's results. With --small, only the cases that a simulator can finish. */
#include "product.h"

#include <hone.h>

static bool small;

static void vary(struct product *product, uint64_t *seed, size_t largest)
{
    static const double complex scalars[] = {1, -1, 2 + I, -3 - 2 * I, 1 + I};
    size_t *const sizes[] = {&product->m, &product->n, &product->k};
    for (size_t i = 0; i < COUNT(sizes); i++)
        *sizes[i] = draw(seed, 1, draw(seed, 0, 3) ? largest : 4);
    product->batch = draw(seed, 0, 2) ? 1 : draw(seed, 2, 4);
    product->alpha = scalars[draw(seed, 0, COUNT(scalars) - 1)];
    product->beta = draw(seed, 0, 2) ? scalars[draw(seed, 0, COUNT(scalars) - 1)] : 0;
    product->typed = draw(seed, 0, 1);
    product->scattered = true;
    product->seed = draw(seed, 0, 1 << 30);
}

/* Each pair of letters is a column-major mode, reached in both layouts. A mode costs a compilation, so
 * all nine are tried only when the tests are thorough. */
static void expect_random_products(enum precision precision, const char *usual_modes)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    uint64_t seed = precision + 1;
    int rounds = (small ? 4 : 24) * (is_thorough() && !small ? 4 : 1);
    for (const char *mode = is_thorough() ? "NN NT NC TN TT TC CN CT CC " : usual_modes; *mode; mode += 3) {
        for (int round = 0; round < rounds; round++) {
            struct product product = plain_product(precision, 0, 0, 0);
            int swapped = round % 2;
            vary(&product, &seed, small ? 14 : is_thorough() && round % 16 < 2 ? 300 : 90);
            product.layout = swapped ? HONE_ROW_MAJOR : HONE_COLUMN_MAJOR;
            product.transa = (hone_transpose)(HONE_NO_TRANS + strcspn("NTC", (char[]){mode[swapped], 0}));
            product.transb = (hone_transpose)(HONE_NO_TRANS + strcspn("NTC", (char[]){mode[!swapped], 0}));
            expect_product(&fixture, product);
        }
    }
    close_fixture(&fixture);
}

static void random_single(void)
{
    expect_random_products(SINGLE, "NN NT TN TT CC ");
}

static void random_double(void)
{
    expect_random_products(DOUBLE, "NT TN ");
}

static void random_complex_single(void)
{
    expect_random_products(COMPLEX_SINGLE, "NN CT NC ");
}

static void random_complex_double(void)
{
    expect_random_products(COMPLEX_DOUBLE, "TC ");
}

static void random_int8(void)
{
    expect_random_products(INT8, "TN ");
}

static void zeros(void)
{
    static const double complex scalars[] = {0, 1, -2, I};
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (enum precision precision = SINGLE; precision <= COMPLEX_SINGLE; precision += COMPLEX_SINGLE) {
        for (size_t at = 0; at < 16 * COUNT(scalars) * COUNT(scalars); at++) {
            struct product product = plain_product(precision, at & 1 ? 0 : 5, at & 2 ? 0 : 3, at & 4 ? 0 : 7);
            product.batch = at & 8 ? 0 : 1;
            product.alpha = scalars[at / 16 % COUNT(scalars)];
            product.beta = scalars[at / 16 / COUNT(scalars)];
            product.layout = at / 16 % 3 ? HONE_COLUMN_MAJOR : HONE_ROW_MAJOR;
            expect_product(&fixture, product);
        }
    }
    close_fixture(&fixture);
}

static void host_memory(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (enum precision precision = SINGLE; precision <= COMPLEX_SINGLE; precision += COMPLEX_SINGLE) {
        struct product product = plain_product(precision, small ? 16 : 64, small ? 16 : 64, small ? 16 : 64);
        product.host_memory = true;
        expect_product(&fixture, product);
    }
    close_fixture(&fixture);
}

static void contexts_in_turn(void)
{
    for (int round = 0; round < 3; round++) {
        struct fixture fixture = open_fixture(NULL, NULL);
        expect_product(&fixture, plain_product(SINGLE, 7, 3, 5));
        close_fixture(&fixture);
    }
}

static void awkward_cubes(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (size_t side = 1151; side <= 1152; side++)
        expect_product(&fixture, plain_product(SINGLE, side, side, side));
    for (size_t side = 255; side <= 257; side++)
        expect_product(&fixture, plain_product(COMPLEX_SINGLE, side, side, side));
    close_fixture(&fixture);
}

/* Skinny variants stop at 1, 16 and 32 rows or columns. */
static void either_side_of_skinny(void)
{
    static const size_t sides[] = {1, 2, 16, 17, 32, 33};
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (size_t at = 0; at < COUNT(sides) * (is_thorough() ? 8 : 4); at++) {
        const size_t side = sides[at % COUNT(sides)], turn = at / COUNT(sides);
        struct product product = plain_product(SINGLE, turn & 1 ? side : 601, turn & 1 ? 601 : side, 599);
        product.transa = turn & 2 ? HONE_TRANS : HONE_NO_TRANS;
        product.transb = (turn + 2) & 4 ? HONE_TRANS : HONE_NO_TRANS;
        product.scattered = true;
        product.seed = at;
        expect_product(&fixture, product);
    }
    close_fixture(&fixture);
}

/* The pages that are skipped over are never touched, so on a CPU they take no memory. Elements of two
 * bytes keep the buffers within what a driver allows. */
static void far_offsets(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    cl_ulong largest = 0;
    EXPECT_CL(clGetDeviceInfo(fixture.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    if (sizeof(size_t) < 8 || largest < UINT64_C(5) << 30)
        skip();
    struct product product = plain_product(BFLOAT16, 37, 21, 50);
    product.far = (size_t)1 << 31;
    expect_product(&fixture, product);
    product.far -= 100;
    expect_product(&fixture, product);
    close_fixture(&fixture);
}

static cl_device_id devices[2];

/* The sizes shrink, since PoCL 3.1 can abort if a kernel's grid grows while its launches overlap. */
static void use_own_device(int number)
{
    struct fixture fixture = open_fixture(devices[number], NULL);
    for (size_t round = 0; round < 10; round++)
        expect_product(&fixture, plain_product(SINGLE, 16 - round, 3, 5 + (size_t)number));
    close_fixture(&fixture);
}

static void thread_per_device(void)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    if (find_devices(devices, 2) < 2)
        devices[1] = devices[0];
    in_threads(2, use_own_device);
}

int main(int argc, char **argv)
{
    small = argc > 1 && strcmp(argv[1], "--small") == 0;
    check("random products in single match the reference", random_single);
    (small ? check : check_thoroughly)("random products in double match the reference", random_double);
    (small ? check : check_thoroughly)("random products in complex single match the reference",
                                       random_complex_single);
    (small ? check : check_thoroughly)("random products in complex double match the reference",
                                       random_complex_double);
    (small ? check : check_thoroughly)("random products in int8 match the reference", random_int8);
    check("zero sizes and scalars follow BLAS's rules, and NaN that is not read does no harm", zeros);
    check("the program's own memory may lie at any element", host_memory);
    check("a context can be released, and another made", contexts_in_turn);
    if (small)
        return finish();
    check_thoroughly("cubes of 1151 and 1152, and complex ones of 255 to 257, are right", awkward_cubes);
    check("so are products on either side of a skinny variant's limit", either_side_of_skinny);
    check("offsets at and across 2^31 do not wrap around", far_offsets);
    check_thoroughly("a thread and a context for each device share a cold cache", thread_per_device);
    return finish();
}
