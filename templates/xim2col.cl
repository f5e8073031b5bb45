// A work-item takes WPT adjacent positions of the output, in CHANNELS channels; or in col2im, WPT pixels of one.
${helpers}

enum { WPT = ${WPT}, CHANNELS = ${CHANNELS} };

// Where a tap goes among a channel's columns.
#define TAP(y, x) (flipped ? (kernel_h - (y)) * kernel_w - 1 - (x) : (y) * kernel_w + (x))
@ if launches "im2col" then

// Writes the rows of `count` positions from the `first` on, for each of several images.
${kernel "im2col"}
{
    const uint shares = (count + WPT - 1) / WPT, which = (uint)get_global_id(0) / shares;
    const int start = (uint)get_global_id(0) % shares * WPT, end = min(start + WPT, (int)count);
    if (which >= images)
        return;
    const long channel = get_global_id(1) * CHANNELS, channel_step = kernel_h * kernel_w * col_ld;
    const int own = ${CHANNELS == 1 and 1 or "min(channels - channel, (long)CHANNELS)"};
    image += image_offset + which * image_stride + channel * image_ld;
    col += col_offset + which * col_stride + channel * channel_step;
    // The positions are taken by stretches that lie in one row of the output.
    for (int i = start, length; i < end; i += length) {
        const int row = (uint)(first + i) / (uint)output_w, column = (uint)(first + i) % (uint)output_w;
        length = ${WPT == 1 and 1 or "min(end - i, (int)output_w - column)"};
        for (int tap_y = 0; tap_y < (int)kernel_h; tap_y++) {
            const int y = row * (int)stride_h + tap_y * (int)dilation_h - (int)pad_h;
            for (int tap_x = 0; tap_x < (int)kernel_w; tap_x++) {
                global input_t *to = col + TAP(tap_y, tap_x) * col_ld + i;
                const int left = column * (int)stride_w + tap_x * (int)dilation_w - (int)pad_w;
                for (int l = 0; l < length; l++) {
                    const int x = left + l * (int)stride_w;
                    const bool inside = (uint)y < (uint)height & (uint)x < (uint)width;
                    input_t pixels[CHANNELS];
                    #pragma unroll
                    for (int c = 0; c < CHANNELS; c++)
                        pixels[c] = inside & c < own ? image[c * image_ld + (y * (int)width + x)] : (input_t){0};
                    #pragma unroll
                    for (int c = 0; c < CHANNELS; c++)
                        if (c < own)
                            to[c * channel_step + l] = pixels[c];
                }
            }
        }
    }
}
@ end
@ if launches "col2im" then

// Each pixel gathers what the taps over it hold, so that no two work-items write to one place.
${kernel "col2im"}
{
    image += image_offset + get_global_id(1) * image_ld;
    col += col_offset + get_global_id(1) * kernel_h * kernel_w * col_ld;
    const int start = get_global_id(0) * WPT, end = min(start + WPT, (int)(height * width));
    for (int i = start; i < end; i++) {
        const int y = i / (int)width + pad_h, x = i % (int)width + pad_w;
        number sum = load(image + i);
        for (int tap_y = 0, down = y; tap_y < kernel_h && down >= 0; tap_y++, down -= dilation_h) {
            const int row = stride_h == 1 ? down : down / (int)stride_h;
            if (row * (int)stride_h != down || row >= output_h)
                continue;
            for (int tap_x = 0, across = x; tap_x < kernel_w && across >= 0; tap_x++, across -= dilation_w) {
                const int column = stride_w == 1 ? across : across / (int)stride_w;
                if (column * (int)stride_w == across && column < output_w)
                    sum = add(sum, load(col + TAP(tap_y, tap_x) * col_ld + row * output_w + column));
            }
        }
        store_input(sum, image + i);
    }
}
@ end
@ if launches "split_images" then

// Copies each image's `count` rows of a product to its own result, eight columns for each work-item.
${kernel "split_images"}
{
    const uint shares = (count + WPT - 1) / WPT, which = (uint)get_global_id(0) / shares;
    const int start = (uint)get_global_id(0) % shares * WPT, end = min(start + WPT, (int)count);
    if (which >= images)
        return;
    product += product_offset + which * count;
    result += result_offset + which * result_stride;
    #pragma unroll
    for (long j = get_global_id(1) * 8, step = 0; step < 8; j++, step++)
        for (int i = start; i < end && j < num_kernels; i++)
            result[j * result_ld + i] = product[j * product_ld + i];
}
@ end
