@ local function read(W, address) return (W == VW and "load_run(%s)" or "load" .. W .. "(%s)"):format(address) end
    // WPT columns at a time: the rows that they all have in vectors, and then each column's others one by one.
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
@   if along_rows then
            // A symmetric band leaves out the diagonal.
            if (strip == 0 && left + w < n)
                dots[w] = mul_add(on_diagonal(load(column[w] + (left + w - top))), factors[w], dots[w]);
@   end
            store_global(dots[w], column_sums + strip * column_sums_ld + left + w);
@ end
        }
    }
