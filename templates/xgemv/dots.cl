// A team takes the dot products of x with WPT columns. Past the edge the last column is read again, and dropped.
@ include "xgemv/start.cl"
    local number sums[${LOCAL_NUMBERS}];
    const int item = get_local_id(0), width = ${WGS == 1 and 1 or "lanes"};
    const int lane = item % width, team = item / width, teams = WGS / width;
    const long first_column = (long)get_group_id(0) * teams * WPT;
    const range slice = my_slice(depth, width * VW);
    const long end = team < teams && first_column + team < length ? slice.end : 0;
    const long whole = in_runs ? max(end / VW * VW, slice.first) : slice.first;
    x += x_offset;

    const global input_t *column[WPT];
    run accumulators[WPT];
    #pragma unroll
    for (int w = 0; w < WPT; w++) {
        column[w] = A + A_offset + min(first_column + w * teams + team, length - 1) * lda;
        accumulators[w] = zero${VW}();
    }
@ if FORM == "gpu" then
    #pragma unroll ${math.max(8 // WPT, 2)}
@ end
    for (long i = slice.first + lane * VW; i < whole; i += width * VW) {
        const run factors = x_in_runs ? load_run(x + i) : gather(x + i * incx, incx, VW);
        #pragma unroll
        for (int w = 0; w < WPT; w++)
            accumulators[w] = mul_add${VW}(op_run(load_run(column[w] + i)), factors, accumulators[w]);
    }

    number totals[WPT];
    #pragma unroll
    for (int w = 0; w < WPT; w++)
        totals[w] = sum${VW}(accumulators[w]);
    for (long i = whole + lane; i < end; i += width) {
        const number factor = load(x + i * incx);
        #pragma unroll
        for (int w = 0; w < WPT; w++)
            totals[w] = mul_add(op(load(column[w] + i)), factor, totals[w]);
    }

    #pragma unroll
    for (int w = 0; w < WPT; w++)
        if (team < teams)
            sums[(w * teams + team) * width + lane] = totals[w];
    barrier(CLK_LOCAL_MEM_FENCE);
    const int left = add_in_pairs(sums + team * width + lane, team < teams ? lane : width, width, 1, WPT, teams * width);
    for (int j = item; j < teams * WPT && first_column + j < length; j += WGS)
        DELIVER(first_column + j, sum_of(sums + j * width, 1, left));
}
