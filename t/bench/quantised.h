/* The benchmark of quantised products. See docs/performance.md. */
#ifndef QUANTISED_H
#define QUANTISED_H

#include "bench.h"

/* Calls go through this many copies of the weights in turn, so that no cache holds them. */
enum { COPIES = 8 };

struct block_format {
    const char *name;
    hone_block_format code;
    int ggml_type;
    size_t elements, bytes;
    size_t scale_at, scale_bytes; /* where its halves are, or its one byte of exponent */
    double (*decode)(const unsigned char *block, size_t i);
};

struct weights {
    const struct block_format *format;
    size_t row_bytes, bytes;
    unsigned char *blocks;
};

/* A product that ggml's CPU backend is ready to run. */
struct ggml_product;

bool open_ggml(void);
/* NULL if ggml cannot repack weights of this format for this CPU. */
struct ggml_product *prepare_ggml(const struct problem *problem, const struct weights *weights,
                                  const float *activations, bool repacked);
void run_ggml(struct ggml_product *product, int times);
float ggml_output(const struct ggml_product *product, size_t index);
void release_ggml(struct ggml_product *product);

#endif
