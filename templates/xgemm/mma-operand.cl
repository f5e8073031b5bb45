@ -- Moves one operand's tiles from global to local memory, and from there into a warp's fragments. It takes the
@ -- operand's `name`, its `tile` as mma.lua derives it, and the number of `fragments` along a warp's part of the tile.
@ local X, x, BYTES = name, name:lower(), precision.input.bytes
// A tile of ${X} is ROWS by COLUMNS as it is stored. It keeps that layout in local memory, with columns PITCH apart.
enum {
    ${X}_K_MAJOR = ${tile.k_major and 1 or 0}, ${X}_ROWS = ${tile.rows}, ${X}_COLUMNS = ${tile.columns},
    ${X}_PITCH = ${tile.pitch}, ${X}_FRAGMENTS = ${fragments}
};

// Starts to copy an aligned tile, 16 bytes at a time. What lies past `rows` or `columns` becomes zeros.
INLINE void copy_runs_${x}(local input_t *to, global const input_t *from, const long ld, const int rows,
                        const int columns, const bool whole_sectors)
{
    enum { RUN = 16 / sizeof(input_t), DOWN = ${X}_ROWS / RUN, ACROSS = ITEMS / DOWN };
    const int row = get_local_id(0) % DOWN * RUN, column = get_local_id(0) / DOWN;
    to += column * ${X}_PITCH + row;
    from += column * ld + row;
    // To bypass the first-level cache pays only when whole sectors of 32 bytes are read.
    if (whole_sectors) {
        UNROLLED for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
            __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(address(to)), "l"(from) : "memory");
    } else {
        const int bytes = clamp(rows - row, 0, (int)RUN) * (int)sizeof(input_t);
        #pragma unroll 1
        for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
            __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;"
                             :: "r"(address(to)), "l"(from), "r"(column + j < columns ? bytes : 0) : "memory");
    }
}

// The same for an unaligned tile, an element at a time.
INLINE void copy_elements_${x}(local input_t *to, global const input_t *from, const long ld, const int rows,
                            const int columns)
{
    enum { ACROSS = ITEMS / ${X}_ROWS };
    const int row = get_local_id(0) % ${X}_ROWS, column = get_local_id(0) / ${X}_ROWS;
    to += column * ${X}_PITCH + row;
    from += column * ld + row;
@ if BYTES == 2 then
    // cp.async moves no less than 4 bytes.
    #pragma unroll 8
    for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
        *to = row < rows && column + j < columns ? *from : 0;
@ else
    #pragma unroll 1
    for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], ${BYTES}, %2;"
                         :: "r"(address(to)), "l"(from), "r"(row < rows && column + j < columns ? ${BYTES} : 0)
                         : "memory");
@ end
}

// Starts to copy the operand's next tile, if any of its terms are left, and moves on to the one after.
INLINE void copy_${x}(local input_t *to, operand *from, const int terms_left)
{
    if (terms_left > 0) {
        const int outer = from->outer, depth = min(terms_left, (int)KWG);
        const int rows = ${X}_K_MAJOR ? depth : outer, columns = ${X}_K_MAJOR ? outer : depth;
        if (sizeof(input_t) == 16 || from->alignment >= 16)
            copy_runs_${x}(to, from->tile, from->ld, rows, columns,
                        from->alignment == 32 && outer == ${tile.side} && depth == KWG);
        else
            copy_elements_${x}(to, from->tile, from->ld, rows, columns);
    }
    from->tile += operand_index(${X}_K_MAJOR, 0, KWG, from->ld);
}

// A warp's fragments for the terms of one instruction.
typedef struct { fragment at[${X}_FRAGMENTS][K_FRAGMENTS]; } ${x}_fragments;

// Reads those that start at `outer` and `term` in the tile.
INLINE void read_${x}(${x}_fragments *to, local const input_t *tile, const int outer, const int term)
{
    enum { OUTER_STEP = ${X}_K_MAJOR ? ${X}_PITCH : 1, TERM_STEP = ${X}_K_MAJOR ? 1 : ${X}_PITCH };
    const int lane_id = get_local_id(0) % 32;
    tile += outer * OUTER_STEP + term * TERM_STEP;
@ if BYTES == 2 then
    // Each eight lanes point to one of four fragments, in the order in which the instruction wants their registers.
@   local order = name == "A" and "%0, %2, %1, %3" or "%0, %1, %2, %3"
@   if name == "A" then
    tile += lane_id % 8 * ${X}_PITCH + lane_id / 8 % 2 * (8 * TERM_STEP) + lane_id / 16 * (8 * OUTER_STEP);
@   else
    tile += lane_id % 8 * ${X}_PITCH + lane_id / 8 % 2 * (8 * OUTER_STEP) + lane_id / 16 * (8 * TERM_STEP);
@   end
    UNROLLED for (int i = 0; i < ${X}_FRAGMENTS; i += 2)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4${tile.k_major and "" or ".trans"}.shared.b16 {${order}}, [%4];"
                         : "=r"(to->at[i][0]), "=r"(to->at[i + 1][0]), "=r"(to->at[i][1]), "=r"(to->at[i + 1][1])
                         : "r"(address(tile) + i * (8 * OUTER_STEP * ${BYTES})) : "memory");
@ else
    tile += lane_id / 4 * OUTER_STEP + lane_id % 4 * TERM_STEP;
    UNROLLED for (int i = 0; i < ${X}_FRAGMENTS; i++)
        UNROLLED for (int l = 0; l < K_FRAGMENTS; l++) {
            const number x = loada_local((local const number *)tile + i * (8 * OUTER_STEP) + l * (4 * TERM_STEP));
            to->at[i][l] = ${tile.conjugated and "conj(x)" or "x"};
        }
@ end
}
