@ -- Moves one operand's tiles from global to local memory through registers. It takes the operand's `name`, and its
@ -- `tile` as mma.lua derives it.
@ local X, x, BYTES = name, name:lower(), precision.input.bytes
@ local bits = ({ "uchar", "ushort", [4] = "uint", [8] = "ulong", [16] = "uint4" })[BYTES]
@ local RUN = 16 // BYTES // tile.packed
// A work-item moves CELLS cells of 16 bytes, which lie ACROSS columns apart. A cell is a RUN of each of PACKED columns.
enum {
    ${X}_RUN = ${RUN}, ${X}_DOWN = ${X}_ROWS / ${X}_RUN, ${X}_ACROSS = ITEMS / ${X}_DOWN * ${X}_PACKED,
    ${X}_CELLS = ${X}_COLUMNS / ${X}_ACROSS
};
typedef ${({ "uint4", "uint2", [4] = "uint" })[tile.packed]} ${x}_run;
typedef struct { ${x}_run runs[${X}_CELLS][${X}_PACKED]; int are_loaded; } ${x}_cells;

// Loads the cells of an aligned tile. What lies past `rows` or `columns` becomes zeros.
INLINE void load_cells_${x}(${x}_cells *cells, global const input_t *from, const long ld, const int rows,
                         const int columns)
{
    const int row = get_local_id(0) % ${X}_DOWN * ${X}_RUN, column = get_local_id(0) / ${X}_DOWN * ${X}_PACKED;
    from += column * ld + row;
    UNROLLED for (int i = 0; i < ${X}_CELLS; i++, from += ${X}_ACROSS * ld)
        UNROLLED for (int l = 0; l < ${X}_PACKED; l++) {
            const bool exists = row < rows && column + i * ${X}_ACROSS + l < columns;
            cells->runs[i][l] = exists ? *(global const ${x}_run *)(from + l * ld) : (${x}_run)0;
        }
}

// Any other tile goes straight to local memory, an element at a time.
INLINE void copy_elements_${x}(local ${bits} *to, global const ${bits} *from, const long ld, const int rows,
                            const int columns)
{
    #pragma unroll 1
    for (uint i = get_local_id(0); i < ${X}_ROWS * ${X}_COLUMNS; i += ITEMS) {
        const int row = i % ${X}_ROWS, column = i / ${X}_ROWS;
        to[${x}_index(${tile.k_major and "column, row" or "row, column"})] =
            row < rows && column < columns ? from[column * ld + row] : (${bits})0;
    }
}

// Starts to copy the operand's next tile, if any of its terms are left, and moves on to the one after.
INLINE void start_copy_${x}(${x}_cells *cells, local input_t *to, operand *from, const int terms_left)
{
    const int outer = from->outer, depth = min(terms_left, (int)KWG);
    const int rows = ${X}_K_MAJOR ? depth : outer, columns = ${X}_K_MAJOR ? outer : depth;
    cells->are_loaded = terms_left > 0 && from->alignment >= 16 && rows % ${X}_RUN == 0;
    if (cells->are_loaded)
        load_cells_${x}(cells, from->tile, from->ld, rows, columns);
    else if (terms_left > 0)
        copy_elements_${x}((local ${bits} *)to, (global const ${bits} *)from->tile, from->ld, rows, columns);
    from->tile += operand_index(${X}_K_MAJOR, 0, KWG, from->ld);
}

INLINE void finish_copy_${x}(const ${x}_cells *cells, local input_t *to)
{
    if (!cells->are_loaded)
        return;
    to += get_local_id(0) / ${X}_DOWN * ${X}_PITCH + get_local_id(0) % ${X}_DOWN * (${X}_RUN * ${X}_PACKED);
    UNROLLED for (int i = 0; i < ${X}_CELLS; i++, to += ${X}_ACROSS / ${X}_PACKED * ${X}_PITCH) {
@ if tile.packed == 1 then
        *(local uint4 *)to = cells->runs[i][0];
@ else
@   local interleaved = {}
@   for l = 0, tile.packed - 1 do
        const ${bits}${RUN} run${l} = as_${bits}${RUN}(cells->runs[i][${l}]);
@     for row = 0, RUN - 1 do interleaved[row * tile.packed + l + 1] = ("run%d.s%d"):format(l, row) end
@   end
        *(local uint4 *)to = as_uint4((${bits}${16 // BYTES})(${table.concat(interleaved, ", ")}));
@ end
    }
}
