/* Convolutions and their patches against references on the host. Each function that takes a round makes
 * random calls, and checks them. */
#ifndef ROUTINES_CONVOLUTION_H
#define ROUTINES_CONVOLUTION_H

#include "array.h"

/* Each pair is a height and a width. */
struct window {
    hone_kernel_mode mode;
    size_t channels, image[2], kernel[2], pad[2], stride[2], dilation[2], output[2];
    size_t pixels, positions, depth;
};

struct window completed(struct window w);
void expect_convolution(struct window w, size_t count, size_t batch);

void patches(int round);
void convolution(int round);

#endif
