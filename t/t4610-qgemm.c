/* qgemm takes GGUF's bytes as they are, at any place in a buffer. */
#include "harness.h"

#include <hone.h>

enum { BLOCK = 32, BLOCK_BYTES = 18, MOST_M = 150, MOST_N = 40, MOST_K = 320, MOST_GAP = 5 };

static struct {
    unsigned char a[MOST_GAP + MOST_M * (MOST_K / BLOCK * BLOCK_BYTES + MOST_GAP)];
    float b[MOST_K * MOST_N], c[MOST_M * MOST_N], seen[MOST_M * MOST_N];
} host;

/* Scales of 0.5, -1 and 2 keep every sum exact. These are their high bytes as halves. */
static const unsigned char SCALE_BYTES[] = {0x38, 0xbc, 0x40};

static double weight(const unsigned char *row, size_t l)
{
    const unsigned char *block = row + l / BLOCK * BLOCK_BYTES;
    const int byte = block[2 + l % 16], code = l % BLOCK < 16 ? byte % 16 : byte / 16;
    return (block[1] == SCALE_BYTES[0] ? 0.5 : block[1] == SCALE_BYTES[1] ? -1 : 2) * (code - 8);
}

static void fill(uint64_t *seed, size_t m, size_t k, size_t offset, size_t lda)
{
    for (size_t i = 0; i < sizeof host.a; i++)
        host.a[i] = (unsigned char)draw(seed, 0, 255);
    for (size_t i = 0; i < m * k / BLOCK; i++) {
        unsigned char *block = host.a + offset + i % m * lda + i / m * BLOCK_BYTES;
        block[0] = 0;
        block[1] = SCALE_BYTES[draw(seed, 0, 2)];
    }
    for (size_t i = 0; i < COUNT(host.b); i++)
        host.b[i] = (float)draw(seed, 0, 8) - 4;
    for (size_t i = 0; i < COUNT(host.c); i++)
        host.c[i] = (float)draw(seed, 0, 8);
}

static void check_product(struct fixture *f, uint64_t *seed, size_t n)
{
    const size_t m = draw(seed, 1, MOST_M), k = BLOCK * draw(seed, 1, MOST_K / BLOCK);
    const size_t offset = draw(seed, 0, MOST_GAP), row_bytes = k / BLOCK * BLOCK_BYTES;
    const size_t lda = row_bytes + draw(seed, 0, MOST_GAP);
    fill(seed, m, k, offset, lda);
    cl_mem a = new_buffer(f, CL_MEM_COPY_HOST_PTR, offset + (m - 1) * lda + row_bytes, host.a);
    cl_mem b = new_buffer(f, CL_MEM_COPY_HOST_PTR, sizeof host.b, host.b);
    cl_mem c = new_buffer(f, CL_MEM_COPY_HOST_PTR, sizeof host.c, host.c);
    EXPECT_OK(f->handle, hone_sqgemm(f->handle, HONE_Q4_0, m, n, k, 2, a, offset, lda, b, 0, k, -1, c, 0, m,
                                     f->queue, 0, NULL, NULL));
    EXPECT_CL(clEnqueueReadBuffer(f->queue, c, CL_TRUE, 0, sizeof host.seen, host.seen, 0, NULL, NULL));
    for (size_t i = 0; i < COUNT(host.c); i++) {
        double sum = 0;
        for (size_t l = 0; l < k && i < m * n; l++)
            sum += weight(host.a + offset + i % m * lda, l) * host.b[i / m * k + l];
        EXPECT_THAT(host.seen[i] == (i < m * n ? 2 * sum - host.c[i] : host.c[i]),
                    "element %zu of %zu x %zu x %zu", i, m, n, k);
    }
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    clReleaseMemObject(c);
}

static void random_products(void)
{
    struct fixture f = open_fixture(NULL, UNCACHED);
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++)
        check_product(&f, &seed, round % 2 ? 1 : draw(&seed, is_thorough() ? 2 : 24, MOST_N));
    close_fixture(&f);
}

static void bad_arguments(void)
{
    struct fixture f = open_fixture(NULL, UNCACHED);
    cl_mem a = new_buffer(&f, 0, 2 * (size_t)144, NULL), b = new_buffer(&f, 0, 4096, NULL);
    cl_mem c = new_buffer(&f, 0, 4096, NULL);
#define QGEMM(format, m, k, lda)                                                                             \
    hone_sqgemm(f.handle, format, m, 1, k, 1, a, 0, lda, b, 0, k, 0, c, 0, m, f.queue, 0, NULL, NULL)
    EXPECT(QGEMM(HONE_Q4_K, 2, 224, 144) == HONE_INVALID_ARGUMENT);
    EXPECT(strstr(hone_last_error(f.handle)->message, "256"));
    EXPECT_ERROR(f.handle, QGEMM(HONE_Q6_K, 1, 256, 144), HONE_INVALID_ARGUMENT, "lda", "210");
    EXPECT(QGEMM(HONE_Q4_K, 3, 256, 144) != HONE_OK);
    EXPECT(strcmp(hone_last_error(f.handle)->argument, "A") == 0);
    EXPECT_ERROR(f.handle, QGEMM(HONE_MXFP4 + 1, 1, 32, 144), HONE_INVALID_ARGUMENT, "format", "");
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    clReleaseMemObject(c);
    close_fixture(&f);
}

int main(void)
{
    check("random products in q4_0 are exact, wherever the blocks lie", random_products);
    check("a part of a block, a short row or buffer, and an unknown format are refused", bad_arguments);
    return finish();
}
