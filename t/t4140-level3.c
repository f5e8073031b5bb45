/* What Netlib's testers and the specs' references leave unchecked in level 3: tables of offsets, and NaN in
 * the places that a routine must not read. The data are whole numbers, so results must be exact. */
#include "harness.h"

#include <complex.h>
#include <hone.h>
#include <math.h>

#define ON_QUEUE fixture.queue, 0, NULL, NULL

static cl_mem upload(const struct fixture *fixture, void *host, size_t bytes)
{
    return new_buffer(fixture, CL_MEM_COPY_HOST_PTR, bytes, host);
}

static void download(const struct fixture *fixture, cl_mem buffer, void *host, size_t bytes)
{
    EXPECT_CL(clEnqueueReadBuffer(fixture->queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
}

enum { M = 21, N = 10, K = 13, LD = 23, BATCH = 4, SLOT = LD * LD + 3, LENGTH = BATCH * SLOT };
enum { SLOT_2 = 2 * SLOT, SLOT_3 = 3 * SLOT };

static size_t place(hone_layout layout, size_t i, size_t j)
{
    return layout == HONE_ROW_MAJOR ? i * LD + j : j * LD + i;
}

static void batch_in(hone_layout layout)
{
    static float a[LENGTH], b[LENGTH], c[LENGTH], wanted[LENGTH];
    static const size_t a_offsets[BATCH] = {SLOT_2 + 1, 0, SLOT_2 + 1, SLOT + 2};
    static const size_t b_offsets[BATCH] = {3, SLOT_3, SLOT, SLOT_2 + 2};
    static const size_t c_offsets[BATCH] = {SLOT_3 + 2, SLOT + 1, 0, SLOT_2};
    static const float alphas[BATCH] = {2, -1, 3, 1}, betas[BATCH] = {-3, 0, 1, 2};
    uint64_t seed = 1;
    for (size_t i = 0; i < LENGTH; i++) {
        a[i] = (float)draw(&seed, 0, 8) - 4;
        b[i] = (float)draw(&seed, 0, 8) - 4;
        c[i] = wanted[i] = (float)draw(&seed, 0, 8) - 4;
    }
    for (size_t e = 0; e < (size_t)M * N * BATCH; e++) {
        const size_t i = e % M, j = e / M % N, t = e / M / N, at = c_offsets[t] + place(layout, i, j);
        wanted[at] = betas[t] * c[at];
        c[at] = betas[t] == 0 ? NAN : c[at];
        for (size_t l = 0; l < K; l++)
            wanted[at] +=
                alphas[t] * a[a_offsets[t] + place(layout, i, l)] * b[b_offsets[t] + place(layout, l, j)];
    }

    struct fixture fixture = open_fixture(NULL, UNCACHED);
    cl_mem buffers[] = {upload(&fixture, a, sizeof a), upload(&fixture, b, sizeof b),
                        upload(&fixture, c, sizeof c)};
    EXPECT_OK(fixture.handle, hone_sgemm_batched(fixture.handle, layout, HONE_NO_TRANS, HONE_NO_TRANS, M, N,
                                                 K, alphas, buffers[0], a_offsets, LD, buffers[1], b_offsets,
                                                 LD, betas, buffers[2], c_offsets, LD, BATCH, ON_QUEUE));
    download(&fixture, buffers[2], c, sizeof c);
    for (size_t i = 0; i < LENGTH; i++)
        EXPECT_THAT(c[i] == wanted[i], "element %zu is %g, not %g", i, c[i], wanted[i]);

    const size_t too_far[BATCH] = {0, 0, LENGTH - 1, 0};
    EXPECT(hone_sgemm_batched(fixture.handle, layout, HONE_NO_TRANS, HONE_NO_TRANS, M, N, K, alphas,
                              buffers[0], too_far, LD, buffers[1], b_offsets, LD, betas, buffers[2],
                              c_offsets, LD, BATCH, ON_QUEUE) != HONE_OK);
    EXPECT(hone_last_error(fixture.handle)->argument[0] == 'A');
    for (size_t i = 0; i < COUNT(buffers); i++)
        clReleaseMemObject(buffers[i]);
    close_fixture(&fixture);
}

static void batches(void)
{
    batch_in(HONE_COLUMN_MAJOR);
    batch_in(HONE_ROW_MAJOR);
}

/* The lower triangle of C = 2 * A * A^H + beta * C. Every number that may not be read is NaN. */
static void herk_with(const struct fixture *fixture, float beta)
{
    static float complex a[K][M];
    static cl_float2 c[M][M], old[M][M];
    uint64_t seed = 2;
    for (size_t e = 0; e < (size_t)M * K; e++)
        a[e / M][e % M] = (float)draw(&seed, 0, 4) - 2 + I * ((float)draw(&seed, 0, 4) - 2);
    for (size_t j = 0; j < M; j++)
        for (size_t i = 0; i < M; i++)
            old[j][i] =
                (cl_float2){{i >= j && beta != 0 ? (float)i : NAN, i > j && beta != 0 ? (float)j : NAN}};
    cl_mem A = upload(fixture, a, sizeof a), C = upload(fixture, old, sizeof old);
    EXPECT_OK(fixture->handle, hone_cherk(fixture->handle, HONE_COLUMN_MAJOR, HONE_LOWER, HONE_NO_TRANS, M, K,
                                          2, A, 0, M, beta, C, 0, M, fixture->queue, 0, NULL, NULL));
    download(fixture, C, c, sizeof c);
    for (size_t e = 0; e < (size_t)M * M; e++) {
        const size_t i = e % M, j = e / M;
        float complex wanted = beta * ((float)i + I * (i > j ? (float)j : 0));
        for (size_t l = 0; l < K; l++)
            wanted += 2 * a[l][i] * conjf(a[l][j]);
        const float re = c[j][i].s[0], im = c[j][i].s[1];
        EXPECT_THAT(i < j ? isnan(re) && isnan(im) : re == crealf(wanted) && im == cimagf(wanted),
                    "at (%zu, %zu)", i, j);
    }
    clReleaseMemObject(A);
    clReleaseMemObject(C);
}

static void hermitian_update(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    herk_with(&fixture, 0);
    herk_with(&fixture, -3);
    EXPECT_ERROR(fixture.handle,
                 hone_cherk(fixture.handle, HONE_COLUMN_MAJOR, HONE_LOWER, HONE_TRANS, 0, 0, 1, NULL, 0, 1, 1,
                            NULL, 0, 1, ON_QUEUE),
                 HONE_INVALID_ARGUMENT, "trans", "herk does not take");
    close_fixture(&fixture);
}

int main(void)
{
    check("gemm_batched follows its tables of offsets and scalars in both layouts", batches);
    check("herk ignores the imaginary diagonal and the other triangle, and with beta zero all of C",
          hermitian_update);
    return finish();
}
