// A work-item takes dot products of its share of the rows with NR columns, MR rows at a time. It sums codes times
// activations, and scales each run's sum. The zero and the offset are taken off by way of sums of the activations.
@ include "xqgemm/cpu.cl"
@ local runs, has_sums = BLOCK.elements // 32, BLOCK.offset or BLOCK.zero > 0
@ local starts_from_sum = runs == 1 and has_sums and not BLOCK.offset

enum { MR = ${MR}, NR = ${NR}, RUNS = ${runs}, SCALE_VECTORS = ${SCALE_VECTORS}, VECTORS = ${BLOCK_VECTORS} };

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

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
        UNROLLED(j, 4) {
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

// Adds the products of a block of each row with NR columns. The rows take turns, so that no sum waits for the last.
INLINE void multiply(const block_t rows[MR], const long at, global const float8 *x, float8 sums[MR][NR])
{
    float8 scales[MR][SCALE_VECTORS], dots[MR][NR];
    uint8 codes[MR];
@ for v = 0, SCALE_VECTORS - 1 do
    UNROLLED(r, MR) {
        scales[r][${v}] = scale_of8(rows[r] + at, ${groups_in(v)});
@   if has_sums and not starts_from_sum then
@     local scale, offset = ("scales[r][%d]"):format(v), ("offset_of8(rows[r] + at, %s)"):format(groups_in(v))
@     if BLOCK.zero > 0 then offset = BLOCK.offset and ("%s + %d * %s"):format(offset, BLOCK.zero, scale) or scale end
        UNROLLED(c, NR)
            sums[r][c] = mul_add8(${offset}, x[c * VECTORS + ${4 * runs + v}], sums[r][c]);
@   end
    }
@ end
@ for run = 0, runs - 1 do

    UNROLLED(r, MR) {
        codes[r] = codes_of(rows[r] + at, ${32 * run});
        UNROLLED(c, NR)
            dots[r][c] = ${starts_from_sum and "x[c * VECTORS + 4]" or "-0.0f"};
    }
    UNROLLED(j, 4)
        UNROLLED(r, MR)
            UNROLLED(c, NR)
                dots[r][c] = mul_add8(factors_of(codes[r], j), x[c * VECTORS + ${4 * run} + j], dots[r][c]);
    UNROLLED(r, MR)
        UNROLLED(c, NR)
            sums[r][c] = mul_add8(${for_run("scales[r]", run)}, dots[r][c], sums[r][c]);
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
        UNROLLED(r, MR) {
            rows[r] = A + A_offset + min(row + r, end - 1) * lda;
            UNROLLED(c, NR)
                sums[r][c] = 0;
        }
        // While these rows are read side by side, the ones ahead are fetched in the order in which they lie.
        block_t ahead = rows[0] + (${AHEAD} + MR * lda - 1) / (MR * lda) * MR * lda;
        for (long b = 0; b < blocks; b++, ahead += MR * BLOCK_BYTES) {
@ for line = 0, MR * BLOCK.bytes - 1, 64 do
            FETCH(ahead + ${line});
@ end
            multiply(rows, b * BLOCK_BYTES, x + b * NR * VECTORS, sums);
        }
        UNROLLED(r, MR)
            UNROLLED(c, NR)
                if (row + r < end && first_column + c < n)
                    update(C + C_offset + (first_column + c) * ldc + row + r, sum8(sums[r][c]), alpha, beta);
    }
}
