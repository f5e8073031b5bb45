// Tensor cores, fed from the blocks. Each work-group stays on its compute unit and takes tiles in turn, and its copies
// run on from one tile into the next. The warps of a slice share their span of B, which has a ring of its own.
@ include("common/matrix.cl", { instruction = instruction, items = WGS })
#define meet() barrier(CLK_LOCAL_MEM_FENCE)
@ include("xqgemm/fragments.cl", { copies = STAGES * (WARP_ROWS * CHUNKS // 32 + 1 + NWG) })
@ include("matrix/ldmatrix.cl", { instruction = instruction, name = "load_four", count = 4, transposed = false })

enum { MT = ${MT}, NWG = ${NWG}, NT = (NWG + 7) / 8, SUMS = MT * NT * 4, COLUMN_CHUNKS = SPAN / 8 + 1 };

// A step of a tile, as a warp sees it, and its place in the rings. The phase flips with each lap.
typedef struct {
    uint tile, step, row, column, stage, phase;
    rows_t rows;
} cursor;

// Tiles with the same rows are neighbours, so that those are read from memory only once.
INLINE void enter_tile(cursor *at, const uint tile, const uint warp, const weights_t *weights, const uint across)
{
    const uint down = across > 1 ? tile / across : tile;
    at->tile = tile;
    at->step = 0;
    at->row = down * ROWS + warp * WARP_ROWS;
    at->column = (tile - down * across) * NWG;
    find_rows(weights, at->row, &at->rows);
}

INLINE void advance(cursor *at)
{
    at->step++;
    at->phase ^= at->stage == STAGES - 1;
    at->stage = at->stage == STAGES - 1 ? 0 : at->stage + 1;
}
@ if BULK then

@   include "matrix/hopper.cl"

// The slices share one ring, and Hopper's copy engine brings a step of each row in one piece.
INLINE void copy_rows(const cursor *at, const uint slice, local uint4 *ring, const uint mbarrier)
{
    const uint span = at->step * SLICES, i = slice + LANE * SLICES;
    const uint bytes = min(at->rows.bytes - span * SPAN_BYTES, (uint)SLICES * SPAN_BYTES);
    if (get_local_id(0) == 0)
        arrive_expecting(mbarrier, ROWS * bytes);
    if (i < WARP_ROWS)
        __asm__ volatile(READ_ONCE("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
                                   "[%0], [%1], %2, [%3]")
                         :: "r"(address(ring + at->stage * STAGE_CHUNKS + i * PITCH)),
                            "l"(at->rows.base + start_of(&at->rows, i, span)), "r"(bytes), "r"(mbarrier) : "memory");
}
@ end

// Starts to copy a span of each column. The warps of a slice take them in turn.
INLINE void copy_columns(copy_queue *queue, global const input_t *B, const long ldb, const int columns, const uint k,
                         const uint span, const uint warp, local uint4 *stage)
{
    const uint l = span * SPAN + 8 * LANE;
    UNROLLED for (int first = 0; first < NWG; first += WARPS) {
        const int j = first + warp;
        if (j < min(columns, NWG))
            CP_ASYNC(queue, stage + j * COLUMN_CHUNKS + LANE, B + j * ldb + l, 16, l < k ? 16 : 0);
    }
}

INLINE void multiply_span(const matrix_unit unit, const cursor *at, const uint slice, local const uint4 *ring,
                          local const uint4 *columns, float sums[SUMS])
{
    block_t rows[2 * MT];
    UNROLLED for (int i = 0; i < 2 * MT; i++)
@ if BULK then
        rows[i] = (block_t)(ring + at->stage * STAGE_CHUNKS + (8 * i + LANE / 4) * PITCH) + slice * SPAN_BYTES;
@ else
        rows[i] = staged_row(ring + at->stage * STAGE_CHUNKS, &at->rows, 8 * i + LANE / 4, at->step * SLICES + slice);
@ end
    columns += LANE % 8 % NWG * COLUMN_CHUNKS + LANE / 8;
    MATRIX_UNROLLED for (int l = 0; l < SPAN; l += 64) {
        uint a[MT][16];
        UNROLLED for (int i = 0; i < MT; i++)
            decode_terms(rows + 2 * i, l, a[i]);
        MATRIX_UNROLLED for (int turn = 0; turn < 2 * NT; turn++) {
            const int run = turn / NT, j = turn % NT;
            uint b[4];
            load_four(unit, b, columns, 16 * 8 * j * COLUMN_CHUNKS + 2 * (l + 32 * run));
            MATRIX_UNROLLED for (int i = 0; i < 2 * MT; i++)
                matrix_mul_add(unit, sums + (i % MT * NT + j) * 4, a[i % MT] + 8 * run + i / MT * 4, b + i / MT * 2);
        }
    }
}

MATRIX_KERNEL ${kernel "xqgemm"}
{
    local uint4 rings[${RINGS}][RING_CHUNKS], columns[SLICES][STAGES][NWG * COLUMN_CHUNKS];
    local float partial[(SLICES - 1) * WARPS * 32 * SUMS + 1];
    MATRIX_UNIT(unit);
    const uint id = get_local_id(0) / 32, warp = id % WARPS, slice = id / WARPS;
    const uint across = ((uint)n + NWG - 1) / NWG, tiles = ((uint)m + ROWS - 1) / ROWS * across;
    const uint steps = ((uint)k + SLICES * SPAN - 1) / (SLICES * SPAN);
    const weights_t weights = {A, A_offset, lda, m, k};
    local uint4 *ring = rings[${BULK and "warp" or "id"}];
@ if BULK then
    local ulong mbarriers[STAGES];
    if (get_local_id(0) < STAGES)
        start_mbarrier(address(mbarriers + LANE), 1);
    fence_async();
@ end
    cursor ahead = {0};
    enter_tile(&ahead, get_group_id(0), warp, &weights, across);
    cursor now = ahead;
    copy_queue queue = {0};
    float sums[SUMS] = {0};

    for (int lead = 0; now.tile < tiles; lead++) {
        if (lead >= STAGES - 1)
            CP_ASYNC_WAIT(&queue, ${STAGES - 2});
@ if WARPS == 1 and not (BULK or instruction.emulated) then
        __asm__ volatile("bar.warp.sync -1;" ::: "memory");
@ else
        barrier(CLK_LOCAL_MEM_FENCE);
@ end
        if (ahead.tile < tiles) {
            const uint span = ahead.step * SLICES + slice;
@ if BULK then
            copy_rows(&ahead, slice, ring, address(mbarriers + ahead.stage));
@ else
            copy_span(&queue, &ahead.rows, span, ring + ahead.stage * STAGE_CHUNKS);
@ end
            copy_columns(&queue, B + B_offset + ahead.column * ldb, ldb, n - ahead.column, k, span, warp,
                         columns[slice][ahead.stage]);
            advance(&ahead);
            if (ahead.step == steps)
                enter_tile(&ahead, ahead.tile + get_num_groups(0), warp, &weights, across);
        }
        CP_ASYNC_COMMIT(&queue);
        if (lead < STAGES - 1)
            continue;

@ if BULK then
        await(address(mbarriers + now.stage), now.phase);
        if ((now.step * SLICES + slice) * SPAN < (uint)k)
            multiply_span(unit, &now, slice, ring, columns[slice][now.stage], sums);
@ else
        multiply_span(unit, &now, slice, ring, columns[slice][now.stage], sums);
@ end
        advance(&now);
        if (now.step < steps)
            continue;

        add_slices(sums, SUMS, partial, warp, slice);
        UNROLLED for (int i = 0; i < MT && slice == 0; i++)
            write_sums(sums + i * NT * 4, C + C_offset + now.column * ldc + now.row + 16 * i, ldc, m - now.row - 16 * i,
                       n - now.column, alpha, beta);
        UNROLLED for (int i = 0; i < SUMS; i++)
            sums[i] = 0;
        enter_tile(&now, now.tile + get_num_groups(0), warp, &weights, across);
    }
}
