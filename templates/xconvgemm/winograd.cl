// The transforms of Winograd's F(2 x 2, 3 x 3). Each is one in a single dimension, applied down and then across:
//   y[0] = m[0] + m[1] + m[2] and y[1] = m[1] - m[2] - m[3], where m is the product of the pixels' and the taps' points.
// So a position depends on no pixel outside its own window.
${helpers}

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

// These work in place, on elements that are `step` apart.
static inline void taps_to_points(number *g, const int step)
{
    const number one_half = div(one(), add(one(), one())), ends = add(g[0], g[2 * step]);
    g[3 * step] = g[2 * step];
    g[2 * step] = mul(one_half, sub(ends, g[step]));
    g[step] = mul(one_half, add(ends, g[step]));
}

static inline void pixels_to_points(number *d, const int step)
{
    const number second = d[step], third = d[2 * step];
    d[0] = sub(d[0], third);
    d[step] = add(second, third);
    d[2 * step] = sub(third, second);
    d[3 * step] = sub(second, d[3 * step]);
}

static inline void points_to_positions(number *m, const int step)
{
    m[0] = add(add(m[0], m[step]), m[2 * step]);
    m[step] = sub(sub(m[step], m[2 * step]), m[3 * step]);
}

// A tile's first position, and its image.
typedef struct { int y, x; long image; } tile;

static inline tile tile_numbered(const uint number_in_batch, const uint across, const uint each)
{
    const uint own = number_in_batch % each;
    return (tile){own / across * 2, own % across * 2, number_in_batch / each};
}

// A work-item takes one channel of one kernel.
${kernel "transform_kernels"}
{
    const long channel = get_global_id(0), column = get_global_id(1);
    if (channel >= channels)
        return;
    kernels += kernels_offset + column * kernels_ld + channel * 9;
    number square[16];
    EACH(tap, 9)
        square[tap / 3 * 4 + tap % 3] = load(kernels + (flipped ? 8 - tap : tap));
    EACH(x, 3)
        taps_to_points(square + x, 4);
    EACH(y, 4)
        taps_to_points(square + 4 * y, 1);
    EACH(point, 16)
        store_global(square[point], taps + taps_offset + point * taps_stride + column * taps_ld + channel);
}

// A work-item takes one channel of one of `count` tiles, from the `first` on.
${kernel "transform_image"}
{
    const long row = get_global_id(0), channel = get_global_id(1);
    if (row >= count)
        return;
    const tile own = tile_numbered(first + row, across, each);
    image += image_offset + own.image * image_stride + channel * image_ld;
    number square[16];
    EACH(e, 16) {
        const int y = own.y + e / 4 - (int)pad_h, x = own.x + e % 4 - (int)pad_w;
        square[e] = (uint)y < (uint)height && (uint)x < (uint)width ? load(image + (y * (int)width + x)) : zero();
    }
    EACH(x, 4)
        pixels_to_points(square + x, 4);
    EACH(y, 4)
        pixels_to_points(square + 4 * y, 1);
    EACH(point, 16)
        store_global(square[point], pixels + pixels_offset + point * pixels_stride + channel * pixels_ld + row);
}

// Likewise for one kernel. The result is `height` by `width`.
${kernel "transform_sums"}
{
    const long row = get_global_id(0), column = get_global_id(1);
    if (row >= count)
        return;
    number square[16];
    EACH(point, 16)
        square[point] = load_global(sums + sums_offset + point * sums_stride + column * sums_ld + row);
    EACH(x, 4)
        points_to_positions(square + x, 4);
    EACH(y, 2)
        points_to_positions(square + 4 * y, 1);
    const tile own = tile_numbered(first + row, across, each);
    result += result_offset + own.image * result_stride + column * result_ld;
    EACH(y, 2)
        EACH(x, 2)
            if (own.y + y < height && own.x + x < width)
                store(square[4 * y + x], result + ((own.y + y) * (int)width + own.x + x));
}
