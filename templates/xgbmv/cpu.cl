@ include("common/inline.cl")

// Fills whole runs with `count` elements.
INLINE void copy_of_x(local number *to, const global input_t *x, const long incx, const int count)
{
    for (int i = 0; i < count; i += VW)
        store_local${VW}(incx == 1 && i + VW <= count ? load${VW}(x + i) : gather(x + i * incx, incx, count - i), to + i);
}

// One work-item takes a tile. The tile's part of x, and its sums along rows, stay in the cache.
${kernel "xgbmv"}
{
    const band b = BAND_OF_ARGUMENTS;
    // A wide band's panels are taken from both ends in turn, so that any stretch of work-groups has an even share.
    const long turn = (uint)get_group_id(0) / (uint)strips, strip = (uint)get_group_id(0) % (uint)strips;
    const bool is_wide = below + above > n / 8;
    const long panel = !is_wide ? turn : turn % 2 ? (n - 1) / COLUMNS - turn / 2 : turn / 2;
    const long top = top_of(&b, panel) + strip * ROWS;
    const int height = clamp(bottom_of(&b, panel) - top, 0L, (long)ROWS);
    if (height == 0)
        return;
    A += A_offset;
    x += x_offset;
@ if along_rows then
    local number sums[ROWS] __attribute__((aligned(64)));
    for (int i = 0; i < height; i += VW)
        store_local${VW}(zero${VW}(), sums + i);
@ end
@ if down_columns then
    local number own_x[ROWS] __attribute__((aligned(64)));
    copy_of_x(own_x, x + top * incx, incx, min(m - top, (long)height));
@ end

@ if DIRECTION == "diagonals" then
@   include("xgbmv/diagonals.cl")
@ else
@   include("xgbmv/columns.cl")
@ end
@ if along_rows then

    for (int i = 0; i < height; i += VW)
        store_global${VW}(load_local${VW}(sums + i), row_sums + panel * row_sums_ld + strip * ROWS + i);
@ end
}

${kernel "xgbmv_epilogue"}
{
    const band b = {m, n, below, above};
    const long first = get_group_id(0) * lanes, end = min(first + lanes, ${op == "N" and "m" or "n"});
    y += y_offset;
    for (long i = first; i < end; i += VW) {
        const run totals = COLLECT(i, 0, 1);
        if (incy == 1 && i + VW <= end) {
            const run product = mul${VW}(splat${VW}(from_scalar(alpha)), totals), scale = splat${VW}(from_scalar(beta));
            store_run(is_zero(from_scalar(beta)) ? product : mul_add${VW}(scale, load_output_run(y + i), product), y + i);
        } else {
            for (int v = 0; v < VW && i + v < end; v++)
                update(y + (i + v) * incy, lane${VW}(totals, v), alpha, beta);
        }
    }
}
