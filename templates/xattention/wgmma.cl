// Attention on Hopper's tensor cores, after FlashAttention-3. Each work-group stays on its compute unit, and takes
// blocks of rows until none is left. In its last warpgroup, one work-item picks the blocks, and has the tensor memory
// accelerator (TMA) fill a ring of stages with K and V. A warp there copies Q for each of the other warpgroups, which
// take 64 rows each through the keys.
@ include("xattention/rows.cl", { widths = {} })

enum {
    WARPGROUPS = ${WARPGROUPS}, BLOCK_ROWS = ${BLOCK_ROWS}, KB = ${KB}, D = ${D}, STAGES = ${STAGES},
    Q_TILES = ${Q_TILES}, BOXES = ${BOXES}, BOX_BYTES = KB * 128, Q_BOX_BYTES = 64 * 128,
    PICKED = 8 // blocks that are kept. The stages hold too few for the picking to get so far ahead.
};

@ include "matrix/hopper.cl"
@ include("matrix/tensor-map.cl", { name = "keys", rank = 4, element = precision.input, column_bytes = 128 })
@ include("xattention/fragments.cl", { emulated = false })
@ include "xattention/wgmma-products.cl"

// A place in a ring. Each has two mbarriers: one completes when it is full, and the other when it is empty. The phase
// flips with each lap.
typedef struct { uint start, bytes, mbarriers, length, place, phase; } ring;

INLINE uint contents(const ring *r) { return r->start + r->place * r->bytes; }
INLINE uint full_mbarrier(const ring *r) { return r->mbarriers + r->place * 16; }
INLINE uint empty_mbarrier(const ring *r) { return full_mbarrier(r) + 8; }

INLINE void advance(ring *r)
{
    if (++r->place == r->length) {
        r->place = 0;
        r->phase ^= 1;
    }
}

// A place that a warpgroup reads, until each of its warps releases it.
typedef struct { uint start, empty; } tile;

INLINE tile take(ring *r)
{
    const tile taken = {contents(r), empty_mbarrier(r)};
    await(full_mbarrier(r), r->phase);
    advance(r);
    return taken;
}

INLINE void release(const tile t)
{
    if (lane_index() == 0)
        arrive(t.empty);
}

// A block of rows, and the keys of its slice. It goes through the first KB of those even if it sees none.
typedef struct { int first_row, kv_head, sequence, slice, start, end; } block;

// Later rows see more keys, so their blocks go first. That is done for a section of the heads at a time, whose keys
// stay in the cache.
INLINE block block_at(uint index, const uint slices, const uint blocks, const uint matrices, const uint section,
                      const uint kv_heads)
{
    const uint slice = index % slices;
    index /= slices;
    const uint first = index / (section * blocks) * section, width = min(section, matrices - first);
    const uint rank = (index - first * blocks) / width, matrix = first + (index - first * blocks) % width;
    return (block){(blocks - 1 - rank) * BLOCK_ROWS, matrix % kv_heads, matrix / kv_heads, slice};
}

// Each work-group starts with the block of its own number, and counts once after each. So the counter ends at zero.
INLINE uint next_index(global uint *counter, const uint count)
{
    uint taken;
    __asm__ volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;" : "=r"(taken) : "l"(counter), "r"(count - 1));
    return get_num_groups(0) + taken;
}

INLINE void publish(ring *picks, local block *picked, const block b)
{
    picked[picks->place] = b;
    arrive(full_mbarrier(picks));
    advance(picks);
}

// Waits for the next block, and says whether there is one.
INLINE bool take_block(ring *picks, local const block *picked, local const block **b)
{
    *b = picked + take(picks).start;
    return in_any_lane((*b)->first_row >= 0);
}

// Starts to copy KB keys or values, from `at`: the first of them, the head, and the sequence.
INLINE void copy_keys(ring *stages, global const uchar *map, const int3 at)
{
    await(empty_mbarrier(stages), stages->phase ^ 1);
    arrive_expecting(full_mbarrier(stages), BOXES * BOX_BYTES);
    FOR(box, BOXES)
        load_keys_box(contents(stages) + box * BOX_BYTES, map, (int4)(64 * box, at), full_mbarrier(stages));
    advance(stages);
}

