// A warp takes TILES tiles of 16 rows through the keys, KB at a time. V arrives while the scores are found, and the
// next K while they are used. A lane holds two rows of each tile, which it shares with the other three of its quad.
@ include("xattention/rows.cl", { widths = {} })
@ local items = 32 * WARPS
@ include("common/matrix.cl", { instruction = instruction, items = items })
@ include("matrix/cp-async.cl", { instruction = instruction, capacity = (BLOCK_ROWS + KB) * D // 8 // items })
@ include("matrix/ldmatrix.cl", { instruction = instruction, name = "load_four", count = 4, transposed = false })
@ include("matrix/ldmatrix.cl", { instruction = instruction, name = "load_four_down", count = 4, transposed = true })

enum {
    ITEMS = ${items}, TILES = ${TILES}, BLOCK_ROWS = ${BLOCK_ROWS}, KB = ${KB}, D = ${D},
    PITCH = D + 8, CHUNKS = D / 8 // the padding puts 8 rows in different banks; a chunk is 16 bytes
};

#define FOR(i, count) MATRIX_UNROLLED for (int i = 0; i < (count); i++)
#define FOR_ROWS(t, h) FOR(t, TILES) FOR(h, 2)

@ local is_half = precision.input.fraction_bits == 10
@ if instruction.emulated then
INLINE float from_lane(const matrix_unit unit, const float x, const int flipped)
{
    unit[get_local_id(0) % 32] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    const float other = unit[get_local_id(0) % 32 ^ flipped];
    barrier(CLK_LOCAL_MEM_FENCE);
    return other;
}

INLINE uint pack_pair(const float *x)
{
@   if is_half then
    uint pair;
    vstore_half2(vload2(0, x), 0, (half *)&pair);
    return pair;
@   else
    const uint2 bits = as_uint2(vload2(0, x));
    return as_uint(convert_ushort2((bits + 0x7fff + (bits >> 16 & 1)) >> 16));
@   end
}

INLINE float fast_exp2(const float x) { return exp2(x); }
@ else
// The x of the lane whose number differs in the bits of `flipped`.
INLINE float from_lane(const matrix_unit unit, float x, const int flipped)
{
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(x) : "r"(flipped));
    return x;
}

INLINE uint pack_pair(const float *x)
{
    uint pair;
    __asm__("cvt.rn.${is_half and "f16" or "bf16"}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x[1]), "f"(x[0]));
    return pair;
}

INLINE float fast_exp2(float x)
{
    __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
@ end

// Starts to copy `count` rows of K or V. Zeros fill the rest of the tile.
INLINE void copy_keys(copy_queue *queue, local input_t *tile, const global input_t *from, const long ld,
                      const int count, const int length)
{
@ if items % (D // 8) == 0 then
    if (count >= KB && length == D) {
        const int key = get_local_id(0) / CHUNKS, column = get_local_id(0) % CHUNKS * 8;
        from += key * ld + column;
        FOR(c, KB * CHUNKS / ITEMS) {
            CP_ASYNC_UNCACHED(queue, tile + (key + c * (ITEMS / CHUNKS)) * PITCH + column, from);
            from += ITEMS / CHUNKS * ld;
        }
        CP_ASYNC_COMMIT(queue);
        return;
    }
@ end
    #pragma unroll 1
    for (int chunk = get_local_id(0); chunk < KB * CHUNKS; chunk += ITEMS) {
        const int key = chunk / CHUNKS, column = chunk % CHUNKS * 8;
        const bool is_there = key < count && column < length;
        CP_ASYNC(queue, tile + key * PITCH + column, is_there ? from + key * ld + column : from, 16, is_there ? 16 : 0);
    }
    CP_ASYNC_COMMIT(queue);
}

// Scores are in units of log(2) here. A finite element of the mask must stay finite in them.
INLINE float from_mask(const float x) { return x == -INFINITY ? x : LARGER(-FLT_MAX, x * M_LOG2E_F); }

MATRIX_KERNEL ${kernel "xattention"}
{
@ include("xattention/start.cl", { block_rows = BLOCK_ROWS, only_output = false })
    local uint4 tiles[(BLOCK_ROWS + 2 * KB) * PITCH / 8];
    local input_t *q_tile = (local input_t *)tiles, *k_tile = q_tile + BLOCK_ROWS * PITCH, *v_tile = k_tile + KB * PITCH;
    MATRIX_UNIT(unit);
    copy_queue queue = {0};
    const int lane = get_local_id(0) % 32, warp_row = get_local_id(0) / 32 * 16 * TILES;
    const int own_row = first_row + warp_row + lane / 4, own_column = lane % 4 * 2;
    const int seen_by_all = has_mask ? 0 : SEEN_BY(first_row), end = SEEN_BY(first_row + BLOCK_ROWS - 1);
    const float factor = from_scalar(scale) * M_LOG2E_F;

    // Where this lane points ldmatrix, in the first square of 16 by 16 of each tile.
    const local input_t *q_square = q_tile + (warp_row + lane % 16) * PITCH + lane / 16 * 8;
    const local input_t *k_square = k_tile + (lane % 8 + lane / 16 * 8) * PITCH + lane / 8 % 2 * 8;
    const local input_t *v_square = v_tile + lane % 16 * PITCH + lane / 16 * 8;
#define SQUARE(down, across) (2 * 16 * ((down) * PITCH + (across)))

    #pragma unroll 1
    for (int chunk = get_local_id(0); chunk < BLOCK_ROWS * CHUNKS; chunk += ITEMS) {
        const int row = chunk / CHUNKS, column = chunk % CHUNKS * 8;
        CP_ASYNC(&queue, q_tile + row * PITCH + column, Q_ROW(first_row + row) + (column < head_size ? column : 0), 16,
                 column < head_size ? 16 : 0);
    }
    copy_keys(&queue, k_tile, K, ldk, end, head_size);
@ if HOLDQ then
    CP_ASYNC_WAIT(&queue, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    matrix_a held[D / 16][TILES];
    FOR(l, D / 16) FOR(t, TILES)
        load_four(unit, held[l][t], q_square, SQUARE(t, l));
@ end
    matrix_c sums[TILES][D / 8];
    float largest[TILES][2], total[TILES][2]; // the total is of this lane's keys alone
    FOR_ROWS(t, h) {
        largest[t][h] = -FLT_MAX, total[t][h] = 0;
        FOR(j, D / 8)
            sums[t][j][2 * h] = sums[t][j][2 * h + 1] = 0;
    }

    for (int first_key = 0; first_key < end; first_key += KB) {
        CP_ASYNC_WAIT(&queue, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        copy_keys(&queue, v_tile, V + first_key * ldv, ldv, end - first_key, value_size);
        matrix_c scores[TILES][KB / 8];
        FOR(t, TILES) FOR(j, KB / 8) FOR(i, 4)
            scores[t][j][i] = 0;
        FOR(l, D / 16) {
@ if not HOLDQ then
            matrix_a q[TILES];
            FOR(t, TILES)
                load_four(unit, q[t], q_square, SQUARE(t, l));
@ end
            FOR(j, KB / 16) {
                uint k[4];
                load_four(unit, k, k_square, SQUARE(j, l));
                FOR(t, TILES) FOR(n, 2)
                    matrix_mul_add(unit, scores[t][2 * j + n], ${HOLDQ and "held[l][t]" or "q[t]"}, k + 2 * n);
            }
        }
        CP_ASYNC_WAIT(&queue, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (first_key + KB < end)
            copy_keys(&queue, k_tile, K + (first_key + KB) * ldk, ldk, end - first_key - KB, head_size);

        FOR(t, TILES) FOR(j, KB / 8) FOR(i, 4)
            scores[t][j][i] *= factor;
        if (first_key + KB > seen_by_all)
            FOR_ROWS(t, h) {
                const int row = own_row + 16 * t + 8 * h, left = SEEN_BY(row) - first_key - own_column;
                const global output_t *added = mask + MASK_OFFSET(row) + first_key + own_column;
                FOR(j, KB / 8) FOR(i, 2) {
                    float *score = &scores[t][j][2 * h + i];
                    if (8 * j + i >= left)
                        *score = -INFINITY;
                    else if (has_mask)
                        *score += from_mask(load_output(added + 8 * j + i));
                }
            }
        FOR_ROWS(t, h) {
            float larger = largest[t][h];
            FOR(j, KB / 8) FOR(i, 2)
                larger = fmax(larger, scores[t][j][2 * h + i]);
            FOR(bit, 2)
                larger = fmax(larger, from_lane(unit, larger, 1 << bit));
            const float kept = fast_exp2(largest[t][h] - larger);
            largest[t][h] = larger;
            total[t][h] *= kept;
            FOR(j, D / 8) FOR(i, 2)
                sums[t][j][2 * h + i] *= kept;
            FOR(j, KB / 8) FOR(i, 2)
                total[t][h] += scores[t][j][2 * h + i] = fast_exp2(scores[t][j][2 * h + i] - larger);
        }

        FOR(l, KB / 16) {
            matrix_a weights[TILES];
            FOR(t, TILES) FOR(r, 4)
                weights[t][r] = pack_pair(scores[t][2 * l + r / 2] + r % 2 * 2);
            FOR(j, D / 16) {
                uint v[4];
                load_four_down(unit, v, v_square, SQUARE(l, j));
                FOR(t, TILES) FOR(n, 2)
                    matrix_mul_add(unit, sums[t][2 * j + n], weights[t], v + 2 * n);
            }
        }
    }
    CP_ASYNC_WAIT(&queue, 0); // where no row sees a key, the first copies are still in flight

    FOR_ROWS(t, h) {
        float weight = total[t][h];
        FOR(bit, 2)
            weight += from_lane(unit, weight, 1 << bit);
        const int row = own_row + 16 * t + 8 * h;
        const float reciprocal = RECIPROCAL(weight);
        global output_t *o = O_ROW(row) + own_column;
        FOR(j, D / 8)
            if (row < rows && 8 * j < value_size)
                storea2((float2)(sums[t][j][2 * h], sums[t][j][2 * h + 1]) * reciprocal, o + 8 * j);
    }
}
