@ -- ACROSS_TEAM combines a pair of numbers from each work-item of a team, and gives them all the result. It adds the
@ -- second numbers, and adds the first or takes their largest. A team's `lanes` are a power of two.
@ if WGS == 1 then
#define ACROSS_TEAM(pair, first_is_largest) (pair)
@ else
#define ACROSS_TEAM(pair, first_is_largest) across_team(pair, first_is_largest, slots, lanes)

INLINE number2 joined(const number2 a, const number2 b, const bool first_is_largest)
{
    return (number2)(first_is_largest ? LARGER(b.x, a.x) : a.x + b.x, a.y + b.y);
}

// In place a work-item writes what others have read and dropped, so a barrier must order global memory too.
@   if FORM == "gpu" and SHUFFLES then
INLINE number2 across_lanes(number2 pair, const bool first_is_largest, const int lanes)
{
    UNROLLED for (int flipped = 1; flipped < 32; flipped *= 2)
        if (flipped < lanes) {
            number x, y;
            __asm__ volatile("shfl.sync.bfly.b32 %0, %2, %4, 31, -1;\n"
                             "shfl.sync.bfly.b32 %1, %3, %4, 31, -1;"
                             : "=f"(x), "=f"(y) : "f"(pair.x), "f"(pair.y), "r"(flipped));
            pair = joined(pair, (number2)(x, y), first_is_largest);
        }
    return pair;
}

// Each of a kernel's two calls has slots of its own.
INLINE number2 across_team(number2 pair, const bool first_is_largest, local number2 *slots, const int lanes)
{
    const int item = get_local_id(0), warps = lanes / 32;
    pair = across_lanes(pair, first_is_largest, lanes);
    if (lanes <= 32)
        return pair;
    slots += first_is_largest ? WGS / 32 : 0;
    if (item % 32 == 0)
        slots[item / 32] = pair;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return across_lanes(slots[(item / 32 & -warps) + (item & warps - 1)], first_is_largest, warps);
}
@   else
INLINE number2 fold(const local number2 *pairs, const int count, const int step, const bool first_is_largest)
{
    number2 total = pairs[0];
    for (int i = step; i < count; i += step)
        total = joined(total, pairs[i], first_is_largest);
    return total;
}

INLINE number2 across_team(const number2 pair, const bool first_is_largest, local number2 *slots, const int lanes)
{
    const int item = get_local_id(0), lane = item & lanes - 1, gatherers = min(lanes, lanes > 128 ? 16 : 8);
    slots[item] = pair;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (lane < gatherers)
        slots[WGS + item] = fold(slots + item, lanes, gatherers, first_is_largest);
    barrier(CLK_LOCAL_MEM_FENCE);
    return fold(slots + WGS + item - lane, gatherers, 1, first_is_largest);
}
@   end
@ end
