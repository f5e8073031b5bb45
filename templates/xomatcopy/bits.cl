// Elements of 16 bits are transposed as they are stored, in half the shuffles that floats would take.
@ include("common/inline.cl")

typedef ushort${VW} line;
typedef struct __attribute__((packed, aligned(2))) { line bits; } unaligned_line;

static inline line read_line(const number factor, const global input_t *p)
{
    if (factor == 1)
        return ((const global unaligned_line *)p)->bits;
    line bits;
    storea_private_output${VW}(scaled_run(factor, p), (output_t *)&bits);
    return bits;
}

static inline void write_line(const line bits, global output_t *p)
{
    ${UNCACHED == 1 and "__builtin_nontemporal_store(bits, (global line *)p)" or "((global unaligned_line *)p)->bits = bits"};
}

@ -- The lower or upper half of each `span` lanes of a and of b, interleaved in `unit`s of lanes.
@ local group = math.min(VW, 8)
@ local function zip(half, unit, span)
@   local picks = {}
@   for lane = 0, VW - 1 do
@     local turn = lane % span // unit
@     picks[lane + 1] = turn % 2 * VW + lane // span * span + half * span // 2 + turn // 2 * unit + lane % unit
@   end
@   return ("__builtin_shufflevector(a, b, %s)"):format(table.concat(picks, ", "))
@ end
// Interleaving the first half of a square's lines with the second, once for each bit of its side, transposes it. One
// instruction does so within 16 bytes, so squares of that size come first, and then change places.
INLINE void transpose(line *square)
{
    enum { GROUP = ${group} };
    #pragma unroll
    for (int width = 1; width < GROUP; width *= 2) {
        line zipped[VW];
        #pragma unroll
        for (int r = 0; r < VW; r += 2) {
            const int first = r / GROUP * GROUP + r % GROUP / 2;
            const line a = square[first], b = square[first + GROUP / 2];
            zipped[r] = ${zip(0, 1, group)};
            zipped[r + 1] = ${zip(1, 1, group)};
        }
        #pragma unroll
        for (int r = 0; r < VW; r++)
            square[r] = zipped[r];
    }
@ if VW > group then
    #pragma unroll
    for (int r = 0; r < GROUP; r++) {
        const line a = square[r], b = square[r + GROUP];
        square[r] = ${zip(0, group, VW)};
        square[r + GROUP] = ${zip(1, group, VW)};
    }
@ end
}
