// A core takes a block of rows, in panels of MV vectors. Q and O are kept transposed, with the rows in the lanes of the
// vectors. Both products then broadcast elements of K or V as they lie, and the softmax needs no sums across lanes.
@ include("xattention/rows.cl", { widths = { VW } })

enum { VW = ${VW}, MV = ${MV}, NR = ${NR}, MR = MV * VW, PANELS = ${PANELS}, KB = ${KB}, D = ${D}, PITCH = ${PITCH} };
typedef number${VW} lanes;

#define FOR_VECTORS(v) UNROLLED for (int v = 0; v < MV; v++)
#define FOR_TILE(j, v) UNROLLED for (int j = 0; j < NR; j++) FOR_VECTORS(v)

// The micro-kernel: column j of the tile gains x[l] * y[l * l_step + j * j_step], for each l below `depth`.
INLINE void multiply(lanes tile[NR][MV], const local lanes *x, const local number *y, const int l_step,
                     const int j_step, const int depth)
{
    #pragma unroll 4
    for (long l = 0; l < depth; l++)
        FOR_TILE(j, v)
            tile[j][v] = mul_add${VW}(x[l * MV + v], (lanes)(y[l * l_step + j * j_step]), tile[j][v]);
}

// Copies `count` rows of K or V. Zeros fill them up to whole tiles, both ways.
INLINE void pack_keys(local number *to, const global input_t *from, const long ld, const int count, const int length)
{
    for (int key = 0; key < (count + NR - 1) / NR * NR; key++, to += PITCH, from += ld) {
        const int present = key < count ? length : 0;
        int l = 0;
        for (; l + VW <= present; l += VW)
            store_local${VW}(load${VW}(from + l), to + l);
        for (; l < (length + NR - 1) / NR * NR; l++)
            to[l] = l < present ? load(from + l) : 0;
    }
}
@ for _, each in ipairs { { "pack_query", "input_t", "load", "" }, { "add_mask", "output_t", "load_output", "+" } } do
@   local name, element, load, sign = table.unpack(each)

// ${sign == "" and "Copies a row of Q into" or "Adds a row of the mask to"} one lane of a panel.
INLINE void ${name}(local number *lane, const global ${element} *from, const int length)
{
    int l = 0;
    for (; l + VW <= length; l += VW) {
        number run[VW];
        store_private${VW}(${load}${VW}(from + l), run);
        UNROLLED for (int i = 0; i < VW; i++)
            lane[(l + i) * MR] ${sign}= run[i];
    }
    for (; l < length; l++)
        lane[l * MR] ${sign}= ${load}(from + l);
}
@ end

INLINE void write_row(global output_t *to, const local number *lane, const number factor, const int length)
{
    int l = 0;
    for (; l + VW <= length; l += VW) {
        number run[VW];
        UNROLLED for (int i = 0; i < VW; i++)
            run[i] = lane[(l + i) * MR];
        store${VW}(load_private${VW}(run) * factor, to + l);
    }
    for (; l < length; l++)
        store(lane[l * MR] * factor, to + l);
}

INLINE void find_scores(local lanes *scores, const local lanes *q, const local number *k, const number scale,
                        const int count, const int head_size)
{
    for (int key = 0; key < count; key += NR) {
        lanes tile[NR][MV];
        FOR_TILE(j, v)
            tile[j][v] = 0;
        multiply(tile, q, k + key * PITCH, 1, PITCH, head_size);
        FOR_TILE(j, v)
            scores[(key + j) * MV + v] = tile[j][v] * scale;
    }
}

// Turns scores into weights. `kept` gets the factor that puts what was summed before on the same scale.
INLINE void weigh(local lanes *scores, local lanes *largest, local lanes *total, lanes kept[MV], const int count)
{
    lanes larger[MV], sum[MV];
    FOR_VECTORS(v)
        larger[v] = largest[v];
    for (int key = 0; key < count; key++)
        FOR_VECTORS(v)
            larger[v] = LARGER(scores[key * MV + v], larger[v]);
    FOR_VECTORS(v) {
        kept[v] = WEIGHT(${VW}, largest[v], larger[v]);
        largest[v] = larger[v];
        sum[v] = 0;
    }
    for (int key = 0; key < count; key++)
        FOR_VECTORS(v)
            sum[v] += scores[key * MV + v] = WEIGHT(${VW}, scores[key * MV + v], larger[v]);
    FOR_VECTORS(v)
        total[v] = mul_add${VW}(total[v], kept[v], sum[v]);
}

INLINE void add_values(local lanes *o, const local lanes *weights, const local number *values, const lanes kept[MV],
                       const int count, const int value_size)
{
    for (int column = 0; column < value_size; column += NR, o += NR * MV) {
        lanes tile[NR][MV];
        FOR_TILE(j, v)
            tile[j][v] = o[j * MV + v] * kept[v];
        multiply(tile, weights, values + column, PITCH, 1, count);
        FOR_TILE(j, v)
            o[j * MV + v] = tile[j][v];
    }
}

${kernel "xattention"}
{
@ include("xattention/start.cl", { block_rows = BLOCK_ROWS, only_output = false })
    local lanes q[PANELS][D * MV], o[PANELS][D * MV], largest[PANELS][MV], total[PANELS][MV], scores[KB * MV];
    local lanes packed_keys[KB * PITCH / VW], packed_values[KB * PITCH / VW];
    local int seen[PANELS][MR];
    local number *k = (local number *)packed_keys, *values = (local number *)packed_values;
    const int panels = min((rows - first_row + MR - 1) / MR, (int)PANELS);
    for (int p = 0; p < panels; p++) {
        for (int i = 0; i < MR; i++) {
            pack_query((local number *)q[p] + i, Q_ROW(first_row + p * MR + i), head_size);
            seen[p][i] = SEEN_BY(first_row + p * MR + i);
        }
        for (int l = 0; l < (value_size + NR - 1) / NR * NR * MV; l++)
            o[p][l] = 0;
        FOR_VECTORS(v)
            largest[p][v] = -FLT_MAX, total[p][v] = 0;
    }

    const int end = seen[panels - 1][MR - 1];
    for (int first_key = 0; first_key < end; first_key += KB) {
        pack_keys(k, K + first_key * ldk, ldk, min(end - first_key, (int)KB), head_size);
        pack_keys(values, V + first_key * ldv, ldv, min(end - first_key, (int)KB), value_size);
        for (int p = 0; p < panels; p++) {
            const int count = min(seen[p][MR - 1] - first_key, (int)KB);
            if (count <= 0)
                continue;
            find_scores(scores, q[p], k, from_scalar(scale), count, head_size);
            for (int i = 0; has_mask && i < MR; i++)
                add_mask((local number *)scores + i, mask + MASK_OFFSET(first_row + p * MR + i) + first_key, count);
            for (int i = 0; i < MR && seen[p][i] < first_key + count; i++)
                for (int key = max(seen[p][i] - first_key, 0); key < count; key++)
                    ((local number *)scores)[key * MR + i] = -INFINITY;
            lanes kept[MV];
            weigh(scores, largest[p], total[p], kept, count);
            add_values(o[p], scores, values, kept, count, value_size);
        }
    }

    for (int i = 0; i < min(rows - first_row, PANELS * MR); i++) {
        const number sum = ((local number *)total)[i];
        write_row(O_ROW(first_row + i), (local number *)o[i / MR] + i % MR, RECIPROCAL(sum), value_size);
    }
}
