// Hopper's tensor cores, fed from the blocks. Each work-group stays on its compute unit, and takes tasks in turn. A
// warpgroup decodes 64 terms of its 64 rows while the last 64 are multiplied. One more warp has the tensor memory
// accelerator (TMA) bring B into a ring of stages, in boxes of 64 terms.

@ local meeting = SLICES > 1 and ("bar.sync 1, %d"):format(2 * MWG * SLICES) or "bar.warp.sync -1"
#define meet() __asm__ volatile("${meeting};" ::: "memory")
@ include("xqgemm/fragments.cl", { copies = 0 })
@ include "matrix/hopper.cl"
@ include("matrix/tensor-map.cl", { name = "b", rank = 2, element = precision.input, column_bytes = 128 })
@ local take_turns = MWG * SLICES == 128

enum { NWG = ${NWG}, SUMS = NWG / 2, B_STAGES = ${B_STAGES}, BOXES = ${BOXES}, BOX_BYTES = 128 * NWG };
enum { B_STAGE_BYTES = SLICES * BOXES * BOX_BYTES };

// A task is a tile of C, or one of its parts along k. In each step, each slice takes a span.
typedef struct { uint count, across, parts, steps; } tasks_t;
typedef struct { uint row, column, first, end; } task_t;

INLINE void find_task(const tasks_t *tasks, const uint index, task_t *task)
{
    const uint tile = index / tasks->parts, part = index % tasks->parts;
    task->row = tile / tasks->across * ROWS;
    task->column = tile % tasks->across * NWG;
    task->first = part * tasks->steps / tasks->parts;
    task->end = (part + 1) * tasks->steps / tasks->parts;
}

// A place in B's ring. Each stage has two mbarriers: one completes when it is full, and the other when it is empty.
typedef struct { uint boxes, mbarriers, stage, phase; } ring;

INLINE uint stage_boxes(const ring *r) { return r->boxes + r->stage * B_STAGE_BYTES; }
INLINE uint full_mbarrier(const ring *r) { return r->mbarriers + r->stage * 16; }
INLINE uint empty_mbarrier(const ring *r) { return full_mbarrier(r) + 8; }

INLINE void advance(ring *r)
{
    if (++r->stage == B_STAGES) {
        r->stage = 0;
        r->phase ^= 1;
    }
}

INLINE void bring_columns(ring *r, global const uchar *map, const uint box_columns, const tasks_t *tasks)
{
    for (uint index = get_group_id(0); index < tasks->count; index += get_num_groups(0)) {
        task_t task;
        find_task(tasks, index, &task);
        for (uint step = task.first; step < task.end; step++)
            _Pragma("unroll 1") for (uint l = 0; l < SPAN; l += 64 * BOXES, advance(r)) {
                await(empty_mbarrier(r), r->phase ^ 1);
                arrive_expecting(full_mbarrier(r), SLICES * BOXES * 128 * box_columns);
                UNROLLED for (int i = 0; i < SLICES * BOXES; i++) {
                    const int2 at = {(step * SLICES + i / BOXES) * SPAN + l + i % BOXES * 64, task.column};
                    load_b_box(stage_boxes(r) + i * BOX_BYTES, map, at, full_mbarrier(r));
                }
            }
    }
}

@ local sums, bound = {}, {}
@ for i = 0, NWG // 2 - 1 do sums[i + 1] = "%" .. i end
@ for i = 0, NWG // 2 - 1, 4 do bound[#bound + 1] = ('FOUR("+f", d, %d)'):format(i) end
#define FOUR(kind, x, i) kind(x[i]), kind(x[i + 1]), kind(x[i + 2]), kind(x[i + 3])
#define ALL(d) ${table.concat(bound, ", ")}

