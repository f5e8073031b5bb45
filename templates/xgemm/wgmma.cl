@ local BYTES, REGISTER = precision.input.bytes, precision.accumulator.word == "int" and "r" or "f"
@ local a_k_major, b_k_major = (BYTES ~= 2 or transa ~= "N") and 1 or 0, (BYTES ~= 2 or transb == "N") and 1 or 0
// GEMM on Hopper's tensor cores. Each work-group stays on its compute unit, and takes tiles of ${MWG} x ${NWG} in turn.
// One work-item has the tensor memory accelerator (TMA) fill a ring of stages, each made of boxes of 64 x 128 bytes.
// Each warpgroup multiplies them into 64 columns of C. The instructions compute the transpose of the tile.
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })
@ if launches "xgemm_transpose" then include "xgemm/transpose.cl" end

enum {
    A_K_MAJOR = ${a_k_major}, B_K_MAJOR = ${b_k_major},
    STAGES = ${STAGES}, STAGE_BYTES = ${STAGE_BYTES},
    KWG = ${128 // BYTES}, // a stage holds this many terms of a tile of A, and then of one of B
    WARPGROUPS = NWG / 64,
    REGISTERS = MWG / 2 // the accumulators of a work-item, in the instruction's order
};

@ include("xgemm/block.cl", {
@   rows = MWG // 4, row_run = 4, row_step = 16, columns = 2, column_run = 1, column_step = 8,
@ })

// An instruction that needs the target sm_90a. It is built as a comment, and the form's `edits` then bring it in.
#define SM_90A(instruction) "//sm_90a " instruction ";\n"

INLINE uint address(local const void *p) { return (uint)(size_t)p; }

// A warp writes the tensor map through which the TMA reads an operand, swizzled and with zeros past its edges.
// OpenCL has no call that makes one on the host. The map is drafted in local memory, and then copied to `map`.
INLINE void write_map(global uchar *map, local uint *draft, global const input_t *start,
                      const uint rows, const uint columns, const uint matrices, const long ld, const long stride)
{
#define SET(field, value) SM_90A("tensormap.replace.tile." field ".shared::cta.b1024." value)
    const int lane_id = get_local_id(0) % 32;
    draft[lane_id] = 0;
    __asm__ volatile("bar.warp.sync -1;" ::: "memory");
    if (lane_id == 0)
        __asm__ volatile(
            SET("global_address", "b64 [%0], %1") SET("rank", "b32 [%0], 2")
            SET("global_dim", "b32 [%0], 0, %2") SET("global_dim", "b32 [%0], 1, %3")
            SET("global_dim", "b32 [%0], 2, %4")
            SET("global_stride", "b64 [%0], 0, %5") SET("global_stride", "b64 [%0], 1, %6")
            SET("box_dim", "b32 [%0], 0, ${128 // BYTES}")
            SET("box_dim", "b32 [%0], 1, 64") SET("box_dim", "b32 [%0], 2, 1")
            SET("element_stride", "b32 [%0], 0, 1") SET("element_stride", "b32 [%0], 1, 1")
            SET("element_stride", "b32 [%0], 2, 1")
            SET("elemtype", "b32 [%0], ${({ 0, 1, [4] = 11 })[BYTES]}") // 0 and 1 are 8 and 16 bits; 11 rounds to tf32
            SET("swizzle_mode", "b32 [%0], 3") // 128 bytes
            SET("interleave_layout", "b32 [%0], 0") SET("fill_mode", "b32 [%0], 0")
            :: "r"(address(draft)), "l"(start), "r"(rows), "r"(columns), "r"(matrices),
               "l"(ld * sizeof *start), "l"(stride * sizeof *start) : "memory");
    __asm__ volatile("bar.warp.sync -1;\n"
                     "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                     "[%0], [%1], 128;\n"
                     "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;\n"
                     "cp.async.bulk.commit_group;\n"
                     "cp.async.bulk.wait_group.read 0;" :: "l"(map), "r"(address(draft)) : "memory");
}

// Starts to copy a box. The `mbarrier` counts its bytes as they arrive.
// shared::cta needs PTX 8.6, which rules out the older assemblers that took a map's strides in other units.
INLINE void copy_box(const uint to, global const uchar *map, const bool k_major, const int outer, const int term,
                     const int matrix, const uint mbarrier)
{
    __asm__ volatile("cp.async.bulk.tensor.3d.shared::cta.global.tile.mbarrier::complete_tx::bytes "
                     "[%0], [%1, {%2, %3, %4}], [%5];"
                     :: "r"(to), "l"(map), "r"(k_major ? term : outer), "r"(k_major ? outer : term), "r"(matrix),
                        "r"(mbarrier) : "memory");
}

// A place in the ring of stages. Each stage has two mbarriers: one completes when the stage is full, and the other
// when it is empty. The phase flips with each lap.
typedef struct { uint tiles, mbarriers, stage, phase; } ring;

INLINE uint stage_tiles(const ring *r) { return r->tiles + r->stage * STAGE_BYTES; }
INLINE uint full_mbarrier(const ring *r) { return r->mbarriers + r->stage * 16; }
INLINE uint empty_mbarrier(const ring *r) { return full_mbarrier(r) + 8; }

INLINE void advance(ring *r)
{
    if (++r->stage == STAGES) {
        r->stage = 0;
        r->phase ^= 1;
    }
}

INLINE void await(const uint mbarrier, const uint phase)
{
    for (uint done = 0; !done;)
        __asm__ volatile("{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2; "
                         "selp.u32 %0, 1, 0, done; }"
                         : "=r"(done) : "r"(mbarrier), "r"(phase) : "memory");
}

// Says that a warpgroup is done with a stage.
INLINE void release(const uint mbarrier)
{
    if (get_local_id(0) % 128 == 0)
        __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(mbarrier) : "memory");
}

