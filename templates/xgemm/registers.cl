// GEMM without local memory. A work-group computes ${MWG} x ${NWG} of C, and a work-item ${MWI} x ${NWI}.
// Work-items load their factors themselves, and share them through the cache.
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })

enum {
    MDIMC = ${MDIMC}, // work-items down a tile
    KWG = ${KWG}, TERMS = ${TERMS} // terms in a step of the loop, and those of them that are read at once
};

@ include("xgemm/block.cl", {
@   rows = MWI, row_run = a.run, row_step = a.step, columns = NWI, column_run = b.run, column_step = b.step,
@ })

// Only a tile's place in an operand takes 64 bits, and the whole work-group has the same one. A work-item reads the
// outer indices from `first` on, at offsets of 32 bits. Past `last` it reads that one again, and stores no result.
INLINE global const input_t *past(global const input_t *tile, const uint elements)
{
    return (global const input_t *)((global const char *)tile + elements * (uint)sizeof *tile);
}

@ include("xgemm/registers-operand.cl", { it = a })

@ include("xgemm/registers-operand.cl", { it = b })

INLINE void add_term(block accumulators, const number *from_a, const number *from_b, const int l)
{
    FOR_BLOCK(i, j, 1) {
        const number a = from_a[i * A_NEXT_OUTER + l * A_NEXT_TERM], b = from_b[j * B_NEXT_OUTER + l * B_NEXT_TERM];
        accumulators[j][i] = mul_add(${a.conjugated and "conj(a)" or "a"}, ${b.conjugated and "conj(b)" or "b"}, accumulators[j][i]);
    }
}
@ if b.shuffled then

// The `x` of another work-item of the sub-group.
INLINE number from_work_item(number x, const uint id)
{
    ${precision.accumulator.word} *parts = (${precision.accumulator.word} *)&x;
    UNROLLED for (int i = 0; i < ${precision.parts}; i++)
        parts[i] = ${SHUFFLE == "intel" and "intel_sub_group_shuffle" or "sub_group_shuffle"}(parts[i], id);
    return x;
}
@ end

// Work-group (i, j, b) takes tile i of matrix b, and the j-th `share` of its terms.
@ if SHUFFLE == "intel" then
__attribute__((intel_reqd_sub_group_size(${MDIMC})))
@ end
${kernel "xgemm_registers"}
{
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long2 corner = tile_corner(get_group_id(0), m, n);
    const long matrix = get_group_id(2), start = get_group_id(1) * share;
@ if b.shuffled then
    const uint id = get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
@ else
    const uint id = get_local_id(0);
@ end
    const uint a_first = id % MDIMC * A_RUN, a_last = clip(m - corner.s0, MWG) - 1, a_ld = ${a.packed and "MWG" or "lda"};
    const uint b_first = id / MDIMC * B_RUN, b_last = clip(n - corner.s1, NWG) - 1, b_ld = ${b.packed and "NWG" or "ldb"};
    if (is_skipped(&extra, corner, m, n) || b_first > b_last)
        return;
@ for _, it in ipairs { a, b } do
@   local X, x = it.name, it.name:lower()
@   local corner, extent = table.unpack(it == a and { "corner.s0", "m" } or { "corner.s1", "n" })
@   if it.packed then
    long ${x} = (matrix * ((${extent} + (${X}_SIDE - 1)) / ${X}_SIDE * ${X}_SIDE) + ${corner}) * k + start * ${X}_SIDE;
@   else
    long ${x} = ${X}_offset + matrix * ${X}_stride + offset_of_${x}(&extra, matrix)
           + operand_index(${X}_K_MAJOR, ${corner}, start, ld${x});
@   end
@ end
    const uint a_term = A_K_MAJOR ? 1 : a_ld, b_term = B_K_MAJOR ? 1 : b_ld;

    // A run that straddles an edge reaches into the next terms, so then the last few are left to the second loop.
    int left = clip(k - start, share), spare = 0;
@ for _, it in ipairs { a, b } do
@   if not (it.k_major or it.packed) and it.run > 1 then
    if ((${it.name:lower()}_last + 1) % ${it.name}_RUN != 0)
        spare = ${math.max(a.run, b.run) - 1};
@   end
@ end
    block accumulators;
    FOR_BLOCK(i, j, 1)
        accumulators[j][i] = zero();
    #pragma unroll 1
    for (; left >= KWG + spare; left -= KWG, a += KWG * a_term, b += KWG * b_term) {
@ if b.shuffled then
        number own[B_COUNT]; // each work-item of the sub-group loads one term of B
        read_${b.k_major and "term" or "runs"}_of_b(own, B, b, b_ld, b_first, b_last, get_sub_group_local_id() % KWG);
@ end
        UNROLLED for (uint t = 0; t < KWG; t += TERMS) {
            number from_a[TERMS * A_COUNT], from_b[TERMS * B_COUNT];
            read_terms_of_a(from_a, A, a, a_ld, a_first, a_last, t);
@ if b.shuffled then
            UNROLLED for (uint i = 0; i < TERMS * B_COUNT; i++)
                from_b[i] = from_work_item(own[i % B_COUNT], t + i / B_COUNT);
@ else
            read_terms_of_b(from_b, B, b, b_ld, b_first, b_last, t);
@ end
            UNROLLED for (int l = 0; l < TERMS; l++)
                add_term(accumulators, from_a, from_b, l);
        }
    }
    #pragma unroll 1
    for (; left > 0; left--, a += a_term, b += b_term) {
        number from_a[A_COUNT * A_NEXT_OUTER], from_b[B_COUNT * B_NEXT_OUTER];
        read_term_of_a(from_a, A, a, a_ld, a_first, a_last, 0);
        read_term_of_b(from_b, B, b, b_ld, b_first, b_last, 0);
        add_term(accumulators, from_a, from_b, 0);
    }

    const long row = corner.s0 + a_first, column = corner.s1 + b_first;
    const int rows = a_last + 1 - a_first, columns = b_last + 1 - b_first;
@ if launches "xgemm_reduce" then
    if (get_num_groups(1) > 1) {
        const long part = matrix * get_num_groups(1) + get_group_id(1);
        partial += partial_offset + part * partial_stride + column * partial_ld + row;
        write_partial_sums(accumulators, partial, partial_ld, rows, columns);
        return;
    }
@ end
    global output_t *c = C + C_offset + matrix * C_stride + offset_of_c(&extra, matrix) + column * ldc + row;
    const output out = {c, ldc, row, column, matrix, from_scalar(beta), from_scalar(alpha), extra};
    write_block(accumulators, &out, rows, columns);
}
