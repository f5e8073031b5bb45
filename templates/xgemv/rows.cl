// A work-item keeps the accumulators of VW rows, and teams take the columns in turn. The rows are a run if they can be
// read as one, and otherwise `lanes` apart, so that a team's loads are still adjacent.
@ include "xgemv/start.cl"
    local number sums[${LOCAL_NUMBERS}];
    const int item = get_local_id(0), width = lanes, lane = item % width, team = item / width, teams = WGS / width;
    const long first_row = get_group_id(0) * lanes * VW;
    const int rows = min(length - first_row, lanes * VW), row = in_runs ? lane * VW : lane;
    const range slice = my_slice(depth, teams);
    const long columns = row < rows && team < teams ? divide_up(slice.end - slice.first - team, teams) : 0;
    A += A_offset + first_row + row + (slice.first + team) * lda;
    x += x_offset + (slice.first + team) * incx;

    run total = zero${VW}();
    if (in_runs) {
        #pragma unroll ${WPT}
        for (long j = 0; j < columns; j++, A += teams * lda, x += teams * incx)
            total = mul_add${VW}(op_run(load_run(A)), splat${VW}(load(x)), total);
    } else {
        const int count = (rows - row + width - 1) / width;
        for (long j = 0; j < columns; j++, A += teams * lda, x += teams * incx)
            total = mul_add${VW}(op_run(gather(A, width, count)), splat${VW}(load(x)), total);
    }

    #pragma unroll
    for (int i = 0; i < VW; i++)
        if (team < teams)
            sums[team * width * VW + row + (in_runs ? i : i * width)] = lane${VW}(total, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int left = add_in_pairs(sums + team * width * VW + lane, team, teams, width * VW, VW, width);
    for (int i = item; i < rows; i += WGS)
        DELIVER(first_row + i, sum_of(sums + i, width * VW, left));
}
