// GEMM on Hopper's tensor cores. Each work-group stays on its compute unit, and takes tiles of ${MWG} x ${NWG} in turn.
// One warp has the tensor memory accelerator (TMA) fill a ring of stages, each with 128 bytes of terms. A team has a
// warpgroup for every 64 columns of a tile. The instructions compute the transpose of the tile.
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })
@ if launches "xgemm_transpose" then include "xgemm/transpose.cl" end

enum {
    A_K_MAJOR = ${A_K_MAJOR and 1 or 0}, B_K_MAJOR = ${B_K_MAJOR and 1 or 0},
    STAGES = ${RING_STAGES}, STAGE_BYTES = (MWG + NWG) * 128,
    KWG = 128 / sizeof(input_t), // a stage holds this many terms of a tile of A, and then of one of B
    A_COLUMN_BYTES = ${A_COLUMN_BYTES}, // of a box
    TEAMS = ${TEAMS}, WARPS = NWG / 16, // in a team
    TMA_WARP = ${ITEMS // 32 - 1},
    REGISTERS = MWG / 2 // the accumulators of a work-item, in the instruction's order
};
enum { A_MAP, A_EDGE_MAP, B_MAP, B_EDGE_MAP, C_MAP, MAPS, MAP_BYTES = 128 };
enum { EMPTY = STAGES, TURN = 2 * STAGES, MBARRIERS = TURN + TEAMS }; // the ring's, and one for each team's turn

@ include "matrix/hopper.cl"

@ include("matrix/tensor-map.cl", { name = "a", rank = 3, element = precision.input, column_bytes = A_COLUMN_BYTES })

@ include("matrix/tensor-map.cl", { name = "b", rank = 3, element = precision.input, column_bytes = 128 })

@ include("matrix/tensor-map.cl", { name = "c", rank = 3, element = precision.output, column_bytes = CHUNK_BYTES })

@ include "xgemm/wgmma-align.cl"

@ include "xgemm/wgmma-counters.cl"

@ include "xgemm/wgmma-tiles.cl"

@ include "xgemm/wgmma-ring.cl"

@ include "xgemm/wgmma-write.cl"
@ if SPLITK > 0 then

@   include "xgemm/wgmma-split.cl"
@ end

// Side by side, a warp writes each map that is needed, and the TMA's warp starts the mbarriers and lists the tiles.
INLINE void prepare(const work *w, local uint *drafts, const operand *a, const operand *b, const target *c,
                    const uint batch)
{
    const uint warp = warp_index();
    const uint a_columns = box_columns(A_K_MAJOR, MWG, w->m, warp == A_EDGE_MAP);
    const uint b_columns = box_columns(B_K_MAJOR, NWG, w->n, warp == B_EDGE_MAP);
    global uchar *map = w->maps + warp * MAP_BYTES;
    local uint *draft = drafts + warp * (MAP_BYTES / 4);
    if (warp <= A_EDGE_MAP) {
        if (a_columns > 0)
            write_a_map(map, draft, start_of(a), (uint3)(a->rows, a->columns, batch), steps_of(a), a_columns);
    } else if (warp <= B_EDGE_MAP) {
        if (b_columns > 0)
            write_b_map(map, draft, start_of(b), (uint3)(b->rows, b->columns, batch), steps_of(b), b_columns);
    } else if (warp == C_MAP) {
        if (has_map(c))
            write_c_map(map, draft, c->start, (uint3)(w->m, w->n, batch), (long2)(c->ld, c->stride), 16);
    } else if (warp == TMA_WARP) {
        if (lane_index() < MBARRIERS)
            start_mbarrier(w->mbarriers + 8 * lane_index(), lane_index() < EMPTY ? 1 : WARPS / 4);
        list_tiles(w);
        fence_async();
    }
}

// The warps meet once, when all that is done.
INLINE void meet(void) { __asm__ volatile("bar.sync 2, ${ITEMS};" ::: "memory"); }

INLINE void load_tiles(const work *w, const extra_arguments *extra, const bool has_copies)
{
@ if TEAM_REGISTERS then
    // The TMA's warp is one of a whole warpgroup, which gives up most of its registers to the teams.
    __asm__ volatile(SM_90A("setmaxnreg.dec.sync.aligned.u32 ${TMA_REGISTERS}") ::: "memory");
@ end
    if (warp_index() != TMA_WARP) {
        meet();
        return;
    }
    ring r = {address(w->stages), w->mbarriers};
    FOR_TILES(count, w) {
        const int3 tile = tile_after(w, count);
        const boxes own = boxes_of(w, tile);
        if (count == 0 && own.bytes > 0) { // which it always is, but so the work above comes before the wait
            meet();
            if (has_copies)
                await_copies(w->counters, groups());
        }
        if (!is_skipped(extra, convert_long2(tile.xy), w->m, w->n))
            load_tile(&r, &own, tile, w->first_step, w->steps);
    }
}

// Teams take turns with the tensor cores, so that one stores a tile while the next multiplies.
INLINE void multiply_tiles(const work *w, const target *c, global number *partial)
{
    meet();
@ if TEAM_REGISTERS then
    __asm__ volatile(SM_90A("setmaxnreg.inc.sync.aligned.u32 ${TEAM_REGISTERS}") ::: "memory");
@ end
    const uint warp = warp_index(), team = warp / WARPS, place = warp % WARPS, turns = w->mbarriers + 8 * TURN;
    ring r = {address(w->stages), w->mbarriers};
    const staging s = {w->stages + STAGES * STAGE_BYTES + warp * (BUFFERS * BUFFER_BYTES), w->maps + C_MAP * MAP_BYTES,
                       policy_for(c, w->tiles)};
    uint turn = 0;
    FOR_TILES(count, w) {
        const int3 tile = tile_after(w, count);
        if (is_skipped(&c->extra, convert_long2(tile.xy), w->m, w->n))
            continue;
        if (turn++ % TEAMS != team) {
            skip(&r, w->steps);
            continue;
        }
        const strip own = strip_at(c, tile.x, tile.y + place * 16, tile.z, w->m, w->n);
        const bool writes = own.columns > 0 && place % slices() == (uint)get_group_id(0);
        if (writes && !is_zero(beta_for(&own.out)))
            load_old(&s, &own, 0);
        if (TEAMS > 1)
            await(turns + 8 * team, ((turn - 1) / TEAMS + (team == 0)) % 2);
        number d[REGISTERS];
        multiply_tile(d, &r, place / 4, w->steps, turns + 8 * ((team + 1) % TEAMS));
@ if SPLITK > 0 then
        if (slices() > 1)
            leave_stages();
        if (!writes && own.columns > 0)
            send_sums(d, partial, w->counters, place);
        if (writes && slices() > 1)
            receive_sums(d, partial, w->counters, place, w->stages);
@ end
        if (writes)
            write_strip(d, &s, &own);
    }
    AWAIT_STORES(0);
}

// Scratch space has each work-group's maps, then their partial sums if k is split, and then the operands' copies.
${kernel "xgemm_wgmma"}
{
    local uchar memory[${LOCAL_BYTES - 3072}] __attribute__((aligned(1024)));
    local ulong mbarriers[MBARRIERS];
    local int3 list[LISTED];
    local uint drafts[MAPS * MAP_BYTES / 4] __attribute__((aligned(128))), claimed;
    const uint slice = get_group_id(0), first_step = slices() > 1 ? start_of_slice(slice, k) : 0;
    const work w = {
        m, n, ((uint)m + (MWG - 1)) / MWG * (((uint)n + (NWG - 1)) / NWG) * (uint)batch,
        first_step, slices() > 1 ? start_of_slice(slice + 1, k) - first_step : ((uint)k + (KWG - 1)) / KWG,
        address(mbarriers), memory, list,
        space + ((uint)get_group_id(1) * slices() + slice) * (MAPS * MAP_BYTES), counters
    };
    global number *const partial = (global number *)(space + groups() * (MAPS * MAP_BYTES));
    global input_t *const copies = (global input_t *)(partial + (slices() > 1 ? groups() * (MWG * NWG) : 0));
    const operand a = {A + A_offset, lda, A_stride, A_K_MAJOR ? k : m, A_K_MAJOR ? m : k, copies, A_copy_ld};
    const operand b = {B + B_offset, ldb, B_stride, B_K_MAJOR ? k : n, B_K_MAJOR ? n : k,
                       copies + copy_stride(&a) * batch, B_copy_ld};
    const target c = {C + C_offset, ldc, C_stride, from_scalar(beta), from_scalar(alpha), EXTRA_ARGUMENTS};

    prepare(&w, drafts, &a, &b, &c, batch);
    if (A_copy_ld | B_copy_ld)
        copy_operands(a, b, batch, groups(), counters, &claimed);
    if (warp_index() >= TEAMS * WARPS)
        load_tiles(&w, &c.extra, A_copy_ld | B_copy_ld);
    else
        multiply_tiles(&w, &c, partial);
}
