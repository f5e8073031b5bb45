@ local a_fragments, b_fragments = MWG // MWARPS // 8, NWG // NWARPS // 8
@ local instruction_rows, instruction_terms = SHAPE:match "m(%d+)n8k(%d+)"
@ local k_fragments = instruction_terms // FRAGMENT_TERMS
// GEMM on tensor cores. A work-group computes ${MWG} x ${NWG} of C, and a warp ${MWG // MWARPS} x ${NWG // NWARPS}.
// The instructions compute the transpose of the tile, so that a lane's pairs of accumulators lie down C's columns.
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })

enum {
    KWG = ${KWG}, STAGES = ${STAGES}, // terms in a stage, and stages in flight
    MWARPS = ${MWARPS}, NWARPS = ${NWARPS}, ITEMS = ${ITEMS},
    STEP_TERMS = ${instruction_terms}, STEPS = KWG / STEP_TERMS, // a step takes the terms of one instruction,
    K_FRAGMENTS = ${k_fragments}, // which are this many fragments deep
    B_TILE = ${a_tile.size}, STAGE = ${STAGE} // a stage holds a tile of A and then one of B
};

@ include("xgemm/block.cl", {
@   rows = 2 * a_fragments, row_run = 2, row_step = 8, columns = b_fragments, column_run = 1, column_step = 8,
@ })

// A warp holds 8 outer indices by ${FRAGMENT_TERMS} terms of an operand in one register of each lane.
typedef ${precision.input.bytes == 2 and "uint" or "number"} fragment;

// What a work-group has yet to copy of A or B.
typedef struct {
    global const input_t *tile; // the next one
    long ld;
    int outer; // how many of the tile's outer indices exist
    int alignment; // of its columns, in bytes
} operand;

INLINE uint address(local const void *p) { return (uint)(size_t)p; }

INLINE int alignment_of(global const input_t *start, const long ld)
{
    return is_aligned(start, ld * sizeof *start, 32) ? 32 : is_aligned(start, ld * sizeof *start, 16) ? 16 : 1;
}

@ include("xgemm/mma-operand.cl", { name = "A", tile = a_tile, fragments = a_fragments })

@ include("xgemm/mma-operand.cl", { name = "B", tile = b_tile, fragments = b_fragments })

// A warp's fragments for one step.
typedef struct { a_fragments a; b_fragments b; } factors;

INLINE void read_factors(factors *terms, local const input_t *stage, const int x, const int y, const int step)
{
    read_a(&terms->a, stage, x, step * STEP_TERMS);
    read_b(&terms->b, stage + B_TILE, y, step * STEP_TERMS);
}

@ include("xgemm/mma-instruction.cl", { n_fragments = instruction_rows // 8, k_fragments = k_fragments })

// Says that all the copies of a stage have been started.
INLINE void commit_stage(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for the oldest of the stages that are being copied.
INLINE void await_stage(void)
{
    __asm__ volatile("cp.async.wait_group ${STAGES - 2};" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Work-group (i, j, b) takes tile i of matrix b, and the j-th `share` of its terms.
${kernel "xgemm_mma"}
{
    local input_t tiles[STAGES * STAGE] __attribute__((aligned(128)));
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long2 corner = tile_corner(get_group_id(0), m, n);
    if (is_skipped(&extra, corner, m, n))
        return;
    const long matrix = get_group_id(2), start = get_group_id(1) * share;
    const int depth = clip(k - start, share);
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix)
       + operand_index(A_K_MAJOR, corner.s0, start, lda);
    operand a = {A, lda, clip(m - corner.s0, MWG), alignment_of(A, lda)};
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix)
       + operand_index(B_K_MAJOR, corner.s1, start, ldb);
    operand b = {B, ldb, clip(n - corner.s1, NWG), alignment_of(B, ldb)};
    const int lane_id = get_local_id(0) % 32, warp = get_local_id(0) / 32;
    const int x = warp % MWARPS * (MWG / MWARPS), y = warp / MWARPS * (NWG / NWARPS);

    // All stages but one are filled ahead. The spare one is filled while the others are multiplied.
    int stage = 0, spare = 0, uncopied = depth;
    #pragma unroll 1
    for (; spare < (STAGES - 1) * STAGE; spare += STAGE) {
        copy_a(tiles + spare, &a, uncopied);
        copy_b(tiles + spare + B_TILE, &b, uncopied);
        uncopied -= KWG;
        commit_stage();
    }
    block accumulators;
    FOR_BLOCK(i, j, 1)
        accumulators[j][i] = zero();
    factors terms[2];
    await_stage();
    read_factors(&terms[0], tiles, x, y, 0);

    // Each step reads the next one's fragments before it multiplies its own. The first steps also start the copies.
    #pragma unroll 1
    for (int left = depth; left > 0; left -= KWG) {
        UNROLLED for (int step = 0; step < STEPS; step++) {
            if (step == STEPS - 1) {
                await_stage();
                spare = stage;
                stage = stage == (STAGES - 1) * STAGE ? 0 : stage + STAGE;
            }
            read_factors(&terms[(step + 1) % 2], tiles + stage, x, y, (step + 1) % STEPS);
            add_terms(accumulators, &terms[step % 2]);
            if (step == 0)
                copy_a(tiles + spare, &a, uncopied);
            if (step == (STEPS > 2 ? 1 : 0)) {
                copy_b(tiles + spare + B_TILE, &b, uncopied);
                uncopied -= KWG;
                commit_stage();
            }
        }
    }

    const long row = corner.s0 + x + lane_id % 4 * 2, column = corner.s1 + y + lane_id / 4;
    const int rows = clip(m - row, MWG), columns = clip(n - column, NWG);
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
