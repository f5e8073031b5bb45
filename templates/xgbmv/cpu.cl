// One work-item sweeps down WPT columns at a time. It takes the rows that they all have in vectors, and each column's
// others one by one. The tile's part of x and its sums along rows stay in the cache.
@ local function read(W, address) return W == VW and ("load_run(%s)"):format(address) or ("load%s(%s)"):format(W, address) end
${kernel "xgbmv"}
{
    const band b = BAND_OF_ARGUMENTS;
    // Panels are taken from both ends in turn, so that any stretch of work-groups has an even share of a triangle.
    const long turn = get_group_id(0) / strips, strip = get_group_id(0) % strips;
    const long panel = turn % 2 ? (n - 1) / COLUMNS - turn / 2 : turn / 2, top = top_of(&b, panel) + strip * ROWS;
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
    for (int i = 0; i < height; i += VW)
        store_local${VW}(incx == 1 && top + i + VW <= m ? load${VW}(x + top + i)
                                                     : gather(x + (top + i) * incx, incx, min(m - top - i, (long)VW)),
                       own_x + i);
@ end

    for (long left = panel * COLUMNS; left < (panel + 1) * COLUMNS; left += WPT) {
        const global input_t *column[WPT];
        int first[WPT], end[WPT];
        number factors[WPT], dots[WPT];
        #pragma unroll
        for (int w = 0; w < WPT; w++) {
            column[w] = w ? column[w - 1] + lda + A_curve * (left + w) : A + column_start(&b, left) + top;
            first[w] = clamp(first_row_of(&b, left + w) - top, 0L, (long)height);
            end[w] = clamp(end_row_of(&b, left + w) - top, 0L, (long)height);
            factors[w] = ${along_rows and "load(x + min(left + w, n - 1) * incx)" or "zero()"};
            dots[w] = zero();
        }

        const int shared_end = min(end[0], end[WPT - 1]);
        int i = first[WPT - 1];
@ for _, W in ipairs(VW > 4 and { VW, 4 } or { VW }) do
        if (i + ${W} <= shared_end) {
            number${W} partials[WPT];
            #pragma unroll
            for (int w = 0; w < WPT; w++)
                partials[w] = zero${W}();
            for (; i + ${W} <= shared_end; i += ${W}) {
@   if along_rows then
                number${W} sum = load_local${W}(sums + i);
@   end
                #pragma unroll
                for (int w = 0; w < WPT; w++) {
                    const number${W} a = ${read(W, "column[w] + i")};
@   if along_rows then
                    sum = mul_add${W}(in_row${W}(a, conjugated), splat${W}(factors[w]), sum);
@   end
@   if down_columns then
                    partials[w] = mul_add${W}(in_column${W}(a, conjugated), load_local${W}(own_x + i), partials[w]);
@   end
                }
@   if along_rows then
                store_local${W}(sum, sums + i);
@   end
            }
            #pragma unroll
            for (int w = 0; w < WPT; w++)
                dots[w] = add(dots[w], sum${W}(partials[w]));
        }
@ end

        #pragma unroll
        for (int w = 0; w < WPT; w++) {
@ for _, rows in ipairs { { "first[w]", "min(first[WPT - 1], end[w])" }, { "i", "end[w]" } } do
            #pragma clang loop vectorize(disable) unroll(disable)
            for (int l = ${rows[1]}; l < ${rows[2]}; l++) {
                const number a = load(column[w] + l);
@   if along_rows then
                sums[l] = mul_add(in_row(a, conjugated), factors[w], sums[l]);
@   end
@   if down_columns then
                dots[w] = mul_add(in_column(a, conjugated), own_x[l], dots[w]);
@   end
            }
@ end
@ if down_columns then
            store_global(strip == 0 ? add(dots[w], first_term(&b, A, x, incx, left + w)) : dots[w],
                         column_sums + strip * column_sums_ld + left + w);
@ end
        }
    }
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
