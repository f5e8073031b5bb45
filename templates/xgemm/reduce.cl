
// Adds up the partial sums of a split k, always in the same order. A column of work-items shares one element of C.
${kernel "xgemm_reduce"}
{
    local number shares[256];
    const uint x = get_local_id(0), y = get_local_id(1), across = get_local_size(0), sharers = get_local_size(1);
    const uint element = get_global_id(0), row = element % (uint)m, column = element / (uint)m;
    const long matrix = get_group_id(2);
    const extra_arguments extra = EXTRA_ARGUMENTS;
    number sum = zero();
    if (column < n && keeps(&extra, row, column)) {
        partial += partial_offset + matrix * slices * partial_stride + column * partial_ld + row;
        // Eight loads at a time, with no branch between them, so that they overlap.
        for (uint slice = y; slice < slices;)
            #pragma unroll
            for (int i = 0; i < 8; i++, slice += sharers) {
                const number term = load_global(partial + min(slice, (uint)slices - 1) * partial_stride);
                sum = add(sum, slice < slices ? term : zero());
            }
    }
    shares[y * across + x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y > 0 || column >= n)
        return;
    for (uint other = 1; other < sharers; other++)
        sum = add(sum, shares[other * across + x]);
    global output_t *c = C + C_offset + matrix * C_stride + offset_of_c(&extra, matrix) + column * ldc + row;
    const output out = {c, ldc, row, column, matrix, from_scalar(beta), from_scalar(alpha), extra};
    write_element(&out, sum, 0, 0);
}
