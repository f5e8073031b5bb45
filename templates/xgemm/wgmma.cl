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
    REGISTERS = MWG / 2 // the accumulators of a work-item, in the instruction's order
};
enum { A_MAP = 0, B_MAP = 128, C_MAP = 256, MAPS_BYTES = 384 };
// The mbarriers. After those of the ring, there is one for each team's turn, and one for each warp's old part of C.
enum { EMPTY = STAGES, TURN = 2 * STAGES, OLD = TURN + TEAMS, MBARRIERS = OLD + TEAMS * WARPS };

@ include "matrix/hopper.cl"

@ include("matrix/tensor-map.cl", { name = "a", rank = 3, element = precision.input, column_bytes = A_COLUMN_BYTES })

@ include("matrix/tensor-map.cl", { name = "b", rank = 3, element = precision.input, column_bytes = 128 })

@ include("matrix/tensor-map.cl", { name = "c", rank = 3, element = precision.output, column_bytes = CHUNK_BYTES })

@ include "xgemm/wgmma-align.cl"

@ include "xgemm/wgmma-counters.cl"

@ include "xgemm/wgmma-ring.cl"

@ include "xgemm/wgmma-write.cl"
@ if SPLITK > 0 then

@   include "xgemm/wgmma-split.cl"
@ end

// What a work-group has to do. Work-group (i, j) takes the i-th slice of k, in tile j and in those that follow it at
// the distance of the grid's height.
typedef struct {
    uint m, n, tiles;
    int first_step, steps;
    uint mbarriers; // their address
    local uchar *stages;
    global uchar *maps;
    global uint *counters;
} work;

INLINE uint slices(void) { return ${SPLITK > 0 and "get_num_groups(0)" or 1}; }
INLINE uint groups(void) { return slices() * (uint)get_num_groups(1); }
INLINE uint start_of_slice(const uint slice, const uint k) { return (k + (KWG - 1)) / KWG * slice / slices(); }

#define FOR_TILES(index, w) for (uint index = get_group_id(1); index < (w)->tiles; index += get_num_groups(1))

// A tile's first row and column, and its matrix. Neighbouring compute units load what they have in common from the
// cache only once, so tiles go down a few abreast. They do so in bands, which keep those in flight close together.
INLINE int3 locate(const work *w, const uint tile)
{
    enum { BAND = 2048 / MWG, ABREAST = NWG > MWG ? 2 : 4 };
    const uint down = (w->m + (MWG - 1)) / MWG, across = (w->n + (NWG - 1)) / NWG;
    const uint matrix = tile < down * across ? 0 : tile / (down * across), in_matrix = tile - matrix * (down * across);
    const uint top = in_matrix / across / BAND * BAND, height = min(down - top, (uint)BAND);
    const uint in_band = in_matrix - top * across, left = in_band / (height * ABREAST) * ABREAST;
    const uint width = min(across - left, (uint)ABREAST), rest = in_band - left * height;
    return convert_int3((uint3)((top + rest / width) * MWG, (left + rest % width) * NWG, matrix));
}

// Four warps write the maps and start the mbarriers, side by side. C has no map if the TMA cannot reach it.
INLINE void prepare(const work *w, local uint *drafts, const operand *a, const operand *b, const target *c,
                    const uint batch)
{
    const uint warp = warp_index();
    if (warp == 0) {
        write_a_map(w->maps + A_MAP, drafts, start_of(a), (uint3)(a->rows, a->columns, batch), steps_of(a),
                    a_box_columns(w->m));
    } else if (warp == 1) {
        write_b_map(w->maps + B_MAP, drafts + 32, start_of(b), (uint3)(b->rows, b->columns, batch), steps_of(b),
                    b_box_columns(w->n));
    } else if (warp == 2 && has_map(c)) {
        write_c_map(w->maps + C_MAP, drafts + 64, c->start, (uint3)(w->m, w->n, batch), (long2)(c->ld, c->stride), 16);
    } else if (warp == 3) {
        if (is_leader())
            UNROLLED for (int i = 0; i < MBARRIERS; i++)
                start_mbarrier(w->mbarriers + 8 * i, i >= EMPTY && i < OLD ? WARPS / 4 : 1);
        fence_async();
    }
}

// The teams and the TMA's warp meet once, when all that is done.
INLINE void meet(void) { __asm__ volatile("bar.sync 1, ${TEAMS * NWG * 2 + 32};" ::: "memory"); }

INLINE void load_tiles(const work *w, const extra_arguments *extra, const bool has_copies)
{
@ if TEAM_REGISTERS then
    // The TMA's warp is one of a whole warpgroup, which gives up most of its registers to the teams.
    __asm__ volatile(SM_90A("setmaxnreg.dec.sync.aligned.u32 ${TMA_REGISTERS}") ::: "memory");
    if (warp_index() > TEAMS * WARPS)
        return;
@ end
    ring r = {address(w->stages), w->mbarriers};
    FOR_TILES(index, w) {
        const int3 tile = locate(w, index);
        if (index == get_group_id(1) && (tile.x | tile.y) >= 0) { // so that the divisions come before the wait
            meet();
            if (has_copies)
                await_copies(w->counters, groups());
        }
        if (!is_skipped(extra, convert_long2(tile.xy), w->m, w->n))
            load_tile(&r, w->maps, tile, w->first_step, w->steps, w->m, w->n);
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
    staging s = {w->stages + STAGES * STAGE_BYTES + warp * (BUFFERS * BUFFER_BYTES), w->maps + C_MAP,
                 w->mbarriers + 8 * (OLD + warp)};
    uint turn = 0;
    FOR_TILES(index, w) {
        const int3 tile = locate(w, index);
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
        if (!writes && own.columns > 0)
            send_sums(d, partial, w->counters, place);
        if (writes && slices() > 1)
            receive_sums(d, partial, w->counters, place);
@ end
        if (writes)
            write_strip(d, &s, &own);
    }
    AWAIT_STORES(0);
}

// Scratch space has each work-group's maps, then their partial sums if k is split, and then the operands' copies.
${kernel "xgemm_wgmma"}
{
    local uchar memory[${LOCAL_BYTES - 1024}] __attribute__((aligned(1024)));
    local ulong mbarriers[MBARRIERS];
    local uint drafts[3 * 32] __attribute__((aligned(128))), claimed;
    const uint slice = get_group_id(0), first_step = slices() > 1 ? start_of_slice(slice, k) : 0;
    const work w = {
        m, n, ((uint)m + (MWG - 1)) / MWG * (((uint)n + (NWG - 1)) / NWG) * (uint)batch,
        first_step, slices() > 1 ? start_of_slice(slice + 1, k) - first_step : ((uint)k + (KWG - 1)) / KWG,
        address(mbarriers), memory + (-address(memory) & 1023),
        space + ((uint)get_group_id(1) * slices() + slice) * MAPS_BYTES, counters
    };
    global number *const partial = (global number *)(space + groups() * MAPS_BYTES);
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
