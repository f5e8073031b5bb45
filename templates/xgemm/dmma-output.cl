@ -- How dmma.cl gets from its warps' sums to C. They pass through local memory, so that a warp writes a stretch of one
@ -- column, whatever C's alignment. It takes the `parts` of a number, as the suffixes that name them.
@ local block_size = c_blocks.rows * c_blocks.columns
@ local room = math.max(MWG * NWG * KWARPS // ITEMS - block_size, 8) -- numbers, in the registers that the sums had
enum {
    SUMS_PITCH = ${SUMS_PITCH}, SUMS = NWG * SUMS_PITCH, // one k-slice's tile in local memory
    C_DOWN = ${c_blocks.down}, C_ACROSS = ITEMS / C_DOWN, // the work-items' grid over the tile
    SLICES_AT_ONCE = ${math.max(math.min(room // block_size, 8), 1)}
};

// A work-item takes blocks of the tile, whose rows are C_DOWN apart and whose columns C_ACROSS.
enum { BLOCK_ROWS = ${c_blocks.rows}, BLOCK_COLUMNS = ${c_blocks.columns} };
typedef number block[BLOCK_COLUMNS][BLOCK_ROWS];
#define FOR_BLOCK(i, j) \
    UNROLLED for (int j = 0; j < BLOCK_COLUMNS; j++) UNROLLED for (int i = 0; i < BLOCK_ROWS; i++)

INLINE long place_in_block(const int i, const int j, const long ld) { return j * C_ACROSS * ld + i * C_DOWN; }

// Loops over the first columns of a work-item's blocks.
#define FOR_BLOCKS(y, columns) \
    _Pragma("unroll 1") for (int y = get_local_id(0) / C_DOWN; y < (columns); y += BLOCK_COLUMNS * C_ACROSS)

// Rounds a warp's sums to the precision. Each lane has pairs of them down a column.
INLINE void store_sums(warp_sums sums, local number *to, const int lane_id)
{
    to += matrix_c_row(lane_id, 0) * SUMS_PITCH + matrix_c_column(lane_id, 0);
    UNROLLED for (int j = 0; j < B_FRAGMENTS; j++)
        UNROLLED for (int i = 0; i < A_FRAGMENTS; i++)
            UNROLLED for (int r = 0; r < MATRIX_C_ELEMENTS; r += 2) {
                number pair[2];
@ for _, part in ipairs(parts) do
                pair[0]${part} = sums[j][i]${part}[r], pair[1]${part} = sums[j][i]${part}[r + 1];
@ end
                storea_local2(load_private2(pair),
                              to + (j * MATRIX_M + matrix_c_row(0, r)) * SUMS_PITCH + i * MATRIX_N);
            }
}

// Adds up a block over the work-group's k-slices of warps.
INLINE void add_warps(block sums, local const number *from)
{
    FOR_BLOCK(i, j) {
        local const number *first = from + place_in_block(i, j, SUMS_PITCH);
        sums[j][i] = loada_local(first);
        UNROLLED for (int slice = 1; slice < KWARPS; slice++)
            sums[j][i] = add(sums[j][i], loada_local(first + slice * SUMS));
    }
}

// Adds up a block over the work-groups of its tile, always in the same order. Several loads are in flight at once.
INLINE void add_slices(block sums, global const number *from, const int slices)
{
    FOR_BLOCK(i, j)
        sums[j][i] = zero();
    #pragma unroll 1
    for (int left = slices; left > 0; left -= SLICES_AT_ONCE, from += SLICES_AT_ONCE * MWG * NWG) {
        block terms[SLICES_AT_ONCE];
        UNROLLED for (int slice = 0; slice < SLICES_AT_ONCE; slice++)
            FOR_BLOCK(i, j)
                terms[slice][j][i] =
                    slice < left ? loada_global(from + slice * MWG * NWG + place_in_block(i, j, MWG)) : zero();
        UNROLLED for (int slice = 0; slice < SLICES_AT_ONCE; slice++)
            FOR_BLOCK(i, j)
                sums[j][i] = add(sums[j][i], terms[slice][j][i]);
    }
}

// C has `rows` and `columns` from the block's first element on.
INLINE bool is_written(const output *out, const int i, const int j, const int rows, const int columns)
{
    return (i * C_DOWN < rows & j * C_ACROSS < columns) && is_kept(out, i * C_DOWN, j * C_ACROSS);
}

INLINE void read_block(block old, const output *out, const int rows, const int columns)
{
    FOR_BLOCK(i, j)
        old[j][i] = zero();
    if (!is_zero(beta_for(out)))
        FOR_BLOCK(i, j)
            if (is_written(out, i, j, rows, columns))
                old[j][i] = load_output(out->first + place_in_block(i, j, out->ld));
}

// Takes a block through the output function.
INLINE void write_block(block sums, block old, const output *out, const int rows, const int columns)
{
    FOR_BLOCK(i, j)
        sums[j][i] = times_alpha(out, sums[j][i]);
    if (!is_zero(beta_for(out)))
        FOR_BLOCK(i, j)
            sums[j][i] = plus_beta_times(out, sums[j][i], old[j][i]);
    FOR_BLOCK(i, j)
        if (is_written(out, i, j, rows, columns))
            store(finished(out, sums[j][i], i * C_DOWN, j * C_ACROSS), out->first + place_in_block(i, j, out->ld));
}

// Whether this is the last of `count` work-groups to get here. If so, it sees all that the others wrote before, and the
// counter is zero again.
INLINE bool arrives_last(global uint *counter, const uint count, local uint *earlier)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
@ if instruction.emulated then
        if ((*earlier = atomic_inc(counter)) == count - 1)
            atomic_xchg(counter, 0);
@ else
        uint old;
        __asm__ volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                         : "=r"(old) : "l"(counter), "r"(count - 1) : "memory");
        *earlier = old;
@ end
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *earlier == count - 1;
}

// Has the second-level cache fetch a tile of C while its terms are summed.
INLINE void prefetch_c(global const output_t *c, const long ld, const int rows, const int columns)
{
@ if not instruction.emulated then
    enum { STRIDE = 128 / sizeof(output_t), DOWN = (MWG + STRIDE - 1) / STRIDE };
    #pragma unroll 1
    for (uint i = get_local_id(0); i < DOWN * columns; i += ITEMS)
        __asm__ volatile("prefetch.global.L2 [%0];"
                         :: "l"(c + i / DOWN * ld + min((int)(i % DOWN * STRIDE), rows - 1)));
@ end
}
