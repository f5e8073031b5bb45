#include "convolution.h"

#define GEOMETRY(w)                                                                                          \
    HANDLE, (w).mode, (w).channels, (w).image[0], (w).image[1], (w).kernel[0], (w).kernel[1], (w).pad[0],    \
        (w).pad[1], (w).stride[0], (w).stride[1], (w).dilation[0], (w).dilation[1]

struct window completed(struct window w)
{
    for (int axis = 0; axis < 2; axis++) {
        const size_t padded = w.image[axis] + 2 * w.pad[axis],
                     span = w.dilation[axis] * (w.kernel[axis] - 1) + 1;
        w.output[axis] = padded < span ? 1 : (padded - span) / w.stride[axis] + 1;
    }
    w.pixels = w.channels * w.image[0] * w.image[1];
    w.positions = w.output[0] * w.output[1];
    w.depth = w.channels * w.kernel[0] * w.kernel[1];
    return w;
}

/* The first round's window is a single tap, and the second's output is in whole aligned tiles. */
static struct window random_window(int round)
{
    struct window w = {HONE_CROSS_CORRELATION + round % 2, .channels = draw(&seed, 1, 4)};
    for (int axis = 0; axis < 2; axis++) {
        w.image[axis] = round == 1 && !small ? 24 : draw(&seed, 1, small ? 7 : 40);
        w.kernel[axis] = round == 0 ? 1 : round == 1 ? 3 : draw(&seed, 1, 4);
        w.pad[axis] = round < 2 ? (size_t)round : draw(&seed, 0, 3);
        w.stride[axis] = draw(&seed, 1, round < 2 ? 1 : 3);
        w.dilation[axis] = draw(&seed, 1, round < 2 ? 1 : 3);
    }
    return completed(w);
}

/* The pixel that a tap is over, or SIZE_MAX in the padding. */
static size_t pixel_under(const struct window *w, size_t position, size_t tap)
{
    const size_t taps = w->kernel[0] * w->kernel[1];
    const size_t own = w->mode == HONE_CONVOLUTION ? taps - 1 - tap % taps : tap % taps;
    const size_t y = position / w->output[1] * w->stride[0] + own / w->kernel[1] * w->dilation[0] - w->pad[0];
    const size_t x = position % w->output[1] * w->stride[1] + own % w->kernel[1] * w->dilation[1] - w->pad[1];
    return y < w->image[0] && x < w->image[1] ? (tap / taps * w->image[0] + y) * w->image[1] + x : SIZE_MAX;
}

void patches(int round)
{
    const struct window w = random_window(round);
    const size_t count = w.positions * w.depth;
    struct array image = filled(new_array(precisions[current].input, w.pixels), w.pixels, 9);
    struct array col = new_array(image.word, count),
                 sums = filled(new_array(image.word, w.pixels), w.pixels, 9);
    EXPECT_OK(fixture.handle, hone_im2col(GEOMETRY(w), ARRAY(image), ARRAY(col), QUEUE));
    if (current != INT8)
        EXPECT_OK(fixture.handle, hone_col2im(GEOMETRY(w), col.buffer, col.offset, ARRAY(sums), QUEUE));
    for (size_t i = 0; i < count; i++) {
        const size_t pixel = pixel_under(&w, i % w.positions, i / w.positions);
        put(&col, i, pixel == SIZE_MAX ? 0 : get(&image, pixel));
        if (pixel != SIZE_MAX)
            put(&sums, pixel, get(&sums, pixel) + get(&image, pixel));
    }
    expect_and_free(&col, "im2col");
    expect_and_free(&sums, "col2im");
    expect_and_free(&image, "the image");
}

void expect_convolution(struct window w, size_t count, size_t batch)
{
    struct array image = filled(new_array(precisions[current].input, batch * w.pixels), batch * w.pixels, 2);
    struct array kernels = filled(new_array(image.word, count * w.depth), count * w.depth, 2);
    struct array result = new_array(precisions[current].output, batch * count * w.positions);
    EXPECT_OK(fixture.handle,
              hone_convgemm(GEOMETRY(w), count, batch, ARRAY(image), ARRAY(kernels), ARRAY(result), QUEUE));
    for (size_t i = 0; i < batch * count * w.positions; i++) {
        const size_t plane = i / w.positions;
        double complex sum = 0;
        for (size_t tap = 0; tap < w.depth; tap++) {
            const size_t pixel = pixel_under(&w, i % w.positions, tap);
            if (pixel != SIZE_MAX)
                sum += get(&image, plane / count * w.pixels + pixel) *
                       get(&kernels, plane % count * w.depth + tap);
        }
        put(&result, i, sum);
    }
    expect_and_free(&result, "convgemm");
    expect_and_free(&kernels, "the kernels");
    expect_and_free(&image, "the image");
}

void convolution(int round)
{
    expect_convolution(random_window(round), draw(&seed, 1, 11), round % 4 == 3 ? 1 : 3);
}
