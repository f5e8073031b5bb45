// Work-group (i, j) takes block i of the rows through slice j of the keys. Each of its teams takes KEYS keys in a step,
// and keeps a softmax of its own until the end. A team's lanes lie along a key, so that they read it together.
@ include("xattention/rows.cl", { widths = { KEYS } })
@ local on_cpu = FORM == "split_cpu"
@ if on_cpu then include "cpu/fetch.cl" end

enum { WGS = ${WGS}, LANES = ${LANES}, TEAMS = ${TEAMS}, ROWS = ${ROWS}, KEYS = ${KEYS}, VW = ${VW}, RUNS = ${RUNS} };
typedef number${VW} run;

#define FOR_ROWS(r) UNROLLED for (int r = 0; r < ROWS; r++)
#define FOR_KEYS(t) UNROLLED for (int t = 0; t < KEYS; t++)
#define COLUMN(c) (((c) * LANES + lane) * VW)
@ if on_cpu then
#define FOR_RUNS(c, length) for (int c = 0; c < (int)(length) / VW; c++)
#define LOAD_RUN(row, c, length, ld) (${AHEAD > 0 and ("FETCH((row) + %d * (ld) + COLUMN(c)), "):format(AHEAD) or ""}load${VW}((row) + COLUMN(c)))
#define SYNCHRONISE() (void)0
// Each copy of a loop whose length is not known can double the time that PoCL 7.1 takes to compile the kernel.
#define AROUND_RUNS _Pragma("nounroll")
@ else
// A lane past the end of a row reads its last run again, so that no branch lies between the loads.
#define FOR_RUNS(c, length) UNROLLED for (int c = 0; c < RUNS; c++)
#define LOAD_RUN(row, c, length, ld) loada${VW}((row) + min(COLUMN(c), (int)(length) - VW))
#define SYNCHRONISE() barrier(CLK_LOCAL_MEM_FENCE)
#define AROUND_RUNS UNROLLED
@ end

${kernel "xattention"}
{
@ include("xattention/start.cl", { block_rows = ROWS, only_output = false })
    local number exchanged[${EXCHANGED}], scores[TEAMS][ROWS * KEYS];
    local long mask_rows[ROWS];
    local int seen[ROWS];
    const int item = ${on_cpu and 0 or "get_local_id(0)"}, lane = item % LANES, team = item / LANES;
    const int slices = get_num_groups(1), steps = (keys + TEAMS * KEYS - 1) / (TEAMS * KEYS);
    const int share = (steps + slices - 1) / slices * TEAMS * KEYS, start = get_group_id(1) * share;
    const int end = min(start + share, (int)SEEN_BY(first_row + ROWS - 1));
    for (int r = item; r < ROWS; r += WGS) {
        seen[r] = min((int)SEEN_BY(first_row + r), end);
        mask_rows[r] = MASK_OFFSET(first_row + r);
    }
    run q[RUNS][ROWS], sums[RUNS][ROWS];
    number largest[ROWS], total[ROWS];
    AROUND_RUNS for (int r = 0; r < ROWS; r++) {
        const global input_t *query = Q_ROW(first_row + r);
        FOR_RUNS(c, head_size)
            q[c][r] = COLUMN(c) < head_size ? LOAD_RUN(query, c, head_size, 0) : (run)(0);
        FOR_RUNS(c, value_size)
            sums[c][r] = 0;
        largest[r] = -FLT_MAX, total[r] = 0;
    }

    for (int first_key = start; first_key < end; first_key += TEAMS * KEYS) {
        const int own_key = first_key + team * KEYS;
        AROUND_RUNS for (int t = 0; t < KEYS; t++) {
            const global input_t *key = K + min(own_key + t, end - 1) * ldk;
            run dots[ROWS];
            FOR_ROWS(r)
                dots[r] = 0;
            FOR_RUNS(c, head_size) {
                const run k = LOAD_RUN(key, c, head_size, ldk);
                FOR_ROWS(r)
                    dots[r] = mul_add${VW}(q[c][r], k, dots[r]);
            }
            FOR_ROWS(r)
                exchanged[(r * KEYS + t) * (WGS + 1) + item] = sum${VW}(dots[r]);
        }
        SYNCHRONISE();
        for (int e = lane; e < ROWS * KEYS; e += LANES) {
            const int r = e / KEYS, key = own_key + e % KEYS;
            number dot = exchanged[e * (WGS + 1) + team * LANES];
            UNROLLED for (int l = 1; l < LANES; l++)
                dot += exchanged[e * (WGS + 1) + team * LANES + l];
            const number added = has_mask && key < seen[r] ? load_output(mask + mask_rows[r] + key) : 0;
            scores[team][e] = key < seen[r] ? mul_add(dot, from_scalar(scale), added) : -INFINITY;
        }
        SYNCHRONISE();

        number weights[ROWS][KEYS], kept[ROWS];
        FOR_ROWS(r) {
            const number${KEYS} own = load_local${KEYS}(scores[team] + r * KEYS);
            const number best = largest_lane${KEYS}(own), larger = LARGER(best, largest[r]);
            const number${KEYS} weight = WEIGHT(${KEYS}, own, larger);
            store_private${KEYS}(weight, weights[r]);
            kept[r] = WEIGHT(1, largest[r], larger);
            largest[r] = larger;
            total[r] = mul_add(total[r], kept[r], sum${KEYS}(weight));
        }
        FOR_RUNS(c, value_size) {
            run sum[ROWS];
            FOR_ROWS(r)
                sum[r] = sums[c][r] * kept[r];
            FOR_KEYS(t) {
                const run v = LOAD_RUN(V + min(own_key + t, end - 1) * ldv, c, value_size, ldv);
                FOR_ROWS(r)
                    sum[r] = mul_add${VW}((run)(weights[r][t]), v, sum[r]);
            }
            FOR_ROWS(r)
                sums[c][r] = sum[r];
        }
    }

    // The teams put their sums on one scale, and add them up, a row at a time.
    SYNCHRONISE();
    FOR_ROWS(r)
        if (lane == 0)
            scores[team][2 * r] = largest[r], scores[team][2 * r + 1] = total[r];
    AROUND_RUNS for (int r = 0; r < ROWS; r++) {
        SYNCHRONISE();
        number overall = -FLT_MAX, weight = 0;
        for (int other = 0; other < TEAMS; other++)
            overall = LARGER(scores[other][2 * r], overall);
        for (int other = 0; other < TEAMS; other++)
            weight += scores[other][2 * r + 1] * WEIGHT(1, scores[other][2 * r], overall);
        FOR_RUNS(c, value_size)
            store_local${VW}(sums[c][r] * WEIGHT(1, largest[r], overall), exchanged + team * ${D} + COLUMN(c));
        SYNCHRONISE();
        const int row = first_row + r;
        global output_t *o = O_ROW(row);
        for (int column = item; row < rows && column < value_size; column += WGS) {
            number sum = 0;
            for (int other = 0; other < TEAMS; other++)
                sum += exchanged[other * ${D} + column];
            if (slices == 1)
                store(sum * RECIPROCAL(weight), o + column);
            else
                RECORD(row, get_group_id(1), slices)[column] = sum;
        }
        if (slices > 1 && row < rows && item == 0)
            vstore2((number2)(overall, weight), 0, RECORD(row, get_group_id(1), slices) + value_size);
    }
}

@ include "xattention/combine.cl"
