// A warp takes TILES tiles of 16 rows through the keys, KB at a time. V arrives while the scores are found, and the
// next K while they are used. Work-group (i, j) takes block i of the rows through slice j of the keys.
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

@ include("xattention/fragments.cl", { emulated = instruction.emulated or false })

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

MATRIX_KERNEL ${kernel "xattention"}
{
@ include("xattention/start.cl", { block_rows = BLOCK_ROWS, only_output = false })
    local uint4 tiles[(BLOCK_ROWS + 2 * KB) * PITCH / 8];
    local input_t *q_tile = (local input_t *)tiles, *k_tile = q_tile + BLOCK_ROWS * PITCH;
    local input_t *v_tile = k_tile + KB * PITCH;
    MATRIX_UNIT(unit);
    copy_queue queue = {0};
    const int lane = get_local_id(0) % 32, warp_row = get_local_id(0) / 32 * 16 * TILES;
    const int own_row = first_row + warp_row + lane / 4;
    const int2 slice = slice_of(SEEN_BY(first_row + BLOCK_ROWS - 1), get_group_id(1), get_num_groups(1));
    const int start = slice.s0, end = slice.s1;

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
    copy_keys(&queue, k_tile, start < end ? K + start * ldk : K, ldk, end - start, head_size);
@ if HOLDQ then
    CP_ASYNC_WAIT(&queue, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    matrix_a held[D / 16][TILES];
    FOR(l, D / 16) FOR(t, TILES)
        load_four(unit, held[l][t], q_square, SQUARE(t, l));
@ end
    float sums[TILES][D / 2];
    softmax s[TILES];
    FOR(t, TILES) {
@ if instruction.emulated then
        s[t].unit = unit;
@ end
        START_SOFTMAX(s[t], mask, own_row + 16 * t);
        FOR(e, D / 2)
            sums[t][e] = 0;
    }

    for (int first_key = start; first_key < end; first_key += KB) {
        CP_ASYNC_WAIT(&queue, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        copy_keys(&queue, v_tile, V + first_key * ldv, ldv, end - first_key, value_size);
        float scores[TILES][KB / 2];
        FOR(t, TILES) FOR(e, KB / 2)
            scores[t][e] = 0;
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
                    matrix_mul_add(unit, scores[t] + 8 * j + 4 * n, ${HOLDQ and "held[l][t]" or "q[t]"}, k + 2 * n);
            }
        }
        CP_ASYNC_WAIT(&queue, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (first_key + KB < end)
            copy_keys(&queue, k_tile, K + (first_key + KB) * ldk, ldk, end - first_key - KB, head_size);

        FOR(t, TILES) {
            hide_keys(scores[t], &s[t], first_key);
            weigh(scores[t], &s[t]);
            rescale(sums[t], &s[t]);
        }
        FOR(l, KB / 16) {
            matrix_a weights[TILES];
            FOR(t, TILES)
                pack_weights(weights[t], scores[t] + 8 * l);
            FOR(j, D / 16) {
                uint v[4];
                load_four_down(unit, v, v_square, SQUARE(l, j));
                FOR(t, TILES) FOR(n, 2)
                    matrix_mul_add(unit, sums[t] + 8 * j + 4 * n, weights[t], v + 2 * n);
            }
        }
    }
    CP_ASYNC_WAIT(&queue, 0); // where no row sees a key, the first copies are still in flight

    FOR(t, TILES) FOR(h, 2) {
        const int row = own_row + 16 * t + 8 * h, length = row < rows ? value_size : 0;
        if (get_num_groups(1) == 1)
            write_row(sums[t], &s[t], h, O_ROW(row), length);
        else
            write_record(sums[t], &s[t], h, RECORD(row, get_group_id(1), get_num_groups(1)), length);
    }
}

@ include "xattention/combine.cl"
