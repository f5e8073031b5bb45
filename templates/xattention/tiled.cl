// A work-group takes a block of rows through the keys, KB at a time. Work-item (x, y) has ROWS rows, with 4 adjacent
// keys of the scores and a sixteenth of the output's columns. Past an edge, zeros are read.
@ local CW, RW = math.min(D // 16, 4), math.min(ROWS, 4)
@ include("xattention/rows.cl", { widths = {} })

enum {
    ACROSS = 16, DOWN = ${DOWN}, ROWS = ${ROWS}, KB = 4 * ACROSS, D = ${D}, VALUE_ROWS = ${VALUE_ROWS},
    ROW_PITCH = DOWN * ROWS + 4, KEY_PITCH = KB + 4, // of the transposed tiles
    CW = ${CW}, RUNS = D / ACROSS / CW // a work-item's columns lie in runs of CW
};

#define FOR_ROWS(i) UNROLLED for (int i = 0; i < ROWS; i++)
#define FOR_RUNS(c) UNROLLED for (int c = 0; c < RUNS; c++)

// A number for each of a work-item's rows, to and from a line of a transposed tile.
INLINE void put_rows(const number *own, local number *line)
{
    UNROLLED for (int i = 0; i < ROWS; i += ${RW})
        storea_local${RW}(load_private${RW}(own + i), line + get_local_id(1) * ROWS + i);
}

INLINE void get_rows(number *own, const local number *line)
{
    UNROLLED for (int i = 0; i < ROWS; i += ${RW})
        store_private${RW}(loada_local${RW}(line + get_local_id(1) * ROWS + i), own + i);
}

// Gives each work-item the largest, or the sum, of what all those across have for its rows.
INLINE void combine_across(number *own, local number *stage, const bool largest)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    put_rows(own, stage + get_local_id(0) * ROW_PITCH);
    barrier(CLK_LOCAL_MEM_FENCE);
    get_rows(own, stage);
    for (int x = 1; x < ACROSS; x++) {
        number other[ROWS];
        get_rows(other, stage + x * ROW_PITCH);
        FOR_ROWS(i)
            own[i] = largest ? LARGER(other[i], own[i]) : own[i] + other[i];
    }
}

// Q * K' for `count` keys, ACROSS terms at a time.
INLINE void find_dots(number4 *dots, local number *stage, const global input_t *Q, const long *q_rows,
                      const global input_t *K, const long ldk, const int count, const int head_size)
{
    const int x = get_local_id(0), y = get_local_id(1);
    local number *key_tile = stage + ACROSS * ROW_PITCH;
    FOR_ROWS(i)
        dots[i] = 0;
    for (int first = 0; first < head_size; first += ACROSS) {
        const int term = first + x;
        number q[ROWS], k[KB / DOWN];
        FOR_ROWS(i)
            q[i] = term < head_size ? load(Q + q_rows[i] + term) : 0;
        UNROLLED for (int j = 0; j < KB / DOWN; j++)
            k[j] = term < head_size && y + j * DOWN < count ? load(K + (y + j * DOWN) * ldk + term) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        put_rows(q, stage + x * ROW_PITCH);
        UNROLLED for (int j = 0; j < KB / DOWN; j++)
            key_tile[x * KEY_PITCH + y + j * DOWN] = k[j];
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll 4
        for (int l = 0; l < ACROSS; l++) {
            const number4 keys = loada_local4(key_tile + l * KEY_PITCH + 4 * x);
            get_rows(q, stage + l * ROW_PITCH);
            FOR_ROWS(i)
                dots[i] = mul_add4((number4)(q[i]), keys, dots[i]);
        }
    }
}