INLINE void copy_tile(ring *r, global const uchar *maps, const int row, const int column, const int matrix,
                      const int k)
{
    for (int l = 0; l < k; l += KWG, advance(r)) {
        await(empty_mbarrier(r), r->phase ^ 1);
        __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], ${STAGE_BYTES};"
                         :: "r"(full_mbarrier(r)) : "memory");
        UNROLLED for (int i = 0; i < MWG; i += 64)
            copy_box(stage_tiles(r) + i * 128, maps, A_K_MAJOR, row + i, l, matrix, full_mbarrier(r));
        UNROLLED for (int j = 0; j < NWG; j += 64)
            copy_box(stage_tiles(r) + (MWG + j) * 128, maps + 128, B_K_MAJOR, column + j, l, matrix, full_mbarrier(r));
    }
}

// The matrix descriptor of some boxes: swizzled by 128 bytes, with 1024 bytes from one eight columns to the next, and
// 8192 from box to box.
INLINE ulong describe(const uint boxes) { return 1ul << 62 | 64ul << 32 | 512 << 16 | (boxes & 0x3ffff) >> 4; }

// What the terms of one instruction, which are a quarter of a stage, add to a descriptor in its unit of 16 bytes.
enum { A_STEP = A_K_MAJOR ? 2 : 128, B_STEP = B_K_MAJOR ? 2 : 128 };

@ local width, registers, eights = MWG // PARTS, {}, {}
@ for index = 0, width // 2 - 1 do registers[index + 1] = "%" .. index end
@ for index = 0, width // 2 - 1, 8 do eights[#eights + 1] = ("EIGHT(d, %d)"):format(index) end
@ -- Only floating factors have flags for their signs, and only 16-bit ones for their layouts.
@ local flags = (REGISTER == "f" and ", 1, 1" or "")
@   .. (BYTES == 2 and (", %d, %d"):format(1 - b_k_major, 1 - a_k_major) or "")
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
                     : ALL(d) : "l"(b + step * B_STEP), "l"(a + step * A_STEP) : "memory")

@ if BYTES == 1 and REGISTER == "f" then
// With fp8 factors the instruction keeps only some 14 bits of its sums. So it sums no more than a stage, for a part of
// the tile at a time, and those sums are then added in single. Meanwhile the other warpgroups use the tensor cores.
INLINE void multiply_tile(number d[REGISTERS], ring *r, const uint warpgroup, const int k)
{
    enum { PARTS = ${PARTS}, PART = REGISTERS / PARTS };
    number sums[PART];
    UNROLLED for (int i = 0; i < REGISTERS; i++)
        d[i] = sums[i % PART] = 0;
    for (int l = 0; l < k; l += KWG, advance(r)) {
        await(full_mbarrier(r), r->phase);
        const ulong b = describe(stage_tiles(r) + (MWG + warpgroup * 64) * 128);
        UNROLLED for (int part = 0; part < PARTS; part++) {
            const ulong a = describe(stage_tiles(r) + part * (MWG / PARTS) * 128);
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
            __asm__ volatile("" : ALL((d + part * PART))); // or the compiler puts the additions off, and copies the sums
        }
    }
}
@ else
// A stage is released one step late, so that the tensor cores always have work queued.
INLINE void multiply_tile(number d[REGISTERS], ring *r, const uint warpgroup, const int k)
{
    UNROLLED for (int i = 0; i < REGISTERS; i++)
        d[i] = 0;
    uint in_use = 0;
    for (int l = 0; l < k; l += KWG, advance(r)) {
        await(full_mbarrier(r), r->phase);
        const ulong a = describe(stage_tiles(r)), b = describe(stage_tiles(r) + (MWG + warpgroup * 64) * 128);
        __asm__ volatile(SM_90A("wgmma.fence.sync.aligned") : ALL(d) :: "memory");
        UNROLLED for (int step = 0; step < 4; step++)
            WGMMA(d, a, b, step, 1);
        __asm__ volatile(SM_90A("wgmma.commit_group.sync.aligned")
                         SM_90A("wgmma.wait_group.sync.aligned 1") ::: "memory");
        if (l > 0)
            release(in_use);
        in_use = empty_mbarrier(r);
    }
    __asm__ volatile(SM_90A("wgmma.wait_group.sync.aligned 0") : ALL(d) :: "memory");
    release(in_use);
}
@ end

