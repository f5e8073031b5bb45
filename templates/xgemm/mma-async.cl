@ -- Fills the stages of mma.cl with NVIDIA's asynchronous copies.
@ local BYTES = precision.input.bytes
@ include("matrix/cp-async.cl", { capacity = STAGES * (MWG + NWG) * KWG // ITEMS // (BYTES < 4 and 16 // BYTES or 1) })
@ for X, tile in sorted { A = a_tile, B = b_tile } do
@   local x = X:lower()

// Starts to copy an aligned tile of ${X}, 16 bytes at a time. What lies past `rows` or `columns` becomes zeros.
INLINE void copy_runs_${x}(copy_queue *copies, local input_t *to, global const input_t *from, const long ld,
                        const int rows, const int columns, const bool whole_sectors)
{
    enum { RUN = 16 / sizeof(input_t), DOWN = ${X}_ROWS / RUN, ACROSS = ITEMS / DOWN };
    const int row = get_local_id(0) % DOWN * RUN, column = get_local_id(0) / DOWN;
    to += column * ${X}_PITCH + row;
    from += column * ld + row;
    // To bypass the first-level cache pays only when whole sectors of 32 bytes are read.
    if (whole_sectors) {
        UNROLLED for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
            CP_ASYNC_UNCACHED(copies, to, from);
    } else {
        const int bytes = clamp(rows - row, 0, (int)RUN) * (int)sizeof(input_t);
        #pragma unroll 1
        for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
            CP_ASYNC(copies, to, from, 16, column + j < columns ? bytes : 0);
    }
}

// The same for an unaligned tile, an element at a time.
INLINE void copy_elements_${x}(copy_queue *copies, local input_t *to, global const input_t *from, const long ld,
                            const int rows, const int columns)
{
    enum { ACROSS = ITEMS / ${X}_ROWS };
    const int row = get_local_id(0) % ${X}_ROWS, column = get_local_id(0) / ${X}_ROWS;
    to += column * ${X}_PITCH + row;
    from += column * ld + row;
@   if BYTES < 4 then
    // cp.async moves no less than 4 bytes.
    #pragma unroll 8
    for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
        *to = row < rows && column + j < columns ? *from : 0;
@   else
    #pragma unroll 1
    for (int j = 0; j < ${X}_COLUMNS; j += ACROSS, to += ACROSS * ${X}_PITCH, from += ACROSS * ld)
        CP_ASYNC(copies, to, from, ${BYTES}, row < rows && column + j < columns ? ${BYTES} : 0);
@   end
}

// Starts to copy the operand's next tile, if any of its terms are left, and moves on to the one after.
INLINE void copy_${x}(copy_queue *copies, local input_t *to, operand *from, const int terms_left)
{
    if (terms_left > 0) {
        const int outer = from->outer, depth = min(terms_left, (int)KWG);
        const int rows = ${X}_K_MAJOR ? depth : outer, columns = ${X}_K_MAJOR ? outer : depth;
        if (sizeof(input_t) == 16 || from->alignment >= 16)
            copy_runs_${x}(copies, to, from->tile, from->ld, rows, columns,
                        from->alignment == 32 && outer == ${tile.side} && depth == KWG);
        else
            copy_elements_${x}(copies, to, from->tile, from->ld, rows, columns);
    }
    from->tile += operand_index(${X}_K_MAJOR, 0, KWG, from->ld);
}
@ end

// Says that all the copies of a stage have been started.
INLINE void commit_stage(copy_queue *copies) { CP_ASYNC_COMMIT(copies); }

// Waits for the oldest of the stages that are being copied.
INLINE void await_stage(copy_queue *copies)
{
    CP_ASYNC_WAIT(copies, ${STAGES - 2});
    barrier(CLK_LOCAL_MEM_FENCE);
}