// Adds weights * V for `count` keys, VALUE_ROWS of them at a time.
INLINE void add_values(number${CW} sums[ROWS][RUNS], local number *stage, const local number *weights,
                       const global input_t *V, const long ldv, const int count, const int value_size)
{
    enum { ITEMS = ACROSS * DOWN, EACH = VALUE_ROWS * D / ITEMS };
    const int x = get_local_id(0), item = get_local_id(1) * ACROSS + x;
    for (int first = 0; first < count; first += VALUE_ROWS) {
        number elements[EACH];
        UNROLLED for (int e = 0; e < EACH; e++) {
            const int key = first + (item + e * ITEMS) / D, column = (item + e * ITEMS) % D;
            elements[e] = key < count && column < value_size ? load(V + key * ldv + column) : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED for (int e = 0; e < EACH; e++)
            stage[item + e * ITEMS] = elements[e];
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll 4
        for (int key = 0; key < VALUE_ROWS; key++) {
            number weight[ROWS];
            get_rows(weight, weights + (first + key) * ROW_PITCH);
            FOR_RUNS(c) {
                const number${CW} values = loada_local${CW}(stage + key * D + (c * ACROSS + x) * CW);
                FOR_ROWS(i)
                    sums[i][c] = mul_add${CW}((number${CW})(weight[i]), values, sums[i][c]);
            }
        }
    }
}

${kernel "xattention"}
{
@ include("xattention/start.cl", { block_rows = BLOCK_ROWS, only_output = false })
    local number4 stage_runs[${STAGE} / 4], weight_runs[KB * ROW_PITCH / 4];
    local number *stage = (local number *)stage_runs, *weights = (local number *)weight_runs;
    const int x = get_local_id(0), own_row = first_row + get_local_id(1) * ROWS;
    const int end = SEEN_BY(first_row + DOWN * ROWS - 1);
    long q_rows[ROWS];
    int seen[ROWS];
    number largest[ROWS], total[ROWS]; // the total is of this work-item's keys alone
    number${CW} sums[ROWS][RUNS];
    FOR_ROWS(i) {
        q_rows[i] = Q_ROW(own_row + i) - Q;
        seen[i] = SEEN_BY(own_row + i);
        largest[i] = -FLT_MAX, total[i] = 0;
        FOR_RUNS(c)
            sums[i][c] = 0;
    }

    for (int first_key = 0; first_key < end; first_key += KB) {
        const int count = min(end - first_key, (int)KB);
        number4 dots[ROWS];
        find_dots(dots, stage, Q, q_rows, K + first_key * ldk, ldk, count, head_size);

        number scores[4][ROWS], larger[ROWS];
        FOR_ROWS(i) {
            larger[i] = largest[i];
            UNROLLED for (int j = 0; j < 4; j++) {
                const int key = first_key + 4 * x + j;
                const number added = has_mask && key < seen[i] ? load_output(mask + MASK_OFFSET(own_row + i) + key) : 0;
                scores[j][i] = key < seen[i] ? mul_add(lane4(dots[i], j), from_scalar(scale), added) : -INFINITY;
                larger[i] = LARGER(scores[j][i], larger[i]);
            }
        }
        combine_across(larger, stage, true);
        FOR_ROWS(i) {
            const number kept = WEIGHT(1, largest[i], larger[i]);
            largest[i] = larger[i];
            total[i] *= kept;
            FOR_RUNS(c)
                sums[i][c] *= kept;
            UNROLLED for (int j = 0; j < 4; j++)
                total[i] += scores[j][i] = WEIGHT(1, scores[j][i], larger[i]);
        }
        UNROLLED for (int j = 0; j < 4; j++)
            put_rows(scores[j], weights + (4 * x + j) * ROW_PITCH);
        add_values(sums, stage, weights, V + first_key * ldv, ldv, count, value_size);
    }

    combine_across(total, stage, false);
    FOR_ROWS(i) {
        global output_t *o = O_ROW(own_row + i);
        FOR_RUNS(c)
            UNROLLED for (int l = 0, column = (c * ACROSS + x) * CW; l < CW; l++, column++)
                if (own_row + i < rows && column < value_size)
                    store(lane${CW}(sums[i][c], l) * RECIPROCAL(total[i]), o + column);
    }
}