// A warp copies 64 rows of Q. Those of sibling heads alternate, so they are no box for the TMA.
INLINE void copy_queries(ring *q_tiles, global const input_t *Q, const long ldq, const long Q_stride,
                         const int first_row, const int rows, const int siblings, const int head_size)
{
    await(empty_mbarrier(q_tiles), q_tiles->phase ^ 1);
    #pragma unroll 1
    for (int i = 0; i < 64; i += 16) {
        const int row = i + lane_index() / 2;
        global const input_t *query = Q_ROW(first_row + row);
        #pragma unroll 2
        for (int l = 0; l < D / 16; l++) {
            const int chunk = 2 * l + lane_index() % 2;
            const bool is_there = 8 * chunk < head_size;
            __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                             :: "r"(chunk_of_q(contents(q_tiles), row, chunk)), "l"(query + (is_there ? 8 * chunk : 0)),
                                "r"(is_there ? 16 : 0) : "memory");
        }
    }
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
    fence_async();
    arrive(full_mbarrier(q_tiles));
    advance(q_tiles);
}

#define START_OF(X, b) (X + X##_offset + b->sequence * X##_outer_stride + b->kv_head * (siblings * X##_stride))

${kernel "xattention"}
{
    enum { PLACES = STAGES + PICKED + WARPGROUPS * Q_TILES };
    local uchar tiles[${TILE_BYTES}] __attribute__((aligned(1024)));
    local ulong mbarriers[PLACES][2];
    local uint drafts[2][32] __attribute__((aligned(128)));
    local block picked[PICKED];
    const uint id = get_local_id(0), warp = warp_index();
    const int siblings = (uint)heads / (uint)kv_heads, rows = (int)queries * siblings;
    global uchar *k_map = maps + get_group_id(0) * 256, *v_map = k_map + 128;
    if (warp == 0) {
        write_keys_map(k_map, drafts[0], K + K_offset, (uint4)(head_size, keys, kv_heads, batch),
                       (long3)(ldk, K_stride, K_outer_stride), KB);
    } else if (warp == 1) {
        write_keys_map(v_map, drafts[1], V + V_offset, (uint4)(value_size, keys, kv_heads, batch),
                       (long3)(ldv, V_stride, V_outer_stride), KB);
    } else if (warp == 2) {
        if (lane_index() == 0)
            FOR(place, PLACES) {
                start_mbarrier(address(&mbarriers[place][0]), place < STAGES + PICKED ? 1 : 32);
                start_mbarrier(address(&mbarriers[place][1]), place < STAGES ? 4 * WARPGROUPS : 4);
            }
        fence_async();
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    const uint warpgroup = warp < 4 * WARPGROUPS ? warp / 4 : warp % 4 - 1; // that this warp is in, or copies Q for
    ring stages = {(address(tiles) + 1023) & ~1023u, BOXES * BOX_BYTES, address(mbarriers), STAGES};
    ring picks = {0, 1, address(mbarriers[STAGES]), PICKED};
    ring q_tiles = {stages.start + BOXES * (STAGES * BOX_BYTES + warpgroup * Q_TILES * Q_BOX_BYTES),
                    BOXES * Q_BOX_BYTES, address(mbarriers[STAGES + PICKED + warpgroup * Q_TILES]), Q_TILES};
    local const block *b;

    if (warp >= 4 * WARPGROUPS) {
@ if WARPGROUPS > 1 then
        __asm__ volatile(SM_90A("setmaxnreg.dec.sync.aligned.u32 ${REGISTERS.copying}") ::: "memory");
@ end
        if (warp == 4 * WARPGROUPS) {
            if (lane_index() > 0)
                return;
            const uint blocks = (rows + BLOCK_ROWS - 1) / BLOCK_ROWS, matrices = kv_heads * batch;
            const uint count = blocks * matrices * (uint)slices;
            for (uint index = get_group_id(0); index < count;) {
                block own = block_at(index, slices, blocks, matrices, section, kv_heads);
                const int2 range = slice_of(SEEN_BY(own.first_row + BLOCK_ROWS - 1), own.slice, slices);
                own.start = range.s0, own.end = range.s1;
                publish(&picks, picked, own);
                // Keys go one step ahead of values, as they are used.
                int3 at = (int3)(own.start, own.kv_head, own.sequence);
                copy_keys(&stages, k_map, at);
                for (; at.s0 + KB < own.end; at.s0 += KB) {
                    copy_keys(&stages, k_map, at + (int3)(KB, 0, 0));
                    copy_keys(&stages, v_map, at);
                }
                index = next_index(counter, count);
                copy_keys(&stages, v_map, at);
            }
            publish(&picks, picked, (block){-1});
        } else if (warpgroup < WARPGROUPS) {
            while (take_block(&picks, picked, &b))
                copy_queries(&q_tiles, START_OF(Q, b), ldq, Q_stride, b->first_row + 64 * warpgroup, rows, siblings,
                             head_size);
        }
        return;
    }
@ if WARPGROUPS > 1 then
    __asm__ volatile(SM_90A("setmaxnreg.inc.sync.aligned.u32 ${REGISTERS.multiplying}") ::: "memory");
@ end

    // With the test at the end of this loop, the assembler sees that a warp agrees on it. Every work-group has a block.
    take_block(&picks, picked, &b);
    do {
        const int own_row = b->first_row + 16 * warp + lane_index() / 4;
        const int start = uniform(b->start), end = uniform(b->end);
        float scores[KB / 2], sums[D / 2] = {0};
        uint weights[KB / 16][4];
        softmax s;
        q_operand q;
        const tile q_tile = take(&q_tiles);
        prepare_q(&q, q_tile.start);
        tile next = take(&stages);
        start_scores(scores, &q, next.start);
        START_SOFTMAX(s, START_OF(mask, b), own_row);
        FINISH(0, SCORES("+f", scores));
        release(next);
@ if HOLDQ then
        release(q_tile);
@ end
        hide_keys(scores, &s, start);
        weigh(scores, &s);
        FOR(l, KB / 16)
            pack_weights(weights[l], scores + 8 * l);
        next = take(&stages);

        // A step finds the weights of some keys, while the tensor cores add up the values of those before.
        for (int first_key = start + KB; first_key < end; first_key += KB) {
            const tile k = next;
            start_scores(scores, &q, k.start);
            const tile v = take(&stages);
            start_sums(sums, weights, v.start);
            FINISH(1, SCORES("+f", scores));
            release(k);
            hide_keys(scores, &s, first_key);
            weigh(scores, &s);
            __asm__ volatile("" : "+f"(s.total[0]), "+f"(s.total[1])); // or the compiler puts the softmax off
            next = take(&stages); // its loop keeps the assembler from moving the wait up, past the softmax
            FINISH(0, SUMS("+f", sums), SCORES("+f", scores));
            release(v);
            FOR(l, KB / 16)
                pack_weights(weights[l], scores + 8 * l);
            rescale(sums, &s);
        }
@ if not HOLDQ then
        release(q_tile);
@ end
        start_sums(sums, weights, next.start);
        FINISH(0, SUMS("+f", sums));
        release(next);

        const long kv_matrix = b->sequence * kv_heads + b->kv_head;
        FOR(h, 2) {
            const int row = own_row + 8 * h, length = row < rows ? value_size : 0;
            if (slices == 1)
                write_row(sums, &s, h, START_OF(O, b) + ROW_OFFSET(row, ldo, O_stride), length);
            else
                write_record(sums, &s, h, RECORD(row, b->slice, slices), length);
        }
    } while (take_block(&picks, picked, &b));
}

@ include "xattention/combine.cl"