// Neighbouring lanes trade pairs of accumulators for runs of four, so that stores fill whole sectors of the cache.
INLINE void gather_runs(block accumulators, const number d[REGISTERS])
{
    const bool odd = get_local_id(0) % 2;
    FOR_BLOCK(i, j, 4)
        UNROLLED for (int l = 0; l < 2; l++) {
            const number low = d[2 * i + 2 * j + l], high = d[2 * i + 2 * j + l + 4];
            number traded;
            __asm__ volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;" : "=${REGISTER}"(traded)
                             : "${REGISTER}"(odd ? low : high));
            accumulators[j][i + l] = odd ? traded : low;
            accumulators[j][i + l + 2] = odd ? high : traded;
        }
}

${kernel "xgemm_wgmma"}
{
    local uchar tiles[${RING_BYTES}] __attribute__((aligned(1024)));
    local ulong mbarriers[STAGES][2];
    local uint drafts[2][32] __attribute__((aligned(128)));
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const uint id = get_local_id(0);
    // From a shuffle the assembler learns that the whole warp agrees, and keeps descriptors in uniform registers.
    uint warp;
    __asm__("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"(id / 32));
    const bool is_producer = warp == 4 * WARPGROUPS;
    maps += get_group_id(0) * 256;
    if (id < STAGES)
        __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                         "mbarrier.init.shared::cta.b64 [%0 + 8], ${NWG // 64};\n"
                         "fence.mbarrier_init.release.cluster;\n"
                         "fence.proxy.async;" :: "r"(address(mbarriers[id])) : "memory");
    if (is_producer) {
        write_map(maps, drafts[0], A + A_offset, A_K_MAJOR ? k : m, A_K_MAJOR ? m : k, batch, lda, A_stride);
        write_map(maps + 128, drafts[1], B + B_offset, B_K_MAJOR ? k : n, B_K_MAJOR ? n : k, batch, ldb, B_stride);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    ring r = {(address(tiles) + 1023) & ~1023u, address(mbarriers), 0, 0};
    const uint per_matrix = (uint)((m + (MWG - 1)) / MWG) * (uint)((n + (NWG - 1)) / NWG);
    const uint count = per_matrix * (uint)batch;
@ if TRADES_REGISTERS then
    // The producer's warp is one of a whole warpgroup, which gives up most of its registers to the other two.
    if (warp >= 4 * WARPGROUPS) {
        __asm__ volatile(SM_90A("setmaxnreg.dec.sync.aligned.u32 40") ::: "memory");
        if (id == 128 * WARPGROUPS)
@ else
    if (is_producer) {
        if (id % 32 == 0)
@ end
            for (uint tile = get_group_id(0); tile < count; tile += get_num_groups(0)) {
                const long2 corner = tile_corner(tile % per_matrix, m, n);
                if (!is_skipped(&extra, corner, m, n))
                    copy_tile(&r, maps, corner.s0, corner.s1, tile / per_matrix, k);
            }
        return;
    }
@ if TRADES_REGISTERS then
    __asm__ volatile(SM_90A("setmaxnreg.inc.sync.aligned.u32 232") ::: "memory");
@ end
    for (uint tile = get_group_id(0); tile < count; tile += get_num_groups(0)) {
        if (is_skipped(&extra, tile_corner(tile % per_matrix, m, n), m, n))
            continue;
        number d[REGISTERS];
        block accumulators;
        multiply_tile(d, &r, warp / 4, k);
        gather_runs(accumulators, d);
        const long2 corner = tile_corner(tile % per_matrix, m, n);
        const long matrix = tile / per_matrix;
        const long row = corner.s0 + id % 2 * 8 + id / 2 % 2 * 4, column = corner.s1 + warp * 16 + id % 32 / 4;
        const int rows = clip(m - row, MWG), columns = clip(n - column, NWG);
        global output_t *c = C + C_offset + matrix * C_stride + offset_of_c(&extra, matrix) + column * ldc + row;
        const output out = {c, ldc, row, column, matrix, from_scalar(beta), from_scalar(alpha), extra};
        write_block(accumulators, &out, rows, columns);
    }
}
