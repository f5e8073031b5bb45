// One work-item sweeps down WPT columns at a time, and keeps the sums of MWG rows in its cache. The rows after
// the last whole run have sums of their own.
enum { MWG = ${MWG} };

${kernel "xgemv"}
{
    local run sums[MWG / VW];
    local number rest[VW];
    const long first_row = (long)get_group_id(0) * MWG;
    const int rows = min(length - first_row, (long)MWG), runs = rows / VW;
    const range slice = my_slice(depth, WPT);
    A += A_offset + first_row;
    x += x_offset;
    for (int r = 0; r < runs; r++)
        sums[r] = zero${VW}();
    for (int i = 0; i < VW; i++)
        rest[i] = zero();

    long j = slice.first;
@ for _, count in ipairs { WPT, 1 } do
    for (; j + ${count} <= slice.end; j += ${count}) {
        number factors[${count}];
        #pragma unroll
        for (int w = 0; w < ${count}; w++)
            factors[w] = load(x + (j + w) * incx);
        for (int r = 0; r < runs; r++) {
            run total = sums[r];
            #pragma unroll
            for (int w = 0; w < ${count}; w++)
                total = mul_add${VW}(op_run(load_run(A + r * VW + (j + w) * lda)), splat${VW}(factors[w]), total);
            sums[r] = total;
        }
        for (int i = runs * VW; i < rows; i++)
            for (int w = 0; w < ${count}; w++)
                rest[i % VW] = mul_add(op(load(A + i + (j + w) * lda)), factors[w], rest[i % VW]);
    }
@ end

    for (int i = 0; i < rows; i++)
        DELIVER(first_row + i, i < runs * VW ? lane${VW}(sums[i / VW], i % VW) : rest[i % VW]);
}
