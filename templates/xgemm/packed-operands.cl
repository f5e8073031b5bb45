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

@ if PACKS_X and X.along then
@   local word, lanes = precision.accumulator.word .. VW, {}
@   for i = 1, VW do lanes[i] = i - 1 end
@   local function first(part) return ("(%s)(%s) < (%s)count ? v%s : 0"):format(word, table.concat(lanes, ", "), word, part) end
// The same, where the whole vector may be read, which is much faster.
static inline number${VW} load_first(const global input_t *p, const int count)
{
    const number${VW} v = load${VW}(p);
    return ${precision.parts == 1 and first "" or ("(number%d){%s, %s}"):format(VW, first ".re", first ".im")};
}

@ end
// A panel holds MR rows of X. Its extra step keeps panels in different sets of the cache.
static inline int panel_vectors(const int depth) { return ((depth + VW - 1) / VW * VW + 1) * MV; }

// Where rows i to i + VW - 1 of X start.
static inline int slot(const uint i, const int panel) { return i / MR * panel + i % MR / VW; }

@ if PACKS_X and X.along then
INLINE void pack_x(local number${VW} *panels, const global input_t *x, const long ld, const int rows, const int depth)
{
    const int panel = panel_vectors(depth);
    for (int l = 0; l < depth; l++, x += ld, panels += MV) {
        int i = 0;
        for (local number${VW} *to = panels; i + MR <= rows; i += MR, to += panel)
            #pragma unroll
            for (int v = 0; v < MV; v++) {
                if (v * VW % LINE == 0)
                    FETCH(x + 4 * ld + i + v * VW);
                to[v] = ${conjugate(X, VW, ("load%d(x + i + v * VW)"):format(VW))};
            }
        for (; i < rows; i += VW) {
            const bool ends_in_block = i + VW <= (depth - 1 - l) * ld + rows;
            const number${VW} some = ends_in_block ? load_first(x + i, rows - i) : load_some(x + i, rows - i);
            panels[slot(i, panel)] = ${conjugate(X, VW, "some")};
        }
    }
}
@ elseif PACKS_X then
@   include("cpu/transpose.cl")

INLINE void pack_x(local number${VW} *panels, const global input_t *x, const long ld, const int rows, const int depth)
{
    for (int i = 0; i < rows; i += VW, x += VW * ld) {
        local number${VW} *to = panels + slot(i, panel_vectors(depth));
        for (int l = 0; l < depth; l += VW, to += VW * MV) {
            number${VW} square[VW];
            if (i + VW <= rows && l + VW <= depth) {
                #pragma unroll
                for (int r = 0; r < VW; r++) {
                    FETCH(x + (VW + r) * ld + l);
                    square[r] = load${VW}(x + r * ld + l);
                }
            } else {
                number${VW} edge[VW]; // an array of its own, so that the square can stay in registers
                #pragma nounroll
                for (int r = 0; r < VW; r++)
                    edge[r] = load_some(x + min(r, rows - i - 1) * ld + l, depth - l);
                #pragma unroll
                for (int r = 0; r < VW; r++)
                    square[r] = edge[r];
            }
            transpose(square);
            #pragma unroll
            for (int r = 0; r < VW; r++)
                to[r * MV] = ${conjugate(X, VW, "square[r]")};
        }
    }
}
@ end
@ if PACKY > 0 and Y.along then
@   local W = 1
@   while W < math.min(NR, VW) do W = 2 * W end

// A strip uses whole lines of Y. Each tile's columns get a PITCH of their own, so that they fill few lines of the cache.
// They are moved in vectors, whose spare lanes the next step overwrites.
INLINE void pack_y(WORKSPACE number *strip, const global input_t *y, const long ld, const int columns, const int depth)
{
    enum { W = ${W}, SPARE = (NR + W - 1) / W * W - NR };
    const int whole = min(max(columns - SPARE, 0), (int)STRIP) / NR;
    for (int l = 0; l < depth; l++)
        #pragma unroll
        for (int tile = 0; tile < STRIP / NR; tile++)
            #pragma unroll
            for (int j = 0; j < NR; j += W)
                if (tile < whole)
                    store_${space}${W}(${conjugate(Y, W, ("load%d(y + l * ld + tile * NR + j)"):format(W))},
                                 strip + tile * PITCH + l * NR + j);
    for (int first = whole * NR; first < min(columns, (int)STRIP); first += NR)
        for (int l = 0; l < depth; l++)
            #pragma unroll
            for (int j = 0; j < NR; j++)
                strip[first / NR * PITCH + l * NR + j] = ${conjugate(Y, "", "load(y + l * ld + min(first + j, columns - 1))")};
}
@ elseif PACKY > 0 then

// Y is only ever broadcast, so a strip keeps the order that it has in memory.
INLINE void pack_y(WORKSPACE number *strip, const global input_t *y, const long ld, const int columns, const int depth)
{
    const uint whole = depth / VW * VW;
    #pragma nounroll
    for (int j = 0; j < STRIP; j++, strip += PITCH) {
        const global input_t *from = y + min(j, columns - 1) * ld;
        #pragma unroll 4
        for (ulong l = 0; l < whole; l += VW) {
@   if PREFETCH < 2 then
            FETCH(from + STRIP * ld + l);
@   end
            store_${space}${VW}(${conjugate(Y, VW, ("load%d(from + l)"):format(VW))}, strip + l);
        }
        if (whole < depth)
            store_${space}${VW}(${conjugate(Y, VW, "load_some(from + whole, depth - whole)")}, strip + whole);
    }
}
@ end
