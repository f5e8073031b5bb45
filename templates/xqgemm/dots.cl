// A work-item takes dot products of its share of the rows with NR columns, MR rows at a time. It sums codes times
// activations, and scales each run's sum. The zero and the offset are taken off by way of sums of the activations.
@ include "xqgemm/cpu.cl"
@ local runs, has_sums = BLOCK.elements // 32, BLOCK.offset or BLOCK.zero > 0
@ local starts_from_sum = runs == 1 and has_sums and not BLOCK.offset

enum { MR = ${MR}, NR = ${NR}, RUNS = ${runs}, SCALE_VECTORS = ${SCALE_VECTORS}, VECTORS = ${BLOCK_VECTORS} };

@ if BLOCK.level then
static inline float8 factors_of(const uint8 codes, const int j) { return levels_of(codes, j); }
static inline float inverse_place(const int j) { return 1; }
@ else
// A code is masked and converted where it lies, which saves a shift, and its activation makes up for the place.
static inline float8 factors_of(const uint8 codes, const int j)
{
    return convert_float8(as_int8(${BLOCK.bits == 8 and "j == 3 ? codes >> 24 : " or ""}codes & 0xffu << 8 * j));
}

static inline float inverse_place(const int j) { return ${BLOCK.bits == 8 and "j == 3 ? 1 : " or ""}1.0f / (1 << 8 * j); }
@ end

// Writes the activations of one block: four vectors for each run, and then their sums for each lane of the scales.
static inline void arrange(global const input_t *x, global float8 *to)
{
    float sums[8 * RUNS];
    for (int run = 0; run < RUNS; run++) {
        float8 parts[4], sum = 0;
        load_run(x + 32 * run, parts);
        #pragma unroll
        for (int j = 0; j < 4; j++) {
            to[4 * run + j] = parts[j] * inverse_place(j);
            sum += parts[j];
        }
        vstore8(sum, run, sums);
    }
    for (int count = 8 * RUNS; count > 8 * SCALE_VECTORS; count /= 2)
        for (int i = 0; i < count / 2; i++)
            sums[i] = sums[2 * i] + sums[2 * i + 1];
    for (int v = 0; v < SCALE_VECTORS; v++)
        to[4 * RUNS + v] = vload8(v, sums) * ${BLOCK.offset and -1 or -BLOCK.zero};
}

// Adds the products of one block with NR columns.
INLINE void multiply(block_t block, global const float8 *x, float8 sums[NR])
{
    float8 scales[SCALE_VECTORS];
@ for v = 0, SCALE_VECTORS - 1 do
    scales[${v}] = scale_of8(block, ${groups_in(v)});
@   if has_sums and not starts_from_sum then
@     local offset = ("offset_of8(block, %s)"):format(groups_in(v))
@     if BLOCK.offset and BLOCK.zero > 0 then offset = ("%s + %d * scales[%d]"):format(offset, BLOCK.zero, v) end
    #pragma unroll
    for (int c = 0; c < NR; c++)
        sums[c] = mul_add8(${BLOCK.offset and offset or "scales[" .. v .. "]"}, x[c * VECTORS + ${4 * runs + v}], sums[c]);
@   end
@ end
    uint8 codes;
@ for run = 0, runs - 1 do
    codes = codes_of(block, ${32 * run});
    #pragma unroll
    for (int c = 0; c < NR; c++) {
        global const float8 *own = x + c * VECTORS + ${4 * run};
        float8 sum = ${starts_from_sum and "mul_add8(factors_of(codes, 0), own[0], own[4])" or "factors_of(codes, 0) * own[0]"};
        #pragma unroll
        for (int j = 1; j < 4; j++)
            sum = mul_add8(factors_of(codes, j), own[j], sum);
        sums[c] = mul_add8(${for_run("scales", run)}, sum, sums[c]);
    }
@ end
}

${kernel "xqgemm"}
{
    const long blocks = k / BLOCK_ELEMENTS, first_column = get_group_id(1) * NR;
    const long first = get_group_id(0) * share, end = min(first + share, m);
    const long place = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    global float8 *x = (global float8 *)arranged + place * blocks * NR * VECTORS;
    for (long b = 0; b < blocks; b++)
        for (int c = 0; c < NR; c++)
            arrange(B + B_offset + min(first_column + c, n - 1) * ldb + b * BLOCK_ELEMENTS, x + (b * NR + c) * VECTORS);

    for (long row = first; row < end; row += MR) {
        block_t rows[MR];
        float8 sums[MR][NR];
        #pragma unroll
        for (int r = 0; r < MR; r++) {
            rows[r] = A + A_offset + min(row + r, end - 1) * lda;
            #pragma unroll
            for (int c = 0; c < NR; c++)
                sums[r][c] = 0;
        }
        const long ahead = (${AHEAD} + MR * lda - 1) / (MR * lda) * MR * lda;
        for (long b = 0; b < blocks; b++) {
            #pragma unroll
            for (int r = 0; r < MR; r++) {
@ for line = 0, AHEAD > 0 and BLOCK.bytes - 1 or -1, 64 do
                FETCH(rows[r] + b * BLOCK_BYTES + ahead + ${line});
@ end
                multiply(rows[r] + b * BLOCK_BYTES, x + b * NR * VECTORS, sums[r]);
            }
        }
        #pragma unroll
        for (int r = 0; r < MR; r++)
            #pragma unroll
            for (int c = 0; c < NR; c++)
                if (row + r < end && first_column + c < n)
                    update(C + C_offset + (first_column + c) * ldc + row + r, sum8(sums[r][c]), alpha, beta);
    }
}
