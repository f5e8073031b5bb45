/* The triangular solves satisfy each equation, however a triangle is scaled, conditioned or placed. */
#include "harness.h"

#include <complex.h>
#include <float.h>
#include <hone.h>
#include <math.h>

/* Orders span several blocks of every default. */
enum { TRSM_ORDER = 300, TRSV_ORDER = 1100, TRSM_COUNT = 37 };

enum trouble { BADLY_SCALED, ILL_CONDITIONED, TROUBLES };

/* The system T * X = B, where T is op(A) on the left side, and the transpose of op(A) on the right. */
struct system {
    bool is_complex, is_trsv;
    hone_layout layout;
    hone_side side;
    hone_triangle triangle;
    hone_transpose transa;
    hone_diagonal diagonal;
    size_t order, count, a_bytes, b_bytes;
    float *a, *b;
    uint64_t seed;
};

static double complex get(const struct system *system, const float *data, size_t index)
{
    return system->is_complex ? data[2 * index] + I * data[2 * index + 1] : data[index];
}

static void put(const struct system *system, float *data, size_t index, double complex value)
{
    data[index << system->is_complex] = (float)creal(value);
    if (system->is_complex)
        data[2 * index + 1] = (float)cimag(value);
}

static bool is_flipped(const struct system *system)
{
    return (system->transa != HONE_NO_TRANS) != (system->side == HONE_RIGHT);
}

static bool is_stored(const struct system *system, size_t i, size_t j)
{
    bool lower = (system->triangle == HONE_LOWER) != is_flipped(system);
    return i == j ? system->diagonal == HONE_NON_UNIT : (j < i) == lower;
}

static size_t a_index(const struct system *system, size_t i, size_t j)
{
    return is_flipped(system) != (system->layout == HONE_ROW_MAJOR) ? j + i * system->order
                                                                    : i + j * system->order;
}

static size_t b_index(const struct system *system, size_t i, size_t column)
{
    bool adjacent = (system->side == HONE_LEFT) == (system->layout == HONE_COLUMN_MAJOR);
    return adjacent ? i + column * system->order : column + i * system->count;
}

static double complex t_at(const struct system *system, size_t i, size_t j)
{
    double complex value = is_stored(system, i, j) ? get(system, system->a, a_index(system, i, j)) : i == j;
    return system->transa == HONE_CONJ_TRANS ? conj(value) : value;
}

/* Of a size from 1/2 to 1. */
static double complex ordinary(struct system *system)
{
    double turn = (double)draw(&system->seed, 0, 999) / 1000,
           size = (double)draw(&system->seed, 500, 1000) / 1000;
    return size * (system->is_complex ? cexp(2 * M_PI * I * turn) : turn < 0.5 ? 1 : -1);
}

/* From 1e-15 to 1e15, so that the square of an element may overflow or vanish. */
static double scale_of(uint64_t index)
{
    uint64_t seed = index * index;
    return pow(10, (double)draw(&seed, 0, 300) / 10 - 15);
}

static double unknown_scale(const struct system *system, enum trouble trouble, size_t j)
{
    return trouble != BADLY_SCALED ? 1 : scale_of(system->diagonal == HONE_UNIT ? j : j + system->order);
}

/* The ill-conditioned triangle has blocks of 13 whose inverses are huge, though the solution is not. */
static double t_scale(const struct system *system, enum trouble trouble, size_t i, size_t j)
{
    if (trouble == ILL_CONDITIONED)
        return i == j ? 1 : i / 13 == j / 13 ? 3 : 0;
    return scale_of(i) / unknown_scale(system, trouble, j) / (i == j ? 1 : sqrt((double)system->order));
}

static void fill(struct system *system, enum trouble trouble)
{
    size_t order = system->order;
    double complex *x = malloc(order * sizeof *x);
    EXPECT(x);
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < order; j++)
            put(system, system->a, a_index(system, i, j),
                is_stored(system, i, j) ? ordinary(system) * t_scale(system, trouble, i, j) : NAN);
    for (size_t column = 0; column < system->count; column++) {
        for (size_t j = 0; j < order; j++)
            x[j] = ordinary(system) * unknown_scale(system, trouble, j);
        for (size_t i = 0; i < order; i++) {
            double complex sum = 0;
            for (size_t j = 0; j < order; j++)
                sum += t_at(system, i, j) * x[j];
            put(system, system->b, b_index(system, i, column), sum);
        }
    }
    free(x);
}

