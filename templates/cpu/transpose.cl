@ for first, name in ipairs { "evens", "odds" } do
@   local picks = {}
@   for i = first - 1, 2 * VW - 1, 2 do picks[#picks + 1] = ("lane%d(%s, %d)"):format(VW, i < VW and "a" or "b", i % VW) end
static inline number${VW} ${name}(const number${VW} a, const number${VW} b)
{
    const number lanes[VW] = {${table.concat(picks, ", ")}};
    return load_private${VW}(lanes);
}

@ end
// Dealing the lanes of each pair into evens and odds, log2(VW) times over, transposes a square.
__attribute__((always_inline)) static inline void transpose(number${VW} *square)
{
    #pragma unroll
    for (int width = 1; width < VW; width *= 2) {
        number${VW} dealt[VW];
        #pragma unroll
        for (int r = 0; r < VW / 2; r++) {
            dealt[r] = evens(square[2 * r], square[2 * r + 1]);
            dealt[r + VW / 2] = odds(square[2 * r], square[2 * r + 1]);
        }
        #pragma unroll
        for (int r = 0; r < VW; r++)
            square[r] = dealt[r];
    }
}
