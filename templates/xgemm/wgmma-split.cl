@ -- How the work-groups that share a tile's terms add up their sums, within the one launch.
// Each warp's strip of the tile belongs to one of the work-groups. The others leave their sums in scratch space, and
// count themselves. These work-groups are neighbours, and the launch has no more than there are compute units.
INLINE uint strip_index(const uint place) { return (uint)get_group_id(1) * WARPS + place; }

INLINE global number *partial_sums(global number *partial, const uint place, const uint slice)
{
    return partial + ((strip_index(place) * (uint)get_num_groups(0) + slice) * (32 * REGISTERS) + lane_index() * 4);
}

INLINE void send_sums(const number d[REGISTERS], global number *partial, global uint *counters, const uint place)
{
    UNROLLED for (int i = 0; i < REGISTERS; i += 4)
        storea_global4(load_private4(d + i), partial_sums(partial, place, get_group_id(0)) + 32 * i);
    sync_warp();
    if (is_leader())
        announce(counters + SENT + strip_index(place));
}

// A work-group that shares its tile has no other. So once its warps have met here, the stages are free for other uses.
INLINE void leave_stages(void) { __asm__ volatile("bar.sync 1, ${NWG * 2};" ::: "memory"); }

// Adds the others' sums, always in the same order. They come through the stages, which hold more than registers.
INLINE void receive_sums(number d[REGISTERS], global number *partial, global uint *counters, const uint place,
                         local uchar *stages)
{
    enum { PLACES = STAGES * STAGE_BYTES / (32 * REGISTERS * sizeof(number)) }; // for the sums of a strip
    const uint own = get_group_id(0), others = slices() - 1, held = PLACES / ((WARPS - 1) / slices() + 1);
    local number *const room = (local number *)stages + (place / slices() * held * (32 * REGISTERS) + lane_index() * 4);
    await_count(counters + SENT + strip_index(place), others);
    counters[SENT + strip_index(place)] = 0;
    #pragma unroll 1
    for (uint first = 0; first < others; first += held) {
        const uint count = min(others - first, held);
        #pragma unroll 1
        for (uint j = 0; j < count; j++) {
            global const number *from = partial_sums(partial, place, first + j + (first + j >= own));
            UNROLLED for (int i = 0; i < REGISTERS; i += 4)
                __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                                 :: "r"(address(room + 32 * (j * REGISTERS + i))), "l"(from + 32 * i) : "memory");
        }
        __asm__ volatile("cp.async.wait_all;" ::: "memory");
        #pragma unroll 1
        for (uint j = 0; j < count; j++)
            UNROLLED for (int i = 0; i < REGISTERS; i += 4) {
                const number4 sums = loada_local4(room + 32 * (j * REGISTERS + i));
                UNROLLED for (int l = 0; l < 4; l++)
                    d[i + l] = add(d[i + l], lane4(sums, l));
            }
    }
}
