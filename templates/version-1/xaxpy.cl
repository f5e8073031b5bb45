// y += alpha * x. A work-group updates one block.
@ include("stream/runs.cl", { conjugating = false })

enum { WGS = ${WGS}, WPT = ${WPT}, BLOCK = WGS * WPT * VW };

${kernel "xaxpy"}
{
    const long first = (long)get_group_id(0) * BLOCK;
    const int item = get_local_id(0), length = min(n - first, (long)BLOCK);
    const number factor = from_scalar(alpha);
    x += x_offset + first * incx;
    y += y_offset + first * incy;

    const int whole = in_runs ? length / (WGS * VW) * (WGS * VW) : 0;
    for (int step = 0; step < whole; step += WGS * VW) {
        const int i = step + item * VW;
        store_run(mul_add${VW}(splat${VW}(factor), load_run(x + i), load_output_run(y + i)), y + i);
    }
    for (int i = whole + item; i < length; i += WGS)
        store(mul_add(factor, load(x + i * incx), load_output(y + i * incy)), y + i * incy);
}
