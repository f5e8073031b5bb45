@ local group = math.min(16 * precision.parts // precision.accumulator.bytes, VW)
typedef union { number${VW} whole; ${precision.accumulator.word}${VW} parts[${precision.parts}]; } parted;

@ -- Within each `span` lanes: the even or odd `unit`s of lanes of a, and then those of b. LLVM makes several
@ -- instructions of the same shuffle if it is written as a swizzle, or with shuffle2().
@ local function deal(name, parity, unit, span)
@   local picks = {}
@   for lane = 0, VW - 1 do
@     local index = lane % span // unit * 2 * unit + parity * unit + lane % unit
@     picks[lane + 1] = index // span * VW + lane // span * span + index % span
@   end
static inline number${VW} ${name}(const number${VW} a, const number${VW} b)
{
    parted x = {a}, y = {b};
    #pragma unroll
    for (int p = 0; p < ${precision.parts}; p++)
        x.parts[p] = __builtin_shufflevector(x.parts[p], y.parts[p], ${table.concat(picks, ", ")});
    return x.whole;
}

@ end
@ for place, name in ipairs { "even", "odd" } do
@   deal(name .. "_lanes", place - 1, 1, group)
@   deal(name .. "_groups", place - 1, math.min(group, VW // 2), VW)
@ end
// Dealing each pair into evens and odds, log2(VW) times over, transposes a square. Lanes are dealt within groups of
// 16 bytes, and then whole groups are, so that each deal is one instruction.
__attribute__((always_inline)) static inline void transpose(number${VW} *square)
{
    #pragma unroll
    for (int width = 1; width < VW; width *= 2) {
        number${VW} dealt[VW];
        #pragma unroll
        for (int r = 0; r < VW / 2; r++) {
            const number${VW} a = square[2 * r], b = square[2 * r + 1];
            dealt[r] = width < ${group} ? even_lanes(a, b) : even_groups(a, b);
            dealt[r + VW / 2] = width < ${group} ? odd_lanes(a, b) : odd_groups(a, b);
        }
        #pragma unroll
        for (int r = 0; r < VW; r++)
            square[r] = dealt[r];
    }
}
