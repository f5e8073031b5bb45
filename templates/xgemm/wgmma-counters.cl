@ -- How work-groups wait for each other, and how they share the copying of operands within the one launch.
enum { CLAIMED = 0, COPIED = 32, SENT = 64 }; // the counters, on separate lines of the cache

// Adds 1 to a counter, after all that the work-item has written or seen written.
INLINE void announce(global uint *counter)
{
    __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" :: "l"(counter) : "memory");
}

// A warp waits until other work-groups have brought a counter this far, and then sees what they wrote before.
INLINE void await_count(global const uint *counter, const uint least)
{
    uint seen;
    do
        __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    while (uniform(seen) < least);
}

// Adds 1 to a counter, which goes back to 0 once each work-group has done so twice.
INLINE uint count(global uint *counter, const uint groups)
{
    uint before;
    __asm__ volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(counter), "r"(2 * groups - 1)
                     : "memory");
    return before;
}

// There are as many pieces as work-groups. Each claims pieces until none is left, so none waits for one that has yet
// to start.
INLINE void copy_operands(const operand a, const operand b, const uint batch, const uint groups, global uint *counters,
                          local uint *claimed)
{
    for (;;) {
        if (get_local_id(0) == ${ITEMS - 1})
            *claimed = count(counters + CLAIMED, groups);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint piece = uniform(*claimed);
        if (piece >= groups)
            return;
        copy_piece(a, b, batch, piece, groups);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            announce(counters + COPIED);
    }
}

INLINE void await_copies(global uint *counters, const uint groups)
{
    await_count(counters + COPIED, groups);
    __asm__ volatile("fence.proxy.async.global;" ::: "memory");
    if (is_leader())
        count(counters + COPIED, groups);
}
