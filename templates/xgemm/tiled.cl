@ local row_run, column_run = math.min(MWI, WIDEST), math.min(NWI, WIDEST)
@ local M, N = row_run > 1 and row_run or "", column_run > 1 and column_run or ""
// GEMM through local memory. A work-group computes ${MWG} x ${NWG} of C, and a work-item ${MWI} x ${NWI}.
// While one stage of ${KWG} terms is multiplied the next is fetched into registers, so a step needs one barrier.
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })

enum {
    KWG = ${KWG}, // terms in a stage
    MDIMC = ${MDIMC}, NDIMC = ${NDIMC}, KDIMC = ${KDIMC}, // the work-group is KDIMC k-slices of MDIMC x NDIMC
    SLICE_ITEMS = MDIMC * NDIMC, ITEMS = ${ITEMS},
    SLICE_TERMS = KWG / KDIMC, // those of a stage that one k-slice multiplies
    FETCH_EARLY = ${FETCH == "early" and 1 or 0}, // whether the next loads are issued before a step's barrier
    B_TILE = ${KWG * a_tile.pitch}, STAGE = ${STAGE}, // a stage holds a tile of A and then one of B
    LOCAL_NUMBERS = ${LOCAL_NUMBERS}
};

@ include("xgemm/block.cl", {
@   rows = MWI, row_run = row_run, row_step = MDIMC * row_run,
@   columns = NWI, column_run = column_run, column_step = NDIMC * column_run,
@ })

@ include("xgemm/tiled-operand.cl", { name = "A", tile = a_tile, vector = VWM })

@ include("xgemm/tiled-operand.cl", { name = "B", tile = b_tile, vector = VWN })

// The elements of A and B that make one term of a block.
typedef struct { number a[BLOCK_ROWS], b[BLOCK_COLUMNS]; } factors;

INLINE void read_factors(factors *term, local const number *a, local const number *b, const int l)
{
    UNROLLED for (int i = 0; i < BLOCK_ROWS; i += ROW_RUN)
        store_private${M}(loada_local${M}(a + l * A_PITCH + row_of(i)), term->a + i);
    UNROLLED for (int j = 0; j < BLOCK_COLUMNS; j += COLUMN_RUN)
        store_private${N}(loada_local${N}(b + l * B_PITCH + column_of(j)), term->b + j);
}

// Sweeps to and fro, so that each product shares a factor with the one before.
INLINE void add_term(block accumulators, const factors *term)
{
@ if SWEEP == "columns" then
    UNROLLED for (int j = 0; j < BLOCK_COLUMNS; j++)
        UNROLLED for (int step = 0; step < BLOCK_ROWS; step++) {
            const int i = j % 2 ? BLOCK_ROWS - 1 - step : step;
            accumulators[j][i] = mul_add(term->a[i], term->b[j], accumulators[j][i]);
        }
@ else
    UNROLLED for (int i = 0; i < BLOCK_ROWS; i++)
        UNROLLED for (int step = 0; step < BLOCK_COLUMNS; step++) {
            const int j = i % 2 ? BLOCK_COLUMNS - 1 - step : step;
            accumulators[j][i] = mul_add(term->a[i], term->b[j], accumulators[j][i]);
        }
@ end
}

// Adds all the k-slices' accumulators into those of the first. The upper half of the slices hands its blocks to the
// lower half through `buffer`, as many slices at once as there is room for, until one is left.
INLINE void add_slices(block accumulators, local number *buffer, const int slice, const int id)
{
    enum { TILE = MWG * NWG, ROOM = LOCAL_NUMBERS / TILE };
    for (int slices = KDIMC, giving; slices > 1; slices -= giving) {
        giving = min(slices / 2, (int)ROOM);
        const int giver = slice - (slices - giving);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (giver >= 0 && giver < giving)
            FOR_BLOCK(i, j, 1)
                buffer[giver * TILE + (j * BLOCK_ROWS + i) * SLICE_ITEMS + id] = accumulators[j][i];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (slice < giving)
            FOR_BLOCK(i, j, 1)
                accumulators[j][i] =
                    add(accumulators[j][i], buffer[slice * TILE + (j * BLOCK_ROWS + i) * SLICE_ITEMS + id]);
    }
}

