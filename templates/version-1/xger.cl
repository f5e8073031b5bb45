@ local runs = FORM == "cpu" and RUNS or WPT
// A += alpha * op(x) * y'. A work-group updates one tile; tiles are numbered down the columns.
@ include("stream/runs.cl", { conjugating = conjugated == "x" })

enum { WGS1 = ${WGS1}, WGS2 = ${WGS2}, WPT = ${WPT}, ROWS = WGS1 * ${runs} * VW, COLUMNS = WGS2 * WPT };

${kernel "xger"}
{
    // A device that can launch 2^32 work-groups cannot hold their tiles, and dividing longs is slow.
    const uint tiles_down = divide_up(m, ROWS), tile = get_group_id(0);
    const long first_row = (long)(tile % tiles_down) * ROWS;
    const long first_column = (long)(tile / tiles_down) * COLUMNS + get_local_id(1) * WPT;
    const int lane = get_local_id(0), rows = min(m - first_row, (long)ROWS), columns = min(n - first_column, (long)WPT);
    x += x_offset + first_row * incx;
    A += A_offset + first_row + first_column * lda;

    number factors[WPT];
    #pragma unroll
    for (int j = 0; j < WPT; j++) {
        const number element = load(y + y_offset + min(first_column + j, n - 1) * incy);
        factors[j] = mul(from_scalar(alpha), ${conjugated == "y" and "conj(element)" or "element"});
    }

    const int whole = in_runs && columns == WPT ? rows / VW * VW : 0;
    for (int i = lane * VW; i < whole; i += WGS1 * VW) {
        run old[WPT];
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            old[j] = load_output_run(A + i + j * lda);
        const run elements = op_run(x_in_runs ? load_run(x + i) : gather(x + i * incx, incx, VW));
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            store_run(mul_add${VW}(elements, splat${VW}(factors[j]), old[j]), A + i + j * lda);
    }
    for (int i = whole + lane; i < rows; i += WGS1) {
        const number element = op(load(x + i * incx));
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            if (j < columns)
                store(mul_add(element, factors[j], load_output(A + i + j * lda)), A + i + j * lda);
    }
}