// Starts to add the product of 16 terms to `d`.
#define WGMMA(d, a, i, b) \
    __asm__ volatile(SM_90A("wgmma.mma_async.sync.aligned.m64n${NWG}k16.f32.${PTX_TYPE}.${PTX_TYPE} " \
                            "{${table.concat(sums, ",")}}, " \
                            "{%${#sums}, %${#sums + 1}, %${#sums + 2}, %${#sums + 3}}, %${#sums + 4}, 1, 1, 1, 0") \
                     : ALL(d) : FOUR("r", a, i), "l"(b))

// A stage is released late, so that the tensor cores always have work queued. `in_use` is its mbarrier, or 0 at first.
INLINE void multiply_span(float d[SUMS], const block_t rows[2], ring *r, const uint slice, const uint warpgroup,
                          uint *in_use)
{
    UNROLLED for (int box = 0; box < SPAN / 64; box++) {
        uint a[16];
        decode_terms(rows, 64 * box, a);
        if (box % BOXES == 0)
            await(full_mbarrier(r), r->phase);
        const ulong terms = describe(stage_boxes(r) + slice * BOXES * BOX_BYTES, 128, 16)
                            + box % BOXES * BOX_BYTES / 16;
        __asm__ volatile("" : FOUR("+r", a, 0), FOUR("+r", a, 4), FOUR("+r", a, 8), FOUR("+r", a, 12));
@ if take_turns then
        __asm__ volatile("bar.sync %0, 256;" :: "r"(2 + warpgroup));
@ end
        __asm__ volatile(SM_90A("wgmma.fence.sync.aligned"));
        UNROLLED for (int i = 0; i < 4; i++)
            WGMMA(d, a, 4 * i, terms + 2 * i);
        __asm__ volatile(SM_90A("wgmma.commit_group.sync.aligned"));
@ if take_turns then
        __asm__ volatile("bar.arrive %0, 256;" :: "r"(3 - warpgroup));
@ end
        __asm__ volatile(SM_90A("wgmma.wait_group.sync.aligned 1"));
        if (box % BOXES == 0 && (box > 0 || *in_use) && LANE == 0)
            arrive(*in_use);
        if (box % BOXES == BOXES - 1) {
            *in_use = empty_mbarrier(r);
            advance(r);
        }
    }
}

// Starts to copy a warp's weights for one step of a task, if it has so many.
INLINE void copy_step(const rows_t *rows, const task_t *task, const uint step, const uint slice, local uint4 *stages)
{
    if (step < task->end)
        copy_span(0, rows, step * SLICES + slice, stages + step % STAGES * STAGE_CHUNKS);
    CP_ASYNC_COMMIT(0);
}

INLINE void multiply_task(float d[SUMS], const rows_t *rows, const task_t *task, ring *r, const uint slice,
                          const uint warpgroup, local uint4 *stages)
{
    uint in_use = 0;
    __asm__ volatile("" : ALL(d));
    for (uint step = task->first; step < task->end; step++) {
        CP_ASYNC_WAIT(0, ${STAGES - 2});
        sync_warp();
        copy_step(rows, task, step + STAGES - 1, slice, stages);
        local const uint4 *stage = stages + step % STAGES * STAGE_CHUNKS;
        block_t staged[2];
        UNROLLED for (int i = 0; i < 2; i++)
            staged[i] = staged_row(stage, rows, 8 * i + LANE / 4, step * SLICES + slice);
        multiply_span(d, staged, r, slice, warpgroup, &in_use);
    }
    __asm__ volatile(SM_90A("wgmma.wait_group.sync.aligned 0") : ALL(d) :: "memory");
    if (LANE == 0)
        arrive(in_use);
}

