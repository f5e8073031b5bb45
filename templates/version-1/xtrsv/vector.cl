@ local transposed, conjugated = transa == "T" or transa == "C", transa == "C" or transa == "R"
@ local function read(width, address)
@   return (conjugated and "conj%s(load%s(%s))" or "%.0sload%s(%s)"):format(width, width, address)
@ end
// One step of trsv on a CPU. A work-group is one work-item, and stands for a core.
${helpers}

enum { BLOCK = ${TRSV_BLOCK_SIZE}, VW = ${VW}, UNROLL = ${UNROLL}, SLAB = 16 };

@ include("common/triangle.cl")

// y += op(a) * x, where op(a) is `rows` by `columns`, and `columns` is a multiple of SLAB.
INLINE void multiply(local number *y, const global input_t *a, const long ld, const local number *x, const int rows,
                     const int columns)
{
@ if transposed then
    for (int i = 0; i < rows; i += UNROLL) {
        number${VW} sums[UNROLL];
        #pragma unroll
        for (int u = 0; u < UNROLL; u++)
            sums[u] = zero${VW}();
        for (int j = 0; j < columns; j += VW)
            #pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const global input_t *column = a + min(i + u, rows - 1) * ld;
                sums[u] = mul_add${VW}(${read(VW, "column + j")}, load_local${VW}(x + j), sums[u]);
            }
        #pragma unroll
        for (int u = 0; u < UNROLL; u++)
            if (i + u < rows)
                y[i + u] = add(y[i + u], sum${VW}(sums[u]));
    }
@ else
    for (int j = 0; j < columns; j += UNROLL, a += UNROLL * ld) {
        number${VW} factors[UNROLL];
        #pragma unroll
        for (int u = 0; u < UNROLL; u++)
            factors[u] = splat${VW}(x[j + u]);
        int i = 0;
        for (; i + VW <= rows; i += VW) {
            number${VW} total = load_local${VW}(y + i);
            #pragma unroll
            for (int u = 0; u < UNROLL; u++)
                total = mul_add${VW}(${read(VW, "a + i + u * ld")}, factors[u], total);
            store_local${VW}(total, y + i);
        }
        for (; i < rows; i++)
            for (int u = 0; u < UNROLL; u++)
                y[i] = mul_add(${read("", "a + i + u * ld")}, x[j + u], y[i]);
    }
@ end
}

// Where a block's arrays hold its row or column `index`. They run the way that A does in memory.
static inline int slot(const lower_triangle *L, const int index)
{
    return L->down > 0 ? index % BLOCK : BLOCK - 1 - index % BLOCK;
}

// Takes `columns` unknowns from j on out of `rows` equations from i on.
INLINE void eliminate(local number *rest, const lower_triangle *L, const local number *negated, int i, const int rows,
                      int j, const int columns)
{
    if (L->down < 0)
        i += rows - 1, j += columns - 1;
    const global input_t *a = L->corner + distance_to(L, i, j);
    multiply(rest + slot(L, i), a, abs(L->${transposed and "down" or "across"}), negated + slot(L, j), rows, columns);
}

${kernel "xtrsv"}
{
    local number rest[BLOCK] __attribute__((aligned(64))), negated[BLOCK] __attribute__((aligned(64)));
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const int top = first + get_group_id(0) * BLOCK, end = min(top + BLOCK, L.order);
    x += x_offset;

    for (int i = top; i < end; i++)
        rest[slot(&L, i)] = first > BLOCK ? load_global(rests + i) : load_output(x + i * incx);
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

    // The triangle is halved over and over: each slab completes a half as large as the lowest set bit of its start.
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
