@ -- Copies one operand's tiles to local memory, and reads its fragments from there. It takes the operand's `name`, its
@ -- `tile` as dmma.lua derives it, and the number of `fragments` along a warp's part of the tile.
@ local X, x, BYTES = name, name:lower(), precision.input.bytes
@ local theirs, outer_axis, term_axis, side = "b", "column", "row", "MATRIX_N"
@ if X == "B" then theirs, outer_axis, term_axis, side = "a", "row", "column", "MATRIX_M" end
// A tile of ${X} is ROWS by COLUMNS as it is stored. Work-items form a grid over it, and copy it in PARTS.
enum {
    ${X}_K_MAJOR = ${tile.k_major and 1 or 0}, ${X}_ROWS = ${tile.rows}, ${X}_COLUMNS = ${tile.columns},
    ${X}_PITCH = ${tile.pitch}, ${X}_DOWN = ${tile.down}, ${X}_ACROSS = ITEMS / ${X}_DOWN,
    ${X}_PARTS = ${tile.parts}, ${X}_FRAGMENTS = ${fragments}
};

// `rows` is that of the whole matrix, and `outer` says how many of the tile's outer indices exist.
INLINE operand open_${x}(global const input_t *tile, const long ld, const long rows, const int outer)
{
    const bool in_runs = RUN == 1 || (is_aligned(tile, ld * sizeof *tile, 32) && rows % RUN == 0);
    const int row = get_local_id(0) % ${X}_DOWN * (in_runs ? RUN : 1), column = get_local_id(0) / ${X}_DOWN;
    return (operand){tile + column * ld + row, ld, row, column, outer, in_runs};
}

// Starts to copy 16 bytes for each work-item: in one run, or else an element at a time. What lies past the operand's
// edges becomes zeros.
INLINE void copy_${x}(copy_queue *copies, local number *tile, const operand *from, const int terms_left, const int part)
{
    enum { SPAN = ${X}_DOWN * RUN, PARTS_DOWN = ${X}_ROWS / SPAN };
    const int i = part % PARTS_DOWN * SPAN, j = part / PARTS_DOWN * ${X}_ACROSS;
    const int rows = (${X}_K_MAJOR ? terms_left : from->outer) - from->row;
    const int columns = (${X}_K_MAJOR ? from->outer : terms_left) - from->column;
    const bool is_wanted = j + ${X}_ACROSS <= ${X}_COLUMNS || j + from->column < ${X}_COLUMNS;
    global const input_t *source = from->next + j * from->ld + i;
    tile += (from->column + j) * ${X}_PITCH + from->row + i;
    CP_ASYNC_IF(copies, is_wanted & from->in_runs, tile, source, "cg", 16, i < rows & j < columns);
@ if BYTES < 16 then
    UNROLLED for (int l = 0; l < SPAN; l += ${X}_DOWN)
        CP_ASYNC_IF(copies, is_wanted & !from->in_runs, tile + l, source + l, "ca", ${BYTES},
                    i + l < rows & j < columns);
@ end
}

// A warp's fragments for the terms of one instruction. They are the instruction's ${theirs:upper()}.
typedef number ${x}_fragments[${X}_FRAGMENTS][MATRIX_${theirs:upper()}_ELEMENTS];

// Where a lane's element i of a fragment lies in the tile, if the fragment starts at `outer` and `term`.
INLINE int place_in_${x}(const int lane_id, const int i, const int outer, const int term)
{
    return operand_index(${X}_K_MAJOR, outer + matrix_${theirs}_${outer_axis}(lane_id, i),
                         term + matrix_${theirs}_${term_axis}(lane_id, i), ${X}_PITCH);
}

INLINE void read_${x}(${x}_fragments to, local const number *first, const int step)
{
    UNROLLED for (int f = 0; f < ${X}_FRAGMENTS; f++)
        UNROLLED for (int i = 0; i < MATRIX_${theirs:upper()}_ELEMENTS; i++)
            to[f][i] = ${tile.conjugated and "conj" or ""}(
                loada_local(first + place_in_${x}(0, i, f * ${side}, step * MATRIX_K)));
}
