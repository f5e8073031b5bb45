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

// Adds the others' sums, always in the same order. Several are loaded at once, where registers allow.
INLINE void receive_sums(number d[REGISTERS], global number *partial, global uint *counters, const uint place)
{
    const uint own = get_group_id(0), others = get_num_groups(0) - 1;
    await_count(counters + SENT + strip_index(place), others);
    counters[SENT + strip_index(place)] = 0;
    #pragma unroll 1
    for (uint other = 0; other < others;)
        UNROLLED for (int j = 0; j < ${math.max(SPARE_REGISTERS // (MWG // 2), 1)}; j++, other++) {
            global const number *from = partial_sums(partial, place, other + (other >= own));
            UNROLLED for (int i = 0; i < REGISTERS; i += 4) {
                number4 sums = zero4();
                if (j == 0 || other < others)
                    sums = loada_global4(from + 32 * i);
                UNROLLED for (int l = 0; l < 4; l++)
                    d[i + l] = add(d[i + l], lane4(sums, l));
            }
        }
}
