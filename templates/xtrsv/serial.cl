@ local function op(W, value) return conjugated and ("conj%s(%s)"):format(W, value) or value end
// A whole solve on one core, a column at a time, for a band that is too narrow to share. `rests` holds what is left of
// each right-hand side, and then its unknown.
${kernel "xtbsv_serial"}
{
    const band stored = BAND_OF_ARGUMENTS;
    const bool is_lower = (sign > 0) != ${transposed and "true" or "false"};
    x += x_offset;
    for (long i = 0; i < n; i++)
        store_global(load_output(x + i * incx), rests + i);

    for (long j = sign > 0 ? 0 : n - 1; j >= 0 && j < n; j += sign) {
        const global input_t *column = A + A_offset + column_start(&stored, j);
        const long end = is_lower ? end_row_of(&stored, j) : j;
        long i = is_lower ? j + 1 : first_row_of(&stored, j);
        number unknown = load_global(rests + j);
@ for _, W in ipairs(transposed and widths or {}) do
        if (i + ${W == "" and 1 or W} <= end) {
            number${W} sums = zero${W}();
            for (; i + ${W == "" and 1 or W} <= end; i += ${W == "" and 1 or W})
                sums = mul_add${W}(${op(W, ("load%s(column + i)"):format(W))}, load_global${W}(rests + i), sums);
            unknown = sub(unknown, sum${W}(sums));
        }
@ end
        if (!unit)
            unknown = div(unknown, ${op("", "load(column + j)")});
        store_global(unknown, rests + j);
        store(unknown, x + j * incx);
@ for _, W in ipairs(transposed and {} or widths) do
        #pragma nounroll
        for (; i + ${W == "" and 1 or W} <= end; i += ${W == "" and 1 or W}) {
            const number${W} a = ${op(W, ("load%s(column + i)"):format(W))};
            store_global${W}(mul_add${W}(a, splat${W}(neg(unknown)), load_global${W}(rests + i)), rests + i);
        }
@ end
    }
}
