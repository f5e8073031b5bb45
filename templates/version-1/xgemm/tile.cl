@ -- What the GPU forms share. The includer describes a work-item's block of sums in the global `block`: it has
@ -- `rows` and `columns`, which lie in C in runs of `row_run` and `column_run`, `row_step` and `column_step` apart.
@ function width(count) return count > 1 and count or "" end
@ -- An operand's tile has an outer side, along m or n, and a depth. It is `deep` if k runs down its stored columns.
@ operands = {
@   { name = "a", buffer = "A", ld = "lda", extent = "m", side = MWG, first = "corner.s0", deep = transa ~= "N" },
@   { name = "b", buffer = "B", ld = "ldb", extent = "n", side = NWG, first = "corner.s1", deep = transb == "N" },
@ }
@ operands[1].conjugated, operands[2].conjugated = transa == "C", transb == "C"
${helpers}

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define FOR_EACH_SUM(step) \
    UNROLLED for (int j = 0; j < ${block.columns}; j++) UNROLLED for (int i = 0; i < ${block.rows}; i += step)

// Where sums[j][i] belongs, from the work-item's first element of C.
INLINE int row_of(const int i) { return i / ${block.row_run} * ${block.row_step} + i % ${block.row_run}; }
INLINE int column_of(const int j) { return j / ${block.column_run} * ${block.column_step} + j % ${block.column_run}; }

INLINE int clip(const long extent, const int most) { return (int)min(extent, (long)most); }

INLINE bool is_aligned(global const void *start, const long ld_bytes, const int bytes)
{
    return (((size_t)start | ld_bytes) & (bytes - 1)) == 0;
}

// A tile's first row and column. Tiles are numbered along bands of 8, so that those in flight share cached operands.
INLINE long2 tile_corner(const uint tile, const long m, const long n)
{
    const uint down = (m + ${MWG - 1}) / ${MWG}, across = (n + ${NWG - 1}) / ${NWG};
    const uint band = tile / across / 8 * 8, height = min(down - band, 8u), place = tile - band * across;
    return (long2)((long)(band + place % height) * ${MWG}, (long)(place / height) * ${NWG});
}
@ if launches "xgemm_align" then
@   local RUN = 16 // precision.input.bytes
@   local bits = ({ [16] = "uchar", [8] = "ushort", [4] = "uint", [2] = "ulong" })[RUN]

// Copies a matrix to where its columns are aligned, in runs of 16 bytes that end in zeros.
${kernel "xgemm_align"}
{
    const long runs = (rows + ${RUN - 1}) / ${RUN};
    const long column = get_global_id(0) / runs, row = (get_global_id(0) - column * runs) * ${RUN};
    if (column >= columns)
        return;
    from += from_offset + get_group_id(1) * from_stride + column * from_ld + row;
    ${bits} run[${RUN}];
    UNROLLED for (int i = 0; i < ${RUN}; i++)
        run[i] = row + i < rows ? ((global const ${bits} *)from)[i] : 0;
    to += to_offset + get_group_id(1) * to_stride + column * to_ld + row;
    *(global ${bits}${RUN} *)to = vload${RUN}(0, run);
}
@ end
@ if launches "xgemm_reduce" then

// Adds up the slices of k, always in the same order. A column of work-items shares one element.
${kernel "xgemm_reduce"}
{
    local number shares[256];
    const uint x = get_local_id(0), y = get_local_id(1), across = get_local_size(0), sharers = get_local_size(1);
    const uint element = get_global_id(0), row = element % (uint)m, column = element / (uint)m;
    const long matrix = get_group_id(2);
    number sum = zero();
    if (column < n) {
        partial += partial_offset + matrix * slices * partial_stride + column * partial_ld + row;
        // Eight loads at a time, with no branch between them, so that they overlap.
        for (uint slice = y; slice < slices;)
            UNROLLED for (int i = 0; i < 8; i++, slice += sharers) {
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
    global output_t *c = C + C_offset + matrix * C_stride + column * ldc + row;
    sum = mul(from_scalar(alpha), sum);
    if (!is_zero(from_scalar(beta)))
        sum = mul_add(from_scalar(beta), load_output(c), sum);
    store(sum, c);
}
@ end
