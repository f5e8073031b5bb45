@ -- cp-async.cl, and a copy that takes no branch. It takes the same `instruction` and `capacity`.
@ include("matrix/cp-async.cl", { instruction = instruction, capacity = capacity })

// Where `condition` holds, starts to copy `size` bytes if they `exist`, and otherwise zeros. `cache` is "ca", or "cg"
// to go past the first-level cache.
@ if instruction.emulated then
#define CP_ASYNC_IF(queue, condition, to, from, cache, size, exist) \
    ((condition) ? CP_ASYNC(queue, to, from, size, (exist) ? size : 0) : (void)0)
@ else
#define CP_ASYNC_IF(queue, condition, to, from, cache, size, exist) \
    __asm__ volatile("{ .reg .pred wanted, absent; setp.ne.u32 wanted, %0, 0; setp.eq.u32 absent, %3, 0;" \
                     "@wanted cp.async." cache ".shared.global.L2::128B [%1], [%2], " #size ", absent; }" \
                     :: "r"((uint)(condition)), "r"((uint)(size_t)(to)), "l"(from), "r"((uint)(exist)) : "memory")
@ end
