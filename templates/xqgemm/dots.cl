// Dot products of a share of the rows with NR columns, MR rows at a time. They sum codes times activations, and scale
// each run's sum. The zero and the offset are taken off by way of sums of the activations.
@ include "xqgemm/cpu.cl"
@ local runs, has_sums = BLOCK.elements // 32, BLOCK.offset or BLOCK.zero > 0
@ local starts_from_sum = runs == 1 and has_sums and not BLOCK.offset

enum { MR = ${MR}, NR = ${NR}, RUNS = ${runs}, SCALE_VECTORS = ${SCALE_VECTORS}, VECTORS = ${BLOCK_VECTORS} };
// A part of a block has as many runs as are likely to share their bytes.
enum { PART_RUNS = ${math.min(runs, BLOCK.bits <= 4 and 2 or 4)}, PART_BYTES = MR * BLOCK_BYTES * PART_RUNS / RUNS };

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

@ if BLOCK.level then
static inline float8 factors_of(const uint8 codes, const uint run, const int j) { return levels_of(codes, j); }
static inline float inverse_place(const uint run, const int j) { return 1; }
@ else
// A code is masked and converted where it lies, which saves a shift, and its activation makes up for the place. Codes
// that would reach the sign are moved down instead.
@   if BLOCK.bits == 4 and runs > 1 then
// Every second run is likely to lie in the high halves of the bytes, and then the compiler cancels the two shifts.
static inline int place_of(const uint run, const int j) { return run % 2 && j == 3 ? 0 : 8 * j + run % 2 * 4; }
@   else
static inline int place_of(const uint run, const int j) { return ${BLOCK.bits == 8 and "j == 3 ? 0 : " or ""}8 * j; }
@   end

static inline float8 factors_of(const uint8 codes, const uint run, const int j)
{
    return convert_float8(as_int8((codes >> 8 * j & 0xffu) << place_of(run, j)));
}

static inline float inverse_place(const uint run, const int j) { return 1.0f / (1 << place_of(run, j)); }
@ end

// What a column is multiplied by, so that none of its larger activations underflows as it makes up for a place.
static inline float gain_for(global const input_t *x, const long k)
{
    for (long l = 0; l < k; l++)
        if (fabs(load(x + l)) >= 0x1p-80f)
            return 1;
    return 0x1p48f;
}

