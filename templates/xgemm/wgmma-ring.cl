@ -- The ring of stages, how the TMA fills it, and how a warpgroup multiplies what it holds.
@ local BYTES, REGISTER = precision.input.bytes, precision.accumulator.word == "int" and "r" or "f"
// A place in the ring. Each stage has two mbarriers: one completes when the stage is full, and the other when it is
// empty. The phase flips with each lap.
typedef struct { uint tiles, mbarriers, stage, phase; } ring;

INLINE uint stage_tiles(const ring *r) { return r->tiles + r->stage * STAGE_BYTES; }
INLINE uint full_mbarrier(const ring *r) { return r->mbarriers + r->stage * 8; }
INLINE uint empty_mbarrier(const ring *r) { return full_mbarrier(r) + STAGES * 8; }

INLINE void advance(ring *r)
{
    if (++r->stage == STAGES) {
        r->stage = 0;
        r->phase ^= 1;
    }
}

INLINE void skip(ring *r, const uint steps)
{
    r->phase ^= (r->stage + steps) / STAGES % 2;
    r->stage = (r->stage + steps) % STAGES;
}

// A warpgroup arrives at an mbarrier, as when it is done with a stage.
INLINE void release(const uint mbarrier)
{
    if (get_local_id(0) % 128 == 0)
        arrive(mbarrier);
}

INLINE void pass_turn(const uint mbarrier)
{
    if (TEAMS > 1)
        release(mbarrier);
}

// The TMA is slow to fill in columns that lie outside a matrix, and they would reach only sums that are never stored.
// So a k-major operand, which takes one box for each stage, has a narrower one for the tiles at its edge. Any other
// operand takes boxes side by side, and leaves out those past its edge.
enum { A_BOX = A_K_MAJOR ? MWG : A_COLUMN_BYTES / sizeof(input_t), B_BOX = B_K_MAJOR ? NWG : KWG };

// 0 if there is no such box.
INLINE uint box_columns(const bool is_k_major, const uint side, const uint extent, const bool at_edge)
{
    if (!is_k_major)
        return at_edge ? 0 : KWG;
    return at_edge ? extent % side : extent < side ? 0 : side;
}

// What a stage holds of one tile.
typedef struct {
    uint rows, columns, bytes;
    global const uchar *a_map, *b_map;
} boxes;

INLINE boxes boxes_of(const work *w, const int3 tile)
{
    const uint rows = min(w->m - tile.x, (uint)MWG), columns = min(w->n - tile.y, (uint)NWG);
    const uint in_a = A_K_MAJOR ? rows : (rows + (A_BOX - 1)) / A_BOX * A_BOX;
    const uint in_b = B_K_MAJOR ? columns : (columns + (B_BOX - 1)) / B_BOX * B_BOX;
    const uint a_map = A_K_MAJOR && rows < MWG ? A_EDGE_MAP : A_MAP;
    const uint b_map = B_K_MAJOR && columns < NWG ? B_EDGE_MAP : B_MAP;
    return (boxes){rows, columns, (in_a + in_b) * 128, w->maps + a_map * MAP_BYTES, w->maps + b_map * MAP_BYTES};
}

INLINE void load_tile(ring *r, const boxes *own, const int3 tile, const int first_step, const int steps)
{
    #pragma unroll 1
    for (int l = first_step; l < first_step + steps; l++, advance(r)) {
        await(empty_mbarrier(r), r->phase ^ 1);
        if (is_leader()) {
            const uint a = stage_tiles(r), b = a + MWG * 128, full = full_mbarrier(r);
            arrive_expecting(full, own->bytes);
            UNROLLED for (int i = 0; i < MWG; i += A_BOX) {
                const int3 at = (int3)(l * KWG, tile.x + i, tile.z);
                if (i == 0 || i < own->rows)
                    load_a_box(a + i * 128, own->a_map, A_K_MAJOR ? at : at.yxz, full);
            }
            UNROLLED for (int j = 0; j < NWG; j += B_BOX) {
                const int3 at = (int3)(l * KWG, tile.y + j, tile.z);
                if (j == 0 || j < own->columns)
                    load_b_box(b + j * 128, own->b_map, B_K_MAJOR ? at : at.yxz, full);
            }
        }
    }
}

// Waits until the current stage is full, and gives its address. The assembler puts the result of a reduction in a
// uniform register, and would otherwise move the descriptors into those one by one, between the instructions.
INLINE uint await_stage(const ring *r)
{
    uint stage;
    __asm__ volatile("redux.sync.max.u32 %0, %1, -1;" : "=r"(stage) : "r"(stage_tiles(r)));
    await(full_mbarrier(r), r->phase);
    return stage;
}

INLINE ulong describe_a(const uint stage, const int i)
{
    return describe(stage + i * 128, A_COLUMN_BYTES, KWG * A_COLUMN_BYTES);
}

INLINE ulong describe_b(const uint stage, const int j) { return describe(stage + (MWG + j) * 128, 128, KWG * 128); }