static float *solve(const struct fixture *fixture, cl_command_queue queue, const struct system *s)
{
    const hone_precision *precision = hone_precision_named(s->is_complex ? "complex-single" : "single");
    const float one[] = {1, 0};
    size_t m = s->side == HONE_LEFT ? s->order : s->count, n = s->side == HONE_LEFT ? s->count : s->order;
    cl_mem a = new_buffer(fixture, CL_MEM_COPY_HOST_PTR, s->a_bytes, s->a),
           b = new_buffer(fixture, CL_MEM_COPY_HOST_PTR, s->b_bytes, s->b);
    cl_event done;
    if (s->is_trsv)
        EXPECT_OK(fixture->handle,
                  hone_trsv(fixture->handle, precision, s->layout, s->triangle, s->transa, s->diagonal,
                            s->order, a, 0, s->order, b, 0, 1, queue, 0, NULL, &done));
    else
        EXPECT_OK(fixture->handle, hone_trsm(fixture->handle, precision, s->layout, s->side, s->triangle,
                                             s->transa, s->diagonal, m, n, one, a, 0, s->order, b, 0,
                                             s->layout == HONE_ROW_MAJOR ? n : m, queue, 0, NULL, &done));
    float *x = malloc(s->b_bytes);
    EXPECT_CL(clEnqueueReadBuffer(queue, b, CL_TRUE, 0, s->b_bytes, x, 1, &done, NULL));
    clReleaseEvent(done);
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    return x;
}

static double magnitude(double complex value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}

/* Each equation holds to within a few roundings of its own terms. */
static void expect_small_residual(const struct system *s, const float *x)
{
    for (size_t column = 0; column < s->count; column++) {
        for (size_t i = 0; i < s->order; i++) {
            double complex residual = get(s, s->b, b_index(s, i, column));
            double terms = 0;
            for (size_t j = 0; j < s->order; j++) {
                double complex term = t_at(s, i, j) * get(s, x, b_index(s, j, column));
                residual -= term;
                terms += magnitude(term);
            }
            EXPECT_THAT(isfinite(terms) && magnitude(residual) <= 8 * FLT_EPSILON * terms,
                        "equation %zu is off by %g of its terms, with choices %d %d %d %d %d", i,
                        magnitude(residual) / terms, s->layout, s->side, s->triangle, s->transa, s->diagonal);
        }
    }
}

/* The second run is on a queue that may reorder, if there is such a thing. */
static void expect_stable(const struct fixture *fixture, struct system system, enum trouble trouble)
{
    cl_command_queue_properties offered = 0;
    EXPECT_CL(clGetDeviceInfo(fixture->device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL));
    cl_command_queue other_queue = new_queue(fixture, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    size_t bytes = sizeof(float) << system.is_complex;
    system.a = malloc(system.a_bytes = system.order * system.order * bytes);
    system.b = malloc(system.b_bytes = system.order * system.count * bytes);
    EXPECT(system.a && system.b);
    fill(&system, trouble);
    float *x = solve(fixture, fixture->queue, &system), *again = solve(fixture, other_queue, &system);
    expect_small_residual(&system, x);
    EXPECT(memcmp(x, again, system.b_bytes) == 0);
    clReleaseCommandQueue(other_queue);
    free(x);
    free(again);
    free(system.a);
    free(system.b);
}

static size_t count_modes(bool is_trsv)
{
    return is_trsv ? 16 : 32;
}

static struct system system_in(size_t mode, bool is_trsv, bool is_complex, size_t order)
{
    return (struct system){.is_complex = is_complex,
                           .is_trsv = is_trsv,
                           .layout = mode & 1 ? HONE_ROW_MAJOR : HONE_COLUMN_MAJOR,
                           .triangle = mode & 2 ? HONE_UPPER : HONE_LOWER,
                           .transa = mode & 4 ? HONE_CONJ_TRANS : HONE_NO_TRANS,
                           .diagonal = mode & 8 ? HONE_UNIT : HONE_NON_UNIT,
                           .side = mode & 16 ? HONE_RIGHT : HONE_LEFT,
                           .order = order,
                           .count = is_trsv ? 1 : TRSM_COUNT,
                           .seed = mode};
}

static void in_every_mode(bool is_trsv, bool is_complex)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    for (size_t mode = 0; mode < count_modes(is_trsv); mode++) {
        struct system system = system_in(mode, is_trsv, is_complex, is_trsv ? TRSV_ORDER : TRSM_ORDER);
        for (enum trouble trouble = 0; trouble < TROUBLES; trouble++)
            expect_stable(&fixture, system, trouble);
    }
    close_fixture(&fixture);
}

