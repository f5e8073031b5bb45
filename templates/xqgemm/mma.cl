// Tensor cores, fed from the blocks. In m16n8k16 each of four neighbouring lanes holds four terms of two rows of A, and
// the same four of a column of B. Which terms they are makes no difference to the sum, so each lane takes a whole run of
// 32, four at a time, and no element has to change lanes.
@ include "xqgemm/stage.cl"
@ include("common/matrix.cl", { instruction = instruction, items = WGS })

enum { WARPS = ${WARPS}, MT = ${MT}, NT = ${NT}, SUMS_PITCH = ROWS + 4 };

// Two weights as a register holds them.
static inline uint pair_of(const float2 x)
{
@ if instruction.emulated then
    ushort2 pair;
    ${instruction.factor.narrow("pair", "x", 2)}
    return as_uint(pair);
@ else
    uint pair;
    __asm__("cvt.rn.${precision.input.format == "half" and "f16" or "bf16"}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x.hi), "f"(x.lo));
    return pair;
@ end
}

// Puts a run into the registers of eight instructions, for their upper or lower rows.
INLINE void decode_into(block_t block, const uint i, const int is_lower, matrix_a_register *a)
{
    float8 weights[4];
    decode_run(block, i, weights);
    #pragma unroll
    for (int part = 0; part < 4; part++) {
        a[8 * part + is_lower] = pair_of(weights[part].s01);
        a[8 * part + is_lower + 2] = pair_of(weights[part].s23);
        a[8 * part + is_lower + 4] = pair_of(weights[part].s45);
        a[8 * part + is_lower + 6] = pair_of(weights[part].s67);
    }
}

INLINE void load_into(global const input_t *x, const bool is_inside, matrix_b_register *b)
{
    #pragma unroll
    for (int part = 0; part < 4; part++) {
        const uint4 pairs = is_inside ? ((global const uint4 *)x)[part] : 0;
        b[4 * part] = pairs.x, b[4 * part + 1] = pairs.y, b[4 * part + 2] = pairs.z, b[4 * part + 3] = pairs.w;
    }
}

MATRIX_KERNEL ${kernel "xqgemm"}
{
    local uint4 tile[${TILE_CHUNKS}];
    MATRIX_UNIT(unit);
    const uint item = get_local_id(0), lane = item % 32, warp = item / 32, own = 128 * warp + 32 * (lane % 4);
    const uint group = get_group_id(0), across = ((uint)n + 8 * NT - 1) / (8 * NT);
    const long first_row = (long)(group / across) * ROWS, first_column = group % across * 8 * NT;
    rows_t rows;
    find_rows(A, A_offset + first_row * lda, lda, m - first_row, k, &rows);

    matrix_c sums[MT][NT] = {{{0}}};
    uint4 chunks[LOADS];
    const int steps = (k + STEP - 1) / STEP;
    fetch(&rows, 0, chunks);
    for (int step = 0; step < steps; step++) {
        stage(&rows, step, chunks, tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < steps)
            fetch(&rows, step + 1, chunks);
        // Past the end of k, a lane multiplies the step's first run by zeros.
        const long l = (long)step * STEP + own;
        const uint i = l < k ? own : 0;
        matrix_a_register a[MT][32];
        #pragma unroll
        for (int r = 0; r < 2 * MT; r++)
            decode_into(staged_block(tile, &rows, 8 * r + lane / 4, step, i), i % BLOCK_ELEMENTS, r % 2, a[r / 2]);
        MATRIX_UNROLLED for (int c = 0; c < NT; c++) {
            matrix_b_register b[16];
            load_into(B + B_offset + min(first_column + 8 * c + lane / 4, n - 1) * ldb + l, l < k, b);
            MATRIX_UNROLLED for (int turn = 0; turn < 8 * MT; turn++)
                matrix_mul_add(unit, sums[turn % MT][c], a[turn % MT] + turn / MT * 4, b + turn / MT * 2);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // The warps' sums are added up, eight columns at a time.
    local float *partial = (local float *)tile;
    MATRIX_UNROLLED for (int c = 0; c < NT; c++) {
        #pragma unroll
        for (int i = 0; i < 4 * MT; i++)
            partial[(8 * warp + matrix_c_column(lane, i % 4)) * SUMS_PITCH + i / 4 * 16 + matrix_c_row(lane, i % 4)] =
                sums[i / 4][c][i % 4];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = item; i < 8 * ROWS; i += WGS) {
            float sum = 0;
            for (int from = 0; from < WARPS; from++)
                sum += partial[(8 * from + i / ROWS) * SUMS_PITCH + i % ROWS];
            const long row = first_row + i % ROWS, column = first_column + 8 * c + i / ROWS;
            if (row < m && column < n)
                update(C + C_offset + column * ldc + row, sum, alpha, beta);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
