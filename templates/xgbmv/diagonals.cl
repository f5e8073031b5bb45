    // The columns are too short for vectors, which are gathered along each diagonal instead. The tile is a whole panel.
    const long left = panel * COLUMNS;
    const int columns = min(n - left, (long)COLUMNS);
    const global input_t *corner = A + left * (lda + 1);
@ if along_rows then
    local number factors[COLUMNS] __attribute__((aligned(64)));
    copy_of_x(factors, x + left * incx, incx, columns);
@ end
@ if down_columns then
    local number dots[COLUMNS] __attribute__((aligned(64)));
    for (int j = 0; j < COLUMNS; j += VW)
        store_local${VW}(zero${VW}(), dots + j);
@   if along_rows then
    for (int j = 0; j < columns; j++)
        dots[j] = mul(on_diagonal(load(corner + j * (lda + 1))), factors[j]);
@   end
@ end
    for (long d = -above; d <= below; d++) {
        const int end = clamp(min(n, m - d) - left, 0L, (long)COLUMNS), shift = left + d - top;
        int j = clamp(-d - left, 0L, (long)COLUMNS);
@ for _, W in ipairs { VW, "" } do
        for (; j + ${W == "" and 1 or W} <= end; j += ${W == "" and 1 or W}) {
            const global input_t *p = corner + j * (lda + 1) + d;
@   if W ~= "" and AHEAD > 0 then
            // Each diagonal fetches its share of the next panel.
            FETCH(corner + (COLUMNS + j) * (lda + 1) + (d + above) * VW);
@   end
            const number${W} a = ${W == "" and "load(p)" or "gather(p, lda + 1, VW)"};
@   if along_rows then
            store_local${W}(mul_add${W}(in_row${W}(a, conjugated), load_local${W}(factors + j), load_local${W}(sums + j + shift)),
                          sums + j + shift);
@   end
@   if down_columns then
            store_local${W}(mul_add${W}(in_column${W}(a, conjugated), load_local${W}(own_x + j + shift), load_local${W}(dots + j)),
                          dots + j);
@   end
        }
@ end
    }
@ if down_columns then
    for (int j = 0; j < COLUMNS; j += VW)
        store_global${VW}(load_local${VW}(dots + j), column_sums + left + j);
@ end
