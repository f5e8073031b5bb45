// A team of LANES work-items takes MR rows and NR columns. In each step, each lane takes one run of 32 elements, whose
// activations all the teams read from local memory. The next step's blocks are on their way meanwhile.
@ include "xqgemm/stage.cl"

// A run of activations is eight float4s, and one more keeps neighbouring lanes in different banks.
enum { LANES = ${LANES}, MR = ${MR}, NR = ${NR}, RUN_PITCH = 9, COLUMN_PITCH = LANES * RUN_PITCH };

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

// Stores a step of each column. Past the edge the last column is read again.
INLINE void stage_columns(global const input_t *x, const long ldb, const long columns, const long left,
                          local float4 *to)
{
    UNROLLED(turn, (NR * STEP / 4 + WGS - 1) / WGS) {
        const uint i = (uint)get_local_id(0) + turn * WGS, c = i / (STEP / 4), four = i % (STEP / 4);
        if (c < NR && 4 * four < left)
            to[c * COLUMN_PITCH + four + four / 8] = loada4(x + min((long)c, columns - 1) * ldb + 4 * four);
    }
}

static inline float4 levels_of_word(const uint codes)
{
    return (float4)(levels_of(codes, 0).s0, levels_of(codes, 1).s0, levels_of(codes, 2).s0, levels_of(codes, 3).s0);
}

static inline float add_dot(const float4 a, const float4 x, const float sum)
{
    return mul_add(a.w, x.w, mul_add(a.z, x.z, mul_add(a.y, x.y, mul_add(a.x, x.x, sum))));
}

// Adds the products of the run at element i of each block. The levels are summed for a group, and then scaled.
INLINE void multiply(const block_t blocks[MR], const uint i, local const float4 *x, float sums[MR][NR])
{
    uint8 codes[MR];
    UNROLLED(r, MR)
        codes[r] = codes_of(blocks[r], i);
@ local words = math.min(BLOCK.group, 32) // 4
@ for first = 0, 7, words do
    {
        float dots[MR][NR] = {{0}}, totals[NR] = {0};
@   for word = first, first + words - 1 do
        UNROLLED(c, NR) {
            const float4 four = x[c * COLUMN_PITCH + ${word}];
            totals[c] += four.x + four.y + four.z + four.w;
            UNROLLED(r, MR)
                dots[r][c] = add_dot(levels_of_word(codes[r].s${word}), four, dots[r][c]);
        }
@   end
        UNROLLED(r, MR) {
            const uint g = (i + ${4 * first}) / GROUP_ELEMENTS;
            const float scale = scale_of(blocks[r], g), offset = offset_of(blocks[r], g);
            UNROLLED(c, NR) {
@   if BLOCK.offset then
                sums[r][c] = mul_add(-offset, totals[c], sums[r][c]);
@   end
                sums[r][c] = mul_add(scale, dots[r][c], sums[r][c]);
            }
        }
    }
@ end
}

${kernel "xqgemm"}
{
    local uint4 tile[${TILE_CHUNKS}];
    local float4 *columns = (local float4 *)tile + ROWS * PITCH;
    const uint item = get_local_id(0), lane = item % LANES, team = item / LANES;
    // Work-groups with the same rows run side by side, so that only the first reads them from memory.
    const uint across = ((uint)n + NR - 1) / NR;
    const long first_row = (long)((uint)get_group_id(0) / across) * ROWS;
    const long first_column = (uint)get_group_id(0) % across * NR;
    rows_t rows;
    find_rows(A, A_offset + first_row * lda, lda, m - first_row, k, &rows);

    float sums[MR][NR] = {{0}};
    uint4 chunks[LOADS];
    const int steps = (k + STEP - 1) / STEP;
    fetch(&rows, 0, chunks);
    for (int step = 0; step < steps; step++) {
        const long l = (long)step * STEP;
        stage_columns(B + B_offset + first_column * ldb + l, ldb, n - first_column, k - l, columns);
        stage(&rows, step, chunks, tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < steps)
            fetch(&rows, step + 1, chunks);
        if (l + 32 * lane < k) {
            block_t blocks[MR];
            UNROLLED(r, MR)
                blocks[r] = staged_block(tile, &rows, team * MR + r, step, 32 * lane);
            multiply(blocks, 32 * lane % BLOCK_ELEMENTS, columns + lane * RUN_PITCH, sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // The lanes' sums are added up.
    local float *partial = (local float *)tile;
    UNROLLED(r, MR)
        UNROLLED(c, NR)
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
