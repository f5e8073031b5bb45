// The dot product. The order of its sums depends only on n, the layout and the number of work-groups.
@ include("stream/runs.cl", { conjugating = conjugated == "x" })

enum { WGS1 = ${WGS1}, WGS2 = ${WGS2}, WPT = ${WPT}, STEP = WGS1 * WPT * VW };

// The sum of every work-item's value, for work-item 0.
static inline number sum_of_group(const number value, local number *values, const int size)
{
    const int item = get_local_id(0);
    values[item] = value;
    for (int reach = size / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            values[item] = add(values[item], values[item + reach]);
    }
    return values[item];
}

${kernel "xdot"}
{
    local number values[WGS1];
    const int item = get_local_id(0);
    const long share = divide_up(n, (long)get_num_groups(0) * STEP) * STEP;
    const long end = min(n, ((long)get_group_id(0) + 1) * share);
    long first = get_group_id(0) * share;
    x += x_offset;
    y += y_offset;

    run partial[WPT];
    #pragma unroll
    for (int w = 0; w < WPT; w++)
        partial[w] = zero${VW}();
    for (; in_runs && first + STEP <= end; first += STEP) {
        #pragma unroll
        for (int w = 0; w < WPT; w++) {
            const long i = first + (w * WGS1 + item) * VW;
            partial[w] = mul_add${VW}(op_run(load_run(x + i)), load_run(y + i), partial[w]);
        }
    }
    #pragma unroll
    for (int w = 1; w < WPT; w++)
        partial[0] = add${VW}(partial[0], partial[w]);

    number total = sum${VW}(partial[0]);
    for (long i = first + item; i < end; i += WGS1)
        total = mul_add(op(load(x + i * incx)), load(y + i * incy), total);

    total = sum_of_group(total, values, WGS1);
    if (item == 0 && get_num_groups(0) == 1)
        store(total, result + result_offset);
    else if (item == 0)
        sums[get_group_id(0)] = total;
}

${kernel "xdot_epilogue"}
{
    local number values[WGS2];
    number total = zero();
    for (int i = get_local_id(0); i < shares; i += WGS2)
        total = add(total, sums[i]);
    total = sum_of_group(total, values, WGS2);
    if (get_local_id(0) == 0)
        store(total, result + result_offset);
}