// Work-group (i, j, b) takes tile i of matrix b, and the j-th `share` of its terms.
${kernel "xgemm_tiled"}
{
    local number tiles[LOCAL_NUMBERS] __attribute__((aligned(${WIDEST * precision.accumulator.bytes})));
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long2 corner = tile_corner(get_group_id(0), m, n);
    // On PoCL a skipped tile still takes one term, because a return ahead of these barriers is miscompiled.
    const bool skipped = is_skipped(&extra, corner, m, n);
@ if extension.overrides "keeps" then
#ifndef POCL_DEVICE_ADDRESS_BITS
    if (skipped)
        return;
#endif
@ end
    const long matrix = get_group_id(2), start = get_group_id(1) * share;
    const int depth = skipped ? 1 : clip(k - start, share);
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix)
       + operand_index(A_K_MAJOR, corner.s0, start, lda);
    const int a_outer = clip(m - corner.s0, MWG);
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix)
       + operand_index(B_K_MAJOR, corner.s1, start, ldb);
    const int b_outer = clip(n - corner.s1, NWG);

    const int id = get_local_id(0) % SLICE_ITEMS, slice = KDIMC > 1 ? get_local_id(0) / SLICE_ITEMS : 0;
@ if MDIMC > 1 and NDIMC > 1 then
    // Four neighbouring work-items form a square, so that each read of local memory serves two of them.
    const int x = id % 2 + id / 4 % (MDIMC / 2) * 2, y = id / 2 % 2 + id / (2 * MDIMC) * 2;
@ else
    const int x = id % MDIMC, y = id / MDIMC;
@ end
    local const number *a = tiles + slice * (SLICE_TERMS * A_PITCH) + x * ROW_RUN;
    local const number *b = tiles + B_TILE + slice * (SLICE_TERMS * B_PITCH) + y * COLUMN_RUN;

    // Only the last stage of k may be short. It is taken first, so that the loop need not test for an edge.
    const int last = (depth - 1) / KWG * KWG;
    a_share next_a;
    fetch_a(&next_a, A + operand_index(A_K_MAJOR, 0, last, lda), lda, a_outer, depth - last);
    b_share next_b;
    fetch_b(&next_b, B + operand_index(B_K_MAJOR, 0, last, ldb), ldb, b_outer, depth - last);
    store_a(&next_a, tiles);
    store_b(&next_b, tiles + B_TILE);
    if (FETCH_EARLY && last > 0) {
        A = fetch_whole_a(&next_a, A, lda, a_outer);
        B = fetch_whole_b(&next_b, B, ldb, b_outer);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    block accumulators;
    FOR_BLOCK(i, j, 1)
        accumulators[j][i] = zero();
    factors term, next;
    read_factors(&term, a, b, 0);
    #pragma unroll 1
    for (int stage = 0, left = last; left >= 0; left -= KWG) {
        if (!FETCH_EARLY && left > 0) {
            A = fetch_whole_a(&next_a, A, lda, a_outer);
            B = fetch_whole_b(&next_b, B, ldb, b_outer);
        }
        #pragma unroll${KWI < KWG // KDIMC and " " .. KWI or ""}
        for (int l = 1; l < SLICE_TERMS; l++) {
            read_factors(&next, a + stage, b + stage, l);
            add_term(accumulators, &term);
            term = next;
        }
        // The stage's last term is added after the barrier, while the next stage's first is read.
        stage ^= STAGE;
        store_a(&next_a, tiles + stage);
        store_b(&next_b, tiles + stage + B_TILE);
        if (FETCH_EARLY && left > KWG) {
            A = fetch_whole_a(&next_a, A, lda, a_outer);
            B = fetch_whole_b(&next_b, B, ldb, b_outer);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        read_factors(&next, a + stage, b + stage, 0);
        add_term(accumulators, &term);
        term = next;
    }
    if (KDIMC > 1)
        add_slices(accumulators, tiles, slice, id);
    if (slice > 0 || skipped)
        return;

    const long row = corner.s0 + x * ROW_RUN, column = corner.s1 + y * COLUMN_RUN;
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
