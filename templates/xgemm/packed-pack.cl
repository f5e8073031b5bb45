// Packing absorbs leading dimensions, transposition, conjugation and conversion, and fills edges with zeros.

__attribute__((noinline)) static void gather(number *lanes, const global input_t *p, const int count)
{
    for (int i = 0; i < VW; i++)
        lanes[i] = i < count ? load(p + i) : zero();
}

// A vector of which only the first `count` elements need exist.
static inline number${VW} load_some(const global input_t *p, const int count)
{
    if (count >= VW)
        return load${VW}(p);
    number lanes[VW];
    gather(lanes, p, count);
    return load_private${VW}(lanes);
}

// The place of the vector that holds rows i to i + VW - 1 of X at step l.
static inline int slot(const uint i, const int l) { return i / MR * PANEL + l * MV + i % MR / VW; }

@ if X.along then
static void pack_x(local number${VW} *panels, const global input_t *x, const long ld, const int rows, const int depth)
{
    for (int l = 0; l < depth; l++, x += ld)
        for (int i = 0; i < rows; i += VW) {
            FETCH(x + 4 * ld + i);
            panels[slot(i, l)] = ${conjugate(X, VW, "load_some(x + i, rows - i)")};
        }
}
@ else
@   for first, name in ipairs { "evens", "odds" } do
@     local picks = {}
@     for i = first - 1, 2 * VW - 1, 2 do picks[#picks + 1] = ("lane%d(%s, %d)"):format(VW, i < VW and "a" or "b", i % VW) end
static inline number${VW} ${name}(const number${VW} a, const number${VW} b)
{
    const number lanes[VW] = {${table.concat(picks, ", ")}};
    return load_private${VW}(lanes);
}

@   end
// Dealing the lanes of each pair into evens and odds, log2(VW) times over, transposes a square.
static inline void deal(number${VW} *to, const number${VW} *from)
{
    #pragma unroll
    for (int r = 0; r < VW / 2; r++) {
        to[r] = evens(from[2 * r], from[2 * r + 1]);
        to[r + VW / 2] = odds(from[2 * r], from[2 * r + 1]);
    }
}

@   local rounds = ({ [2] = 1, [4] = 2, [8] = 3, [16] = 4 })[VW]
static void pack_x(local number${VW} *panels, const global input_t *x, const long ld, const int rows, const int depth)
{
    for (int i = 0; i < rows; i += VW, x += VW * ld)
        for (int l = 0; l < depth; l += VW) {
            number${VW} square[${rounds + 1}][VW];
            #pragma nounroll
            for (int r = 0; r < VW; r++) {
                FETCH(x + (VW + r) * ld + l);
                square[0][r] = load_some(x + min(r, rows - i - 1) * ld + l, depth - l);
            }
@   for round = 1, rounds do
            deal(square[${round}], square[${round - 1}]);
@   end
            #pragma unroll
            for (int r = 0; r < VW; r++)
                panels[slot(i, l + r)] = ${conjugate(X, VW, ("square[%d][r]"):format(rounds))};
        }
}
@ end
@ if PACKY == 1 then

// Y is only ever broadcast, so a strip keeps the order that it has in memory.
static void pack_y(local number *strip, const global input_t *y, const long ld, const int columns, const int depth)
{
@   if Y.along then
    for (int l = 0; l < depth; l++, y += ld, strip += PITCH)
        for (int j = 0; j < STRIP; j += VW) {
            FETCH(y + STRIP + j);
            store_local${VW}(${conjugate(Y, VW, "load_some(y + j, columns - j)")}, strip + j);
        }
@   else
    for (int j = 0; j < STRIP; j++, strip += PITCH) {
        const global input_t *column = y + min(j, columns - 1) * ld;
        for (int l = 0; l < depth; l += VW) {
            FETCH(column + STRIP * ld + l);
            store_local${VW}(${conjugate(Y, VW, "load_some(column + l, depth - l)")}, strip + l);
        }
    }
@   end
}
@ end
