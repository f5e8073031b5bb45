/* Routines on banded, symmetric, triangular and packed matrices, and convolutions, against references on the
 * host. The data are whole numbers, so results must be exact. Whatever a routine must not touch holds NaN,
 * and must keep it. With --small, only what a simulator can finish. */
#include "routines/convolution.h"
#include "routines/level2.h"

#include <math.h>
#include <stdio.h>

/* Each kind costs several compilations. Netlib's testers have those of BLAS too, so a quick run leaves them
 * out. */
static void random_calls(void)
{
    static void (*const kinds[])(int) = {
        batch_of_products,  patches, convolution, general_product, symmetric_product,
        triangular_product, solve,   update};
    fixture = open_fixture(NULL, UNCACHED);
    for (size_t i = 0; i < (small || is_thorough() ? COUNT(kinds) : 3); i++) {
        seed = 100 * i + current + 1;
        for (int round = 0; round < (small || i < 3 ? 12 : 36); round++)
            kinds[i](round);
    }
    close_fixture(&fixture);
}

/* The patches take 300 MB: first of many images, and then of one. */
static void large_convolutions(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    struct window w = {HONE_CONVOLUTION, 1, {299, 301}, {11, 11}, {5, 5}, {1, 1}, .dilation = {1, 1}};
    expect_convolution(completed(w), 1, 7);
    w.image[0] = 2100;
    expect_convolution(completed(w), 1, 1);
    close_fixture(&fixture);
}

/* An infinity in x reaches only the rows whose band meets it. */
static void infinite_element(void)
{
    enum { N = 200, K = 40, AT = 90 };
    fixture = open_fixture(NULL, UNCACHED);
    struct band A = {BANDED, HONE_COLUMN_MAJOR, HONE_LOWER, N, N, .kl = K, .is_symmetric = true};
    fill_band(&A, FLOAT32);
    struct array x = filled(new_array(FLOAT32, N), N, 3), y = new_array(FLOAT32, N);
    put(&x, AT, INFINITY);
    EXPECT_OK(fixture.handle,
              call_product(&A, HONE_NO_TRANS, encode(current, 1), &x, encode(current, 0), &y));
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y.buffer, CL_TRUE, 0, y.bytes, y.image, 0, NULL, NULL));
    for (size_t i = 0; i < N; i++)
        EXPECT(!isfinite(creal(get(&y, i))) == (i >= AT - K && i <= AT + K));
    expect_and_free(&y, "y");
    expect_and_free(&x, "x");
    expect_and_free(&A.array, "A");
    close_fixture(&fixture);
}

/* Many tiles add to each element. */
static void same_bits(void)
{
    enum { N = 1500 };
    static float A[N * N], first[N], again[N];
    for (size_t i = 0; i < COUNT(A); i++)
        A[i] = (float)draw(&seed, 0, 1 << 24) * 0x1p-23F - 1;
    fixture = open_fixture(NULL, UNCACHED);
    cl_mem matrix = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof A, A),
           y = new_buffer(&fixture, 0, sizeof first, NULL);
    for (int run = 0; run < 10; run++) {
        EXPECT_OK(fixture.handle, hone_ssymv(fixture.handle, HONE_COLUMN_MAJOR, HONE_LOWER, N, 1, matrix, 0,
                                             N, matrix, 0, 1, 0, y, 0, 1, QUEUE));
        EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y, CL_TRUE, 0, sizeof first, run ? again : first, 0,
                                      NULL, NULL));
        for (size_t i = 0; run > 0 && i < N; i++)
            EXPECT(first[i] == again[i]);
    }
    EXPECT(first[0] > 0.25 * N); /* the sum of the first column's squares */
    clReleaseMemObject(matrix);
    clReleaseMemObject(y);
    close_fixture(&fixture);
}

static void refusals(void)
{
    fixture = open_fixture(NULL, UNCACHED);
    hone_handle *handle = fixture.handle;
    cl_mem nine = new_buffer(&fixture, 0, 9 * sizeof(float), NULL),
           room = new_buffer(&fixture, 0, 4096, NULL);
    EXPECT_ERROR(handle, hone_sspr(handle, HONE_ROW_MAJOR, HONE_UPPER, 4, 1, room, 0, 1, nine, 0, QUEUE),
                 HONE_BUFFER_TOO_SMALL, "AP", "needs 40");
    EXPECT_ERROR(handle,
                 hone_stbmv(handle, HONE_COLUMN_MAJOR, HONE_UPPER, HONE_TRANS, HONE_UNIT, 4, 2, room, 0, 2,
                            nine, 0, 1, QUEUE),
                 HONE_INVALID_ARGUMENT, "lda", "at least 3");
    EXPECT_ERROR(handle,
                 hone_sgemv_strided_batched(handle, HONE_COLUMN_MAJOR, HONE_NO_TRANS, 2, 2, 1, room, 0, 2, 4,
                                            room, 0, 1, 2, 0, nine, 0, 1, 1, 2, QUEUE),
                 HONE_INVALID_ARGUMENT, "y_stride", "overlap");
    EXPECT_ERROR(
        handle,
        hone_sim2col(handle, HONE_CONVOLUTION, 1, 3, 3, 2, 2, 0, 0, 1, 1, 1, 1, room, 0, nine, 0, QUEUE),
        HONE_BUFFER_TOO_SMALL, "col", "needs 64");
    EXPECT_ERROR(
        handle,
        hone_sim2col(handle, HONE_CONVOLUTION, 1, 3, 3, 2, 2, 0, 0, 1, 0, 1, 1, nine, 0, room, 0, QUEUE),
        HONE_INVALID_ARGUMENT, "stride_w", "at least 1");
    EXPECT_ERROR(handle,
                 hone_sconvgemm(handle, HONE_CONVOLUTION, 1, 3, 3, 2, 2, 0, 0, 1, 1, 1, 1, 1, 2, nine, 0,
                                room, 0, room, 100, QUEUE),
                 HONE_BUFFER_TOO_SMALL, "image", "needs 72");
    clReleaseMemObject(nine);
    clReleaseMemObject(room);
    close_fixture(&fixture);
}

int main(int argc, char **argv)
{
    small = argc > 1 && strcmp(argv[1], "--small") == 0;
    for (current = SINGLE; current < PRECISIONS; current++) {
        char sentence[80];
        snprintf(sentence, sizeof sentence, "random calls in %s match the references",
                 precisions[current].name);
        (current == SINGLE ? check : check_thoroughly)(sentence, random_calls);
    }
    current = SINGLE;
    check("bad arguments are refused under the names that the routines give them", refusals);
    check_thoroughly("a symmetric product of reals has the same bits on every run", same_bits);
    check_thoroughly("an infinity reaches only the rows whose band meets it", infinite_element);
    if (!small)
        check_thoroughly("convolutions whose patches overflow the scratch space lose none",
                         large_convolutions);
    return finish();
}