// Stores a warp's sums for one of the parts. The last warp to do so gets the total, added up in the parts' order.
INLINE bool add_parts(float d[SUMS], global float4 *partials, global uint *arrivals, const uint part, const uint parts)
{
    partials += LANE;
    UNROLLED for (int i = 0; i < SUMS / 4; i++)
        partials[32 * (part * (SUMS / 4) + i)] = vload4(i, d);
    sync_warp();
    uint earlier = 0;
    if (LANE == 0)
        __asm__ volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                         : "=r"(earlier) : "l"(arrivals), "r"(parts - 1) : "memory");
    sync_warp();
    if (uniform(earlier) != parts - 1)
        return false;
    UNROLLED for (int i = 0; i < SUMS; i++)
        d[i] = 0;
    _Pragma("unroll ${NWG <= 32 and 4 or 1}") for (uint other = 0; other < parts; other++, partials += 32 * SUMS / 4)
        UNROLLED for (int i = 0; i < SUMS / 4; i++) {
            float x[4];
            __asm__ volatile("ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];" : FOUR("=f", x, 0) : "l"(partials + 32 * i));
            vstore4(vload4(i, d) + vload4(0, x), i, d);
        }
    return true;
}

${kernel "xqgemm"}
{
    local uchar boxes[${B_BYTES}] __attribute__((aligned(1024)));
    local uint4 rings[SLICES * WARPS][RING_CHUNKS];
    local ulong mbarriers[B_STAGES][2];
    local uint draft[32] __attribute__((aligned(128)));
    const uint id = warp_index(), warp = id % WARPS, slice = SLICES > 1 ? id / WARPS : 0;
    const uint across = ((uint)n + NWG - 1) / NWG, down = ((uint)m + ROWS - 1) / ROWS;
    const tasks_t tasks = {down * across * parts, across, parts, ((uint)k + SLICES * SPAN - 1) / (SLICES * SPAN)};
    ring r = {(address(boxes) + 1023) & ~1023u, address(mbarriers), 0, 0};
    if (get_local_id(0) < B_STAGES) {
        start_mbarrier(address(mbarriers[LANE]), 1);
        start_mbarrier(address(mbarriers[LANE] + 1), SLICES * WARPS);
    }
    fence_async();
    barrier(CLK_LOCAL_MEM_FENCE);

    if (id >= SLICES * WARPS) {
@ if REGISTERS then
        __asm__ volatile(SM_90A("setmaxnreg.dec.sync.aligned.u32 32") ::: "memory");
@ end
        if (id == SLICES * WARPS) {
            // The TMA is slow to fill columns with zeros, and those past the edge may hold anything.
            const uint box_columns = min((uint)n, (uint)NWG);
            maps += get_group_id(0) * 128;
            write_b_map(maps, draft, B + B_offset, (uint2)((uint)k, (uint)n), ldb, box_columns);
            if (is_leader())
                bring_columns(&r, maps, box_columns, &tasks);
        }
        return;
    }
@ if REGISTERS then
    __asm__ volatile(SM_90A("setmaxnreg.inc.sync.aligned.u32 ${REGISTERS}") ::: "memory");
@ end
@ if take_turns then
    // The two warpgroups take turns with the tensor cores. Otherwise they would both decode at the same time.
    if (id >= 4)
        __asm__ volatile("bar.arrive 2, 256;");
@ end
    const weights_t weights = {A, A_offset, lda, m, k};
    for (uint index = get_group_id(0); index < tasks.count; index += get_num_groups(0)) {
        task_t task;
        rows_t rows;
        find_task(&tasks, index, &task);
        const long row = task.row + warp * WARP_ROWS;
        find_rows(&weights, row, &rows);
        _Pragma("unroll 1") for (uint step = 0; step < STAGES - 1; step++)
            copy_step(&rows, &task, task.first + step, slice, rings[id]);
        float d[SUMS] = {0};
        multiply_task(d, &rows, &task, &r, slice, id / 4, rings[id]);
        add_slices(d, SUMS, rings[0], warp, slice);
        meet();

        const uint place = index / tasks.parts * WARPS + warp;
        if (slice == 0 && (parts == 1 || add_parts(d, (global float4 *)partials + place * tasks.parts * 8 * SUMS,
                                                   arrivals + place, index % tasks.parts, tasks.parts)))
            write_sums(d, C + C_offset + task.column * ldc + row, ldc, m - row, n - task.column, alpha, beta);
    }
}
