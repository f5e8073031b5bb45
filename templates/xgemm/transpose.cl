@ -- The kernel that kernels/xgemm/k_major.lua may add to a plan. It comes after gpu.cl.
@ local RUN = 16 // precision.input.bytes
@ local bits = ({ [16] = "uchar", [8] = "ushort", [4] = "uint" })[RUN]

// Transposes a matrix, a square at a time, to where its columns are aligned. Zeros fill up each one's last 16 bytes.
${kernel "xgemm_transpose"}
{
    enum { SIDE = 64, GROUP = 256, RUN = ${RUN}, RUNS = SIDE / RUN };
    local ${bits} square[SIDE][SIDE + ${4 // precision.input.bytes}];
    const long down = (rows + (SIDE - 1)) / SIDE;
    const long left = get_group_id(0) / down * SIDE, top = get_group_id(0) % down * SIDE;
    const int height = clip(rows - top, SIDE), width = clip(columns - left, SIDE), id = get_local_id(0);
    from += from_offset + get_group_id(1) * from_stride + left * from_ld + top;
    UNROLLED for (int pass = 0; pass < SIDE * SIDE / GROUP; pass++) {
        const int i = id % SIDE, j = id / SIDE + pass * (GROUP / SIDE);
        square[j][i] = i < height && j < width ? ((global const ${bits} *)from)[j * from_ld + i] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    to += to_offset + get_group_id(1) * to_stride + top * to_ld + left;
    UNROLLED for (int pass = 0; pass < SIDE * RUNS / GROUP; pass++) {
        const int j = id % RUNS * RUN, i = id / RUNS + pass * (GROUP / RUNS);
        ${bits} run[RUN];
        UNROLLED for (int l = 0; l < RUN; l++)
            run[l] = square[j + l][i];
        if (i < height && j < width)
            *(global uint4 *)(to + i * to_ld + j) = as_uint4(vload${RUN}(0, run));
    }
}