// What the terms of one instruction, which are a quarter of a stage, add to a descriptor.
enum { A_STEP = A_K_MAJOR ? 2 : A_COLUMN_BYTES, B_STEP = B_K_MAJOR ? 2 : 128 };

INLINE ulong moved(const ulong descriptor, const uint by) { return as_ulong(as_uint2(descriptor) + (uint2)(by, 0)); }

@ local width, registers, eights = MWG // PARTS, {}, {}
@ for index = 0, width // 2 - 1 do registers[index + 1] = "%" .. index end
@ for index = 0, width // 2 - 1, 8 do eights[#eights + 1] = ("EIGHT(d, %d)"):format(index) end
@ -- Only floating factors have flags for their signs, and only 16-bit ones for their layouts.
@ local flags = (REGISTER == "f" and ", 1, 1" or "")
@   .. (BYTES == 2 and (", %d, %d"):format(B_K_MAJOR and 0 or 1, A_K_MAJOR and 0 or 1) or "")
// All of an instruction's accumulators, as its operands.
#define ONE(d, i) "+${REGISTER}"(d[i])
#define EIGHT(d, i) ONE(d, i), ONE(d, i + 1), ONE(d, i + 2), ONE(d, i + 3), \
                    ONE(d, i + 4), ONE(d, i + 5), ONE(d, i + 6), ONE(d, i + 7)
#define ALL(d) ${table.concat(eights, ", ")}

// Starts the product of one step's terms. It is added to `d` if the literal `adds` is 1, and replaces it if that is 0.
#define WGMMA(d, a, b, step, adds) \
    __asm__ volatile(SM_90A("wgmma.mma_async.sync.aligned.m64n${width}k${32 // BYTES}.${TYPES} " \
                            "{${table.concat(registers, ",")}}, " \
                            "%${#registers}, %${#registers + 1}, " #adds "${flags}") \
                     : ALL(d) : "l"(moved(b, step * B_STEP)), "l"(moved(a, step * A_STEP)) : "memory")

@ if BYTES == 1 and REGISTER == "f" then
// With fp8 factors the instruction keeps only some 14 bits of its sums. So it sums no more than a stage, for a part of
// the tile at a time, and those sums are then added in single. Meanwhile the other warpgroups use the tensor cores.
INLINE void multiply_tile(number d[REGISTERS], ring *r, const uint warpgroup, const int steps, const uint next_turn)
{
    enum { PARTS = ${PARTS}, PART = REGISTERS / PARTS };
    number sums[PART];
    UNROLLED for (int i = 0; i < REGISTERS; i++)
        d[i] = sums[i % PART] = 0;
    for (int l = 0; l < steps; l++, advance(r)) {
        const uint stage = await_stage(r);
        const ulong b = describe_b(stage, warpgroup * 64);
        UNROLLED for (int part = 0; part < PARTS; part++) {
            const ulong a = describe_a(stage, part * (MWG / PARTS));
            __asm__ volatile(SM_90A("wgmma.fence.sync.aligned") : ALL(sums) :: "memory");
            WGMMA(sums, a, b, 0, 0);
            UNROLLED for (int step = 1; step < 4; step++)
                WGMMA(sums, a, b, step, 1);
            __asm__ volatile(SM_90A("wgmma.commit_group.sync.aligned")
                             SM_90A("wgmma.wait_group.sync.aligned 0") : ALL(sums) :: "memory");
            if (part == PARTS - 1)
                release(empty_mbarrier(r));
            UNROLLED for (int i = 0; i < PART; i++)
                d[part * PART + i] += sums[i];
            // Or else the compiler puts the additions off, and copies the sums.
            __asm__ volatile("" : ALL((d + part * PART)));
        }
    }
    pass_turn(next_turn);
}
@ else
// A stage is released one step late, so that the tensor cores always have work queued.
INLINE void multiply_tile(number d[REGISTERS], ring *r, const uint warpgroup, const int steps, const uint next_turn)
{
    UNROLLED for (int i = 0; i < REGISTERS; i++)
        d[i] = 0;
    uint in_use = 0;
    for (int l = 0; l < steps; l++, advance(r)) {
        const uint stage = await_stage(r);
        const ulong a = describe_a(stage, 0), b = describe_b(stage, warpgroup * 64);
        __asm__ volatile(SM_90A("wgmma.fence.sync.aligned") : ALL(d) :: "memory");
        UNROLLED for (int step = 0; step < 4; step++)
            WGMMA(d, a, b, step, 1);
        __asm__ volatile(SM_90A("wgmma.commit_group.sync.aligned")
                         SM_90A("wgmma.wait_group.sync.aligned 1") ::: "memory");
        if (l > 0)
            release(in_use);
        in_use = empty_mbarrier(r);
    }
    pass_turn(next_turn);
    __asm__ volatile(SM_90A("wgmma.wait_group.sync.aligned 0") : ALL(d) :: "memory");
    release(in_use);
}
@ end
