// A work-item for each element of y. In a narrow band, the cache serves it what its neighbours have loaded.
${helpers}

@ include("xgbmv/terms.cl", { widths = { "" } })

${kernel "xgbmv"}
{
    const band b = BAND_OF_ARGUMENTS;
    const long i = get_global_id(0);
    if (i >= ${op == "N" and "m" or "n"})
        return;
    A += A_offset;
    x += x_offset;
    number sum = zero();
    if (!is_zero(from_scalar(alpha))) {
@ if down_columns then
        sum = first_term(&b, A, x, incx, i);
        const global input_t *column = A + column_start(&b, i);
        for (long l = first_row_of(&b, i), end = end_row_of(&b, i); l < end; l++)
            sum = mul_add(in_column(load(column + l), conjugated), load(x + l * incx), sum);
@ end
@ if along_rows then
        for (long j = max(i - below, 0L), end = min(i + above + 1, n); j < end; j++)
            sum = mul_add(in_row(load(A + column_start(&b, j) + i), conjugated), load(x + j * incx), sum);
@ end
    }
    if (in_place)
        store_global(sum, sums + i);
    else
        update(y + y_offset + i * incy, sum, alpha, beta);
}

// If y is x, it may change only once every sum is complete.
${kernel "xgbmv_epilogue"}
{
    const long i = get_global_id(0);
    if (i < length)
        update(y + y_offset + i * incy, load_global(sums + i), alpha, beta);
}
