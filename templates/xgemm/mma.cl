@ local I = instruction
@ local height, width = MWG // MWARPS, NWG // NWARPS
@ local a_fragments, b_fragments = height // I.n, width // I.m
@ -- A warp's fragments lie side by side. Warps of one lane take turns instead, so that neighbours read neighbours.
@ local a_step, b_step = I.lanes > 1 and I.n or MWARPS, I.lanes > 1 and I.m or NWARPS
@
@ -- Where a lane's sums lie along the instruction's rows (axis 1) or columns (2), if fragments are `fragment_step`
@ -- apart: their `count`, in runs of `run` that are `step` apart, and the `rank` of each among them.
@ local function spread(axis, fragment_step)
@   local is_held, offsets, rank_of, rank = {}, {}, {}, {}
@   for i = 0, I.c.elements - 1 do is_held[select(axis, I.c.place(0, i))] = true end
@   for offset in sorted(is_held) do rank_of[offset], offsets[#offsets + 1] = #offsets, offset end
@   for i = 0, I.c.elements - 1 do rank[i] = rank_of[select(axis, I.c.place(0, i))] end
@   local run = 1
@   while is_held[run] do run = run + 1 end
@   return { count = #offsets, run = run, step = offsets[run + 1] or fragment_step, rank = rank }
@ end
@ local down, across = spread(2, a_step), spread(1, b_step)
// GEMM by matrix instructions. A work-group computes ${MWG} x ${NWG} of C, and a warp ${height} x ${width}.
// The instructions compute the transpose of the tile, so that neighbouring sums lie down C's columns. So their A is a
// fragment of our B, and their B one of our A.
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })
@ if launches "xgemm_transpose" then include "xgemm/transpose.cl" end

enum {
    KWG = ${KWG}, STAGES = ${STAGES}, // terms in a stage, and stages in flight
    MWARPS = ${MWARPS}, NWARPS = ${NWARPS}, ITEMS = ${ITEMS},
    STEP_TERMS = ${I.k}, STEPS = KWG / STEP_TERMS, // a step takes the terms of one instruction
    B_TILE = ${a_tile.size}, STAGE = ${STAGE} // a stage holds a tile of A and then one of B
};

@ include("common/matrix.cl", { instruction = I, items = ITEMS })
#undef UNROLLED
#define UNROLLED MATRIX_UNROLLED

@ include("xgemm/block.cl", {
@   rows = down.count * a_fragments, row_run = down.run, row_step = down.step,
@   columns = across.count * b_fragments, column_run = across.run, column_step = across.step,
@ })

// What a work-group has yet to copy of A or B.
typedef struct {
    global const input_t *tile; // the next one
    long ld;
    int outer; // how many of the tile's outer indices exist
    int alignment; // of its columns, in bytes
} operand;

INLINE int alignment_of(global const input_t *start, const long ld)
{
    return is_aligned(start, ld * sizeof *start, 32) ? 32 : is_aligned(start, ld * sizeof *start, 16) ? 16 : 1;
}

@ include("xgemm/mma-fragments.cl", { name = "A", tile = a_tile, fragments = a_fragments, step = a_step })

@ include("xgemm/mma-fragments.cl", { name = "B", tile = b_tile, fragments = b_fragments, step = b_step })

@ if ASYNC then
@   include "xgemm/mma-async.cl"
@ else
@   include("xgemm/mma-staged.cl", { name = "A", tile = a_tile })

@   include("xgemm/mma-staged.cl", { name = "B", tile = b_tile })
@ end

// A warp's fragments for one step.
typedef struct { a_fragments a; b_fragments b; } factors;

INLINE void read_factors(const matrix_unit unit, factors *terms, local const input_t *stage, const int x, const int y,
                         const int step)
{
    read_a(unit, &terms->a, stage, x, step * STEP_TERMS);
    read_b(unit, &terms->b, stage + B_TILE, y, step * STEP_TERMS);
}

@ include("xgemm/mma-terms.cl", { down = down, across = across })

// Work-group (i, j, b) takes tile i of matrix b, and the j-th `share` of its terms.
MATRIX_KERNEL
${kernel "xgemm_mma"}
{
    local input_t tiles[STAGES * STAGE] __attribute__((aligned(128)));
    MATRIX_UNIT(unit);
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
    const int lane_id = get_local_id(0) % MATRIX_LANES, warp = get_local_id(0) / MATRIX_LANES;
    const int x = warp % MWARPS * ${I.lanes > 1 and height or 1}, y = warp / MWARPS * ${I.lanes > 1 and width or 1};

@ if ASYNC then
    // All stages but one are filled ahead. The spare one is filled while the others are multiplied.
    copy_queue copies = {0};
    int stage = 0, spare = 0, uncopied = depth;
    #pragma unroll 1
    for (; spare < (STAGES - 1) * STAGE; spare += STAGE) {
        copy_a(&copies, tiles + spare, &a, uncopied);
        copy_b(&copies, tiles + spare + B_TILE, &b, uncopied);
        uncopied -= KWG;
        commit_stage(&copies);
    }
    block accumulators;
    FOR_BLOCK(i, j, 1)
        accumulators[j][i] = zero();
    factors terms[2];
    await_stage(&copies);
    read_factors(unit, &terms[0], tiles, x, y, 0);

    // Each step reads the next one's fragments before it multiplies its own. The first steps also start the copies.
    #pragma unroll 1
    for (int left = depth; left > 0; left -= KWG) {
        UNROLLED for (int step = 0; step < STEPS; step++) {
            if (step == STEPS - 1) {
                await_stage(&copies);
                spare = stage;
                stage = stage == (STAGES - 1) * STAGE ? 0 : stage + STAGE;
            }
            read_factors(unit, &terms[(step + 1) % 2], tiles + stage, x, y, (step + 1) % STEPS);
            add_terms(unit, accumulators, &terms[step % 2]);
            if (step == 0)
                copy_a(&copies, tiles + spare, &a, uncopied);
            if (step == (STEPS > 2 ? 1 : 0)) {
                copy_b(&copies, tiles + spare + B_TILE, &b, uncopied);
                uncopied -= KWG;
                commit_stage(&copies);
            }
        }
    }
@ else
    block accumulators;
    FOR_BLOCK(i, j, 1)
        accumulators[j][i] = zero();

    // Each pass multiplies one stage while it fills the other. The first has nothing to multiply, and the last to fill.
    #pragma unroll 1
    for (int left = depth, spare = 0; left > -KWG; left -= KWG, spare = STAGE - spare) {
        a_cells held_a;
        b_cells held_b;
        start_copy_a(&held_a, tiles + spare, &a, left);
        start_copy_b(&held_b, tiles + spare + B_TILE, &b, left);
@   -- With all of a dot product's many steps unrolled, compilers read so far ahead that they spill.
        if (left < depth)
            ${I.lanes > 1 and "UNROLLED" or '_Pragma("unroll 2")'} for (int step = 0; step < STEPS; step++) {
                factors terms;
                read_factors(unit, &terms, tiles + (STAGE - spare), x, y, step);
                add_terms(unit, accumulators, &terms);
            }
        finish_copy_a(&held_a, tiles + spare);
        finish_copy_b(&held_b, tiles + spare + B_TILE);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
@ end

    const long row = corner.s0 + x + matrix_c_column(lane_id, 0), column = corner.s1 + y + matrix_c_row(lane_id, 0);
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