// Writes the activations of one block: four vectors for each run, and then their sums for each lane of the scales.
static inline void arrange(global const input_t *x, const float gain, global float8 *to)
{
    float sums[8 * RUNS];
    for (int run = 0; run < RUNS; run++) {
        float8 parts[4], sum = 0;
        load_run(x + 32 * run, parts);
        UNROLLED(j, 4) {
            parts[j] *= gain;
            to[4 * run + j] = parts[j] * inverse_place(run, j);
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

// A run's scales for the lanes of its dot product, from those of its block.
static inline float8 scales_of_run(const float *scales, const uint run)
{
@ if BLOCK.group == BLOCK.elements then
    return vload8(0, scales);
@ elseif BLOCK.group >= 32 then
    return scales[run * 8 * SCALE_VECTORS / RUNS];
@ else
    scales += run * 8 * SCALE_VECTORS / RUNS;
    return (float8)((float4)(scales[0]), (float4)(scales[4 * SCALE_VECTORS / RUNS]));
@ end
}

// Adds the products of a block of each row with NR columns. The rows take turns, so that no sum waits for the last.
INLINE void multiply(const block_t rows[MR], const long at, global const float8 *x, float8 sums[MR][NR], block_t ahead)
{
    float scales[MR][8 * SCALE_VECTORS];
@ for v = 0, SCALE_VECTORS - 1 do
    UNROLLED(r, MR) {
        const float8 scale = scale_of8(rows[r] + at, ${groups_in(v)});
        vstore8(scale, ${v}, scales[r]);
@   if has_sums and not starts_from_sum then
@     local offset = ("offset_of8(rows[r] + at, %s)"):format(groups_in(v))
@     if BLOCK.zero > 0 then offset = BLOCK.offset and ("%s + %d * scale"):format(offset, BLOCK.zero) or "scale" end
        UNROLLED(c, NR)
            sums[r][c] = mul_add8(${offset}, x[c * VECTORS + ${4 * runs + v}], sums[r][c]);
@   end
    }
@ end

    // Unrolled any further, a long block takes more registers than there are.
    _Pragma("unroll 1") for (uint part = 0; part < RUNS / PART_RUNS; part++) {
        UNROLLED(line, (PART_BYTES + 63) / 64)
            FETCH(ahead + part * PART_BYTES + 64 * line);
        UNROLLED(i, PART_RUNS) {
            const uint run = part * PART_RUNS + i;
            uint8 codes[MR];
            float8 dots[MR][NR];
            UNROLLED(r, MR) {
                codes[r] = codes_of(rows[r] + at, 32 * run);
                UNROLLED(c, NR)
                    dots[r][c] = ${starts_from_sum and "x[c * VECTORS + 4]" or "-0.0f"};
            }
            UNROLLED(j, 4)
                UNROLLED(r, MR)
                    UNROLLED(c, NR)
                        dots[r][c] = mul_add8(factors_of(codes[r], i, j), x[c * VECTORS + 4 * run + j], dots[r][c]);
            UNROLLED(r, MR)
                UNROLLED(c, NR)
                    sums[r][c] = mul_add8(scales_of_run(scales[r], run), dots[r][c], sums[r][c]);
        }
    }
}

// The dot products of MR rows, from `first` on. Past the last of `count` rows, that one is read again.
INLINE void multiply_rows(block_t first, const long lda, const long count, const long blocks, global const float8 *x,
                          float8 sums[MR][NR])
{
    block_t rows[MR];
    UNROLLED(r, MR) {
        rows[r] = first + min((long)r, count - 1) * lda;
        UNROLLED(c, NR)
            sums[r][c] = 0;
    }
    // While these rows are read side by side, the ones ahead are fetched in the order in which they lie.
    block_t ahead = first + (${AHEAD} + MR * lda - 1) / (MR * lda) * MR * lda;
    for (long b = 0; b < blocks; b++)
        multiply(rows, b * BLOCK_BYTES, x + b * NR * VECTORS, sums, ahead + b * MR * BLOCK_BYTES);
}

// There is a work-item for each core, and it claims shares until none is left. So a core that starts late, or has other
// work, holds up no other.
${kernel "xqgemm"}
{
    const long blocks = k / BLOCK_ELEMENTS, down = (m + share - 1) / share, shares = down * ((n + NR - 1) / NR);
    global float8 *x = (global float8 *)arranged + get_group_id(0) * blocks * NR * VECTORS;
    long claim, arranged_column = -1;
    float losses[NR]; // the reciprocals of the arranged columns' gains
    while ((claim = atomic_inc(claims)) < shares) {
        const long first = claim % down * share, end = min(first + share, m), column = claim / down * NR;
        for (int c = 0; c < NR && column != arranged_column; c++) {
            global const input_t *from = B + B_offset + min(column + c, n - 1) * ldb;
            const float gain = gain_for(from, k);
            for (long b = 0; b < blocks; b++)
                arrange(from + b * BLOCK_ELEMENTS, gain, x + (b * NR + c) * VECTORS);
            losses[c] = 1 / gain;
        }
        arranged_column = column;

        for (long row = first; row < end; row += MR) {
            float8 sums[MR][NR];
            multiply_rows(A + A_offset + row * lda, lda, end - row, blocks, x, sums);
            UNROLLED(r, MR)
                UNROLLED(c, NR)
                    if (row + r < end && column + c < n)
                        update(C + C_offset + (column + c) * ldc + row + r, losses[c] * sum8(sums[r][c]), alpha, beta);
        }
    }
    if (claim == shares + get_num_groups(0) - 1)
        atomic_xchg(claims, 0);
}
