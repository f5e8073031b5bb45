@ -- A reduction's state, as `state` and as a run of VW states, and the ways to combine them. It needs the globals
@ -- `state`, `code.combine` and, if the state does not start as zeros, `code.start`.
@ local index = precision.accumulator.bytes // precision.parts == 8 and "ulong" or "uint"
@ local R = VW > 1 and VW or ""
@ include("common/inline.cl")
@ for _, W in ipairs(VW > 1 and { "", VW } or { "" }) do
@   local function expand(text) return (text:gsub("%${W}", W)) end

@   if precision.can.abs then include("stream/real.cl", { W = W }) end
typedef ${index}${W} index${W}; // as wide as a real, so that comparing reals can select indices

typedef struct {
@   for name, kind in sorted(state) do
    ${kind}${W} ${name};
@   end
} state${W};

static inline state${W} start${W}(void)
{
    state${W} total;
@   for name, kind in sorted(state) do
    total.${name} = ${kind == "number" and "zero" .. W .. "()" or 0};
@   end
@   if code.start then
    ${expand(code.start)}
@   end
    return total;
}

static inline state${W} combine${W}(state${W} total, const state${W} term)
{
    ${expand(code.combine)}
    return total;
}
@ end

// Combines the lanes pairwise, always in the same order.
static inline state combine_lanes(const state${R} all)
{
@ if VW == 1 then
    return all;
@ else
    state lanes[${VW}];
@   for lane = 0, VW - 1 do
@     local values = {}
@     for name, kind in sorted(state) do
@       values[#values + 1] = kind == "number" and ("lane%d(all.%s, %d)"):format(VW, name, lane)
@         or ("all.%s.s%x"):format(name, lane)
@     end
    lanes[${lane}] = (state){${table.concat(values, ", ")}};
@   end
@   for _, reach in ipairs { 8, 4, 2, 1 } do
@     for lane = 0, reach < VW and reach - 1 or -1 do
    lanes[${lane}] = combine(lanes[${lane}], lanes[${lane + reach}]);
@     end
@   end
    return lanes[0];
@ end
}

// Leaves the combination of every work-item's state in states[0], for work-item 0 to read.
INLINE void combine_group(const state *own, local state *states, const int size)
{
    const int item = get_local_id(0);
    states[item] = *own;
    for (int reach = size / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            states[item] = combine(states[item], states[item + reach]);
    }
}
