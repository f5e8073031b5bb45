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
INLINE void pack_x(local number${VW} *panels, const global input_t *x, const long ld, const int rows, const int depth)
{
    for (int l = 0; l < depth; l++, x += ld) {
        int i = 0;
        for (local number${VW} *to = panels + l * MV; i + MR <= rows; i += MR, to += PANEL)
            #pragma unroll
            for (int v = 0; v < MV; v++) {
                if (v * VW % LINE == 0)
                    FETCH(x + 4 * ld + i + v * VW);
                to[v] = ${conjugate(X, VW, ("load%d(x + i + v * VW)"):format(VW))};
            }
        for (; i < rows; i += VW)
            panels[slot(i, l)] = ${conjugate(X, VW, "load_some(x + i, rows - i)")};
    }
}
@ else
@   include("cpu/transpose.cl")

INLINE void pack_x(local number${VW} *panels, const global input_t *x, const long ld, const int rows, const int depth)
{
    for (int i = 0; i < rows; i += VW, x += VW * ld)
        for (int l = 0; l < depth; l += VW) {
            number${VW} square[VW];
            #pragma nounroll
            for (int r = 0; r < VW; r++) {
                FETCH(x + (VW + r) * ld + l);
                square[r] = load_some(x + min(r, rows - i - 1) * ld + l, depth - l);
            }
            transpose(square);
            #pragma unroll
            for (int r = 0; r < VW; r++)
                panels[slot(i, l + r)] = ${conjugate(X, VW, "square[r]")};
        }
}
@ end
@ if PACKY == 1 then

INLINE void copy_line(local number *to, const global input_t *from, const int count, const long ahead)
{
    const uint whole = count / VW * VW;
    #pragma unroll 4
    for (ulong i = 0; i < whole; i += VW) {
@   if PREFETCH < 2 then
        FETCH(from + ahead + i);
@   end
        store_local${VW}(${conjugate(Y, VW, ("load%d(from + i)"):format(VW))}, to + i);
    }
    if (whole < count)
        store_local${VW}(${conjugate(Y, VW, "load_some(from + whole, count - whole)")}, to + whole);
}

// Y is only ever broadcast, so a strip keeps the order that it has in memory.
INLINE void pack_y(local number *strip, const global input_t *y, const long ld, const int columns, const int depth)
{
@   if Y.along then
    if (columns >= STRIP) {
        for (int l = 0; l < depth; l++)
            copy_line(strip + l * PITCH, y + l * ld, STRIP, STRIP);
        return;
    }
    for (int l = 0; l < depth; l++, y += ld, strip += PITCH)
        for (int j = 0; j < STRIP; j += VW)
            store_local${VW}(${conjugate(Y, VW, "load_some(y + j, columns - j)")}, strip + j);
@   else
    #pragma nounroll
    for (int j = 0; j < STRIP; j++)
        copy_line(strip + j * PITCH, y + min(j, columns - 1) * ld, depth, STRIP * ld);
@   end
}
@ end
