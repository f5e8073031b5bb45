// A team of LANES work-items takes MR rows and NR columns. In each step, each lane takes one run of 32 elements, whose
// activations it keeps in registers for all its rows. The next step's blocks are on their way meanwhile.
@ include "xqgemm/stage.cl"

enum { LANES = ${LANES}, MR = ${MR}, NR = ${NR}, SPAN = ${math.min(BLOCK.group, 32)} };

// Adds the products of a run of each row with its activations. The levels are summed for a group, and then scaled.
INLINE void multiply(const block_t blocks[MR], const uint i, global const input_t *columns[NR], const long l,
                     float sums[MR][NR])
{
    float levels[MR][4][8];
    #pragma unroll
    for (int r = 0; r < MR; r++)
        #pragma unroll
        for (int j = 0; j < 4; j++)
            vstore8(levels_of(codes_of(blocks[r], i), j), 0, levels[r][j]);

    #pragma unroll
    for (int first = 0; first < 32; first += SPAN) {
        float dots[MR][NR] = {{0}}, totals[NR] = {0};
        #pragma unroll
        for (int part = first; part < first + SPAN; part += 8)
            #pragma unroll
            for (int c = 0; c < NR; c++) {
                float x[8];
                vstore8(loada8(columns[c] + l + part), 0, x);
                #pragma unroll
                for (int e = 0; e < 8; e++) {
                    totals[c] += x[e];
                    #pragma unroll
                    for (int r = 0; r < MR; r++)
                        dots[r][c] = mul_add(levels[r][e % 4][(part + e) / 4], x[e], dots[r][c]);
                }
            }
        #pragma unroll
        for (int r = 0; r < MR; r++) {
            const uint g = (i + first) / GROUP_ELEMENTS;
            #pragma unroll
            for (int c = 0; c < NR; c++) {
                sums[r][c] = mul_add(scale_of(blocks[r], g), dots[r][c], sums[r][c]);
@ if BLOCK.offset then
                sums[r][c] = mul_add(-offset_of(blocks[r], g), totals[c], sums[r][c]);
@ end
            }
        }
    }
}

${kernel "xqgemm"}
{
    local uint4 tile[${TILE_CHUNKS}];
    const uint item = get_local_id(0), lane = item % LANES, team = item / LANES;
    // Work-groups with the same rows run side by side, so that only the first reads them from memory.
    const uint across = ((uint)n + NR - 1) / NR;
    const long first_row = (long)((uint)get_group_id(0) / across) * ROWS, first_column = (uint)get_group_id(0) % across * NR;
    rows_t rows;
    find_rows(A, A_offset + first_row * lda, lda, m - first_row, k, &rows);
    global const input_t *columns[NR];
    #pragma unroll
    for (int c = 0; c < NR; c++)
        columns[c] = B + B_offset + min(first_column + c, n - 1) * ldb;

    float sums[MR][NR] = {{0}};
    uint4 chunks[LOADS];
    const int steps = (k + STEP - 1) / STEP;
    fetch(&rows, 0, chunks);
    for (int step = 0; step < steps; step++) {
        stage(&rows, step, chunks, tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < steps)
            fetch(&rows, step + 1, chunks);
        const long l = (long)step * STEP + 32 * lane;
        if (l < k) {
            block_t blocks[MR];
            #pragma unroll
            for (int r = 0; r < MR; r++)
                blocks[r] = staged_block(tile, &rows, team * MR + r, step, 32 * lane);
            multiply(blocks, 32 * lane % BLOCK_ELEMENTS, columns, l, sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    local float *partial = (local float *)tile;
    #pragma unroll
    for (int r = 0; r < MR; r++)
        #pragma unroll
        for (int c = 0; c < NR; c++)
            partial[(c * ROWS + team * MR + r) * (LANES + 1) + lane] = sums[r][c];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < ROWS * NR; i += WGS) {
        float sum = 0;
        for (int from = 0; from < LANES; from++)
            sum += partial[i * (LANES + 1) + from];
        if (first_row + i % ROWS < m && first_column + i / ROWS < n)
            update(C + C_offset + (first_column + i / ROWS) * ldc + first_row + i % ROWS, sum, alpha, beta);
    }
}
