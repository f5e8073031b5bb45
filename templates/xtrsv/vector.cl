@ local transposed, conjugated = transa == "T" or transa == "C", transa == "C" or transa == "R"
@ local banded = launches "xtbsv"
@ -- Reads `width` elements down a column of the block `a`.
@ local function read(width, row, column)
@   local load = (banded and "load_in_band%s(a, %s, %s)" or "load%s(a + %s + (%s) * ld)"):format(width, row, column)
@   return conjugated and ("conj%s(%s)"):format(width, load) or load
@ end
// One step of trsv on a CPU. A work-group is one work-item, and stands for a core.
${helpers}

enum { BLOCK = ${TRSV_BLOCK_SIZE}, VW = ${VW}, UNROLL = ${UNROLL}, SLAB = 16 };

@ if banded then include("xtrsv/band.cl", { widths = { "", VW } }) else include("common/triangle.cl") end

// y += op(a) * x, where op(a) is `rows` by `columns`, and `columns` is a multiple of SLAB.
INLINE void multiply(local number *y, ${banded and "const block *a" or "const global input_t *a, const long ld"},
                     const local number *x, const int rows, const int columns)
{
@ if transposed then
    for (int i = 0; i < rows; i += UNROLL) {
        number${VW} accumulators[UNROLL];
        #pragma unroll
        for (int u = 0; u < UNROLL; u++)
            accumulators[u] = zero${VW}();
        for (int j = 0; j < columns; j += VW)
            #pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const int column = min(i + u, rows - 1);
                accumulators[u] = mul_add${VW}(${read(VW, "j", "column")}, load_local${VW}(x + j), accumulators[u]);
            }
        #pragma unroll
        for (int u = 0; u < UNROLL; u++)
            if (i + u < rows)
                y[i + u] = add(y[i + u], sum${VW}(accumulators[u]));
    }
@ else
    for (int j = 0; j < columns; j += UNROLL) {
        number${VW} factors[UNROLL];
        #pragma unroll
        for (int u = 0; u < UNROLL; u++)
            factors[u] = splat${VW}(x[j + u]);
        int i = 0;
        for (; i + VW <= rows; i += VW) {
            number${VW} total = load_local${VW}(y + i);
            #pragma unroll
            for (int u = 0; u < UNROLL; u++)
                total = mul_add${VW}(${read(VW, "i", "j + u")}, factors[u], total);
            store_local${VW}(total, y + i);
        }
        for (; i < rows; i++)
            for (int u = 0; u < UNROLL; u++)
                y[i] = mul_add(${read("", "i", "j + u")}, x[j + u], y[i]);
    }
@ end
}

// Where a block's arrays hold its row or column `index`. They run the way that A does in memory.
static inline int slot(const lower_triangle *L, const int index)
{
    return L->${banded and "sign" or "down"} > 0 ? index % BLOCK : BLOCK - 1 - index % BLOCK;
}

// Takes `columns` unknowns from j on out of `rows` equations from i on.
INLINE void eliminate(local number *rest, const lower_triangle *L, const local number *negated, int i, int rows, int j,
                      int columns)
{
@ if banded then
    // Only the corner nearest to the diagonal is in the band.
    const int beyond = max(columns - L->reach, 0) / SLAB * SLAB;
    j += beyond, columns -= beyond, rows = min(rows, j + columns - i + min(L->reach, L->order - j - columns));
    if (rows <= 0)
        return;
    if (L->sign < 0)
        i += rows - 1, j += columns - 1;
    const block a = block_at(L, i, j);
    multiply(rest + slot(L, i), &a, negated + slot(L, j), rows, columns);
@ else
    if (L->down < 0)
        i += rows - 1, j += columns - 1;
    const global input_t *a = L->corner + distance_to(L, i, j);
    multiply(rest + slot(L, i), a, abs(L->${transposed and "down" or "across"}), negated + slot(L, j), rows, columns);
@ end
}

${kernel(banded and "xtbsv" or "xtrsv")}
{
    local number rest[BLOCK] __attribute__((aligned(64))), negated[BLOCK] __attribute__((aligned(64)));
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const int top = first + get_group_id(0) * BLOCK, end = min(top + BLOCK, L.order);
    x += x_offset;

    for (int i = top; i < end; i++)
        rest[slot(&L, i)] = first > BLOCK${banded and " && was_reached(&L)" or ""} ? load_global(rests + i) : load_output(x + i * incx);
    if (first > 0) {
        for (int j = first - BLOCK; j < first; j++)
            negated[slot(&L, j)] = neg(load_output(x + j * incx));
        eliminate(rest, &L, negated, top, end - top, first - BLOCK, BLOCK);
    }
    if (top > first) {
        for (int i = top; i < end; i++)
            store_global(rest[slot(&L, i)], rests + i);
        return;
    }

    // The recursive solve, as a loop: the half that ends at row i is as large as the lowest set bit of i - top.
    for (int i = top; i < end; i++) {
        const int half_size = (i - top) & (top - i);
        if (half_size >= SLAB)
            eliminate(rest, &L, negated, i, min(half_size, end - i), i - half_size, half_size);
        number total = rest[slot(&L, i)];
        for (int j = i - i % SLAB; j < i; j++)
            total = mul_add(entry(&L, i, j), negated[slot(&L, j)], total);
        total = div(total, entry(&L, i, i));
        negated[slot(&L, i)] = neg(total);
        store(total, x + i * incx);
    }
}
@ if launches "xtbsv_serial" then

@   include("xtrsv/serial.cl", { transposed = transposed, conjugated = conjugated, widths = VW > 4 and { VW, 4, "" } or { VW, "" } })
@ end
