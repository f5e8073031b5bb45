@ -- Moves one operand's tiles from global memory, through registers, to local memory. It takes the operand's `name`,
@ -- its `tile` as tiled.lua derives it, and `vector`, the number of elements in one load.
@ local X, x, W = name, name:lower(), vector > 1 and vector or ""
@ local rows, columns = tile.side, KWG
@ if tile.k_major then rows, columns = KWG, tile.side end
@ -- A k-major tile is transposed as it is stored. With few work-items down k, those stores fall in different banks.
@ local reach = tile.k_major and (KWG > 16 and 16 or 8) or rows
@ local items_down = math.min(math.max(reach // vector, ITEMS // columns), rows // vector, ITEMS)
// A tile of ${X} is ROWS by COLUMNS as it is stored. Work-items form a grid over it, and each loads vectors of VW.
enum {
    ${X}_K_MAJOR = ${tile.k_major and 1 or 0}, ${X}_ROWS = ${rows}, ${X}_COLUMNS = ${columns}, ${X}_VW = ${vector},
    ${X}_GRID_DOWN = ${items_down}, ${X}_GRID_ACROSS = ITEMS / ${X}_GRID_DOWN,
    ${X}_LOADS_DOWN = ${X}_ROWS / (${X}_GRID_DOWN * ${X}_VW),
    ${X}_LOADS_ACROSS = (${X}_COLUMNS + ${X}_GRID_ACROSS - 1) / ${X}_GRID_ACROSS,
    ${X}_PITCH = ${tile.pitch} // from one term to the next in local memory, where the outer index is contiguous
};

// A work-item's share of a tile, while it waits in registers.
typedef struct { number${W} vectors[${X}_LOADS_ACROSS][${X}_LOADS_DOWN]; } ${x}_share;

// Terms past `depth` are zeros. Past `outer` the last elements are read again, for accumulators that are never stored.
INLINE void fetch_${x}(${x}_share *share, global const input_t *tile, const uint ld, const uint outer, const uint depth)
{
    enum { VW = ${X}_VW, DOWN = ${X}_GRID_DOWN, ACROSS = ${X}_GRID_ACROSS };
    if (ACROSS > ${X}_COLUMNS && get_local_id(0) >= DOWN * ${X}_COLUMNS)
        return;
    UNROLLED for (uint j = 0, column = get_local_id(0) / DOWN; j < ${X}_LOADS_ACROSS; j++, column += ACROSS)
        UNROLLED for (uint i = 0, row = get_local_id(0) % DOWN * VW; i < ${X}_LOADS_DOWN; i++, row += DOWN * VW) {
@ if tile.k_major then
            global const input_t *from = tile + (min(column, outer - 1) * ld + row % (DOWN * VW)) + i * (DOWN * VW);
            share->vectors[j][i] = depth == KWG || row < depth ? loada${W}(from) : zero${W}();
@ else
            global const input_t *from = tile + (column * ld + min(row, (outer - 1) / VW * VW));
            share->vectors[j][i] = depth == KWG || column < depth ? loada${W}(from) : zero${W}();
@ end
        }
}

// Fetches a tile that has all its terms, and returns where the next one starts.
INLINE global const input_t *fetch_whole_${x}(${x}_share *share, global const input_t *tile, const long ld,
                                           const uint outer)
{
    fetch_${x}(share, tile, ld, outer, KWG);
    return tile + operand_index(${X}_K_MAJOR, 0, KWG, ld);
}

INLINE void store_${x}(const ${x}_share *share, local number *tile)
{
    enum { VW = ${X}_VW, DOWN = ${X}_GRID_DOWN, ACROSS = ${X}_GRID_ACROSS };
    if (ACROSS > ${X}_COLUMNS && get_local_id(0) >= DOWN * ${X}_COLUMNS)
        return;
    UNROLLED for (uint j = 0, column = get_local_id(0) / DOWN; j < ${X}_LOADS_ACROSS; j++, column += ACROSS)
        UNROLLED for (uint i = 0, row = get_local_id(0) % DOWN * VW; i < ${X}_LOADS_DOWN; i++, row += DOWN * VW) {
            number${W} vector = share->vectors[j][i];
@ if tile.conjugated then
            vector = conj${W}(vector);
@ end
@ if tile.k_major then
            UNROLLED for (int l = 0; l < VW; l++)
                storea_local(lane${W}(vector, l), tile + (row + l) * ${X}_PITCH + column);
@ else
            storea_local${W}(vector, tile + column * ${X}_PITCH + row);
@ end
        }
}
