@ -- What kernels for NVIDIA's Hopper share: mbarriers, through which the tensor memory accelerator (TMA) says that a
@ -- copy has arrived, and wgmma's descriptors. A form that includes this needs the edits of kernels/common/hopper.lua.
// An instruction that needs the target sm_90a. It is built as a comment, and the form's `edits` then bring it in.
#define SM_90A(instruction) "//sm_90a " instruction ";\n"

INLINE uint address(local const void *p) { return (uint)(size_t)p; }
INLINE int lane_index(void) { return get_local_id(0) % 32; }
INLINE void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

// From a shuffle the assembler learns that the whole warp agrees, and keeps descriptors in uniform registers. It does
// not do so after a loop that some lanes may leave before others.
INLINE uint uniform(const uint x)
{
    uint shared;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(shared) : "r"(x));
    return shared;
}

INLINE uint warp_index(void) { return uniform(get_local_id(0) / 32); }

// True in one lane of the warp, which is always the same.
INLINE bool is_leader(void)
{
    uint elected;
    __asm__ volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

// Orders the warp's accesses to local memory before those of the TMA and of wgmma.
INLINE void fence_async(void) { __asm__ volatile("fence.proxy.async.shared::cta;\nbar.warp.sync -1;" ::: "memory"); }

// Each phase completes after so many arrivals. fence_async and a barrier must follow before anyone uses the mbarrier.
INLINE void start_mbarrier(const uint mbarrier, const uint arrivals)
{
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" :: "r"(mbarrier), "r"(arrivals) : "memory");
}

INLINE void arrive(const uint mbarrier)
{
    __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(mbarrier) : "memory");
}

// The phase then also waits for so many bytes from the TMA.
INLINE void arrive_expecting(const uint mbarrier, const uint bytes)
{
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" :: "r"(mbarrier), "r"(bytes) : "memory");
}

// Waits for a phase of this parity to complete. That before the first counts as complete.
INLINE void await(const uint mbarrier, const uint phase)
{
    for (uint done = 0; !done;)
        __asm__ volatile("{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2; "
                         "selp.u32 %0, 1, 0, done; }"
                         : "=r"(done) : "r"(mbarrier), "r"(phase) : "memory");
}

// The matrix descriptor of swizzled boxes, which have `box_bytes` in all and 128 or 64 in a column. It gives the
// swizzle and then, in units of 16 bytes, the step over eight columns, the step over a box, and the start.
INLINE ulong describe(const uint boxes, const uint column_bytes, const uint box_bytes)
{
    return (ulong)(128 / column_bytes) << 62 | (ulong)(column_bytes / 2) << 32 | box_bytes << 12
         | (boxes & 0x3ffff) >> 4;
}