/* Every size of block is a power of two. */
static void around_blocks(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    uint64_t seed = 1;
    for (int is_trsv = 0; is_trsv < 2; is_trsv++) {
        for (size_t edge = 2; edge <= (is_trsv ? 1024 : 512); edge *= 2) {
            for (size_t order = edge - 1; order <= edge + 1; order++) {
                size_t mode = draw(&seed, 0, count_modes(is_trsv) - 1);
                expect_stable(&fixture, system_in(mode, is_trsv, false, order), BADLY_SCALED);
            }
        }
    }
    close_fixture(&fixture);
}

/* A triangle of ones and right-hand sides of ones, in one buffer, with columns so far apart that the last are
 * past element 2^31. Only the first unknown is not zero. */
static void far_apart(void)
{
    enum { ORDER = 600, BFLOAT16_ONE = 0x3f80 };
    static uint16_t ones[ORDER], solved[ORDER];
    const size_t ld = ((size_t)1 << 31) / (ORDER - 50), b = ORDER * ld, x = b + ld;
    const hone_precision *precision = hone_precision_named("bfloat16");
    const float alpha = 1;
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    cl_ulong largest = 0;
    EXPECT_CL(clGetDeviceInfo(fixture.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    if (sizeof(size_t) < 8 || largest < UINT64_C(5) << 30)
        skip();

    cl_mem all = new_buffer(&fixture, CL_MEM_READ_WRITE, x * sizeof *ones + sizeof ones, NULL);
    for (size_t i = 0; i < ORDER; i++)
        ones[i] = BFLOAT16_ONE;
    for (size_t at = 0; at <= x; at += ld)
        EXPECT_CL(clEnqueueWriteBuffer(fixture.queue, all, CL_TRUE, at * sizeof *ones, sizeof ones, ones, 0,
                                       NULL, NULL));
    EXPECT_OK(fixture.handle, hone_trsm(fixture.handle, precision, HONE_COLUMN_MAJOR, HONE_LEFT, HONE_LOWER,
                                        HONE_NO_TRANS, HONE_NON_UNIT, ORDER, 1, &alpha, all, 0, ld, all, b,
                                        ld, fixture.queue, 0, NULL, NULL));
    EXPECT_OK(fixture.handle,
              hone_trsv(fixture.handle, precision, HONE_COLUMN_MAJOR, HONE_LOWER, HONE_NO_TRANS,
                        HONE_NON_UNIT, ORDER, all, 0, ld, all, x, 1, fixture.queue, 0, NULL, NULL));
    for (size_t at = b; at <= x; at += ld) {
        EXPECT_CL(clEnqueueReadBuffer(fixture.queue, all, CL_TRUE, at * sizeof *solved, sizeof solved, solved,
                                      0, NULL, NULL));
        for (size_t i = 0; i < ORDER; i++)
            EXPECT_THAT(solved[i] == (i == 0 ? BFLOAT16_ONE : 0), "unknown %zu is %#x", i, solved[i]);
    }
    clReleaseMemObject(all);
    close_fixture(&fixture);
}

static void real_trsm(void)
{
    in_every_mode(false, false);
}

static void real_trsv(void)
{
    in_every_mode(true, false);
}

static void complex_trsm(void)
{
    in_every_mode(false, true);
}

static void complex_trsv(void)
{
    in_every_mode(true, true);
}

int main(void)
{
    check("trsm keeps small residuals and gives the same bits, in every mode", real_trsm);
    check("so does trsv", real_trsv);
    check("both are right on either side of every size of block", around_blocks);
    check_thoroughly("complex trsm keeps small residuals and gives the same bits, in every mode",
                     complex_trsm);
    check_thoroughly("so does complex trsv", complex_trsv);
    check_thoroughly("offsets and indices past 2^31 do not wrap around", far_apart);
    return finish();
}
