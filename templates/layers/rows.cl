@ -- The kernel of xsoftmax and xnorm. The template that includes it defines the type `row`, and what is done to one.
// A team of `lanes` work-items takes a row. Each holds its first RUNS runs, and reads any others again in each pass.
enum { WGS = ${WGS}, RUNS = ${RUNS} };

@ if WGS == 1 then
#define FOR_HELD(r, i) for (long r = 0, i = 0; i < min(length, (long)RUNS * VW); r++, i += VW)
#define ACROSS_TEAM(pair, first_is_largest) (pair)
@ else
#define FOR_HELD(r, i) UNROLLED for (int r = 0, i = lane * VW; r < RUNS; r++, i += step) if (i < length)
#define ACROSS_TEAM(pair, first_is_largest) across_team(pair, first_is_largest, slots, item - lane, lane, lanes)

INLINE number2 fold(const local number2 *pairs, const int count, const int step, const bool first_is_largest)
{
    number2 total = pairs[0];
    for (int i = step; i < count; i += step)
        total = (number2)(first_is_largest ? LARGER(pairs[i].x, total.x) : total.x + pairs[i].x, total.y + pairs[i].y);
    return total;
}

// Combines a pair from each lane in two rounds, and gives all lanes the result.
INLINE number2 across_team(const number2 pair, const bool first_is_largest, local number2 *slots, const int first,
                           const int lane, const int lanes)
{
    const int gatherers = min(lanes, 16);
    slots[first + lane] = pair;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // in place, a lane writes what others read and dropped
    if (lane < gatherers)
        slots[WGS + first + lane] = fold(slots + first + lane, lanes - lane, gatherers, first_is_largest);
    barrier(CLK_LOCAL_MEM_FENCE);
    return fold(slots + WGS + first, gatherers, 1, first_is_largest);
}
@ end
#define FOR_REST(i) for (long i = lane * VW + RUNS * step; i < length; i += step)

INLINE void survey(const row *facts, const run x, const number share, run *largest, run *mean)
{
    const run size = magnitude(facts, x);
    *largest = LARGER(size, *largest);
@ if needs_mean then
    *mean = mul_add${VW}(x, (run)(share), *mean);
@ end
}

INLINE run add_term(const row *facts, const run x, const long left, run *sum, run *squares)
{
    const run t = ${needs_mean and "without_padding(term(facts, x), left)" or "term(facts, x)"};
    *sum += t;
@ if needs_squares then
    *squares = mul_add${VW}(t, t, *squares);
@ end
    return t;
}

${kernel "by_rows"}
{
@ if WGS == 1 then
    const int lane = 0, step = VW;
    const long own_row = get_group_id(0), length = columns;
@ else
    local number2 slots[2 * WGS];
    const int item = get_local_id(0), teams = WGS / (int)lanes, team = min(item / (int)lanes, teams - 1);
    const int lane = item - team * lanes, step = lanes * VW;
    const long wanted_row = (long)get_group_id(0) * teams + team, own_row = min(wanted_row, rows - 1);
    const long length = wanted_row < rows && lane < lanes ? columns : 0; // the others only keep the barriers
@ end
    X += X_offset + own_row * ldx;
    Y += Y_offset + own_row * ldy;
    row facts;
    START_ROW;

    run held[RUNS], largest = -FLT_MAX, mean = 0;
    const number share = 1 / (number)columns;
@ if FORM == "gpu" then
    // With no branch between the loads, they overlap.
    if (in_runs) {
        UNROLLED for (int r = 0; r < RUNS; r++)
            held[r] = load_run(X + min((long)(lane * VW + r * step), columns - VW));
    } else {
        FOR_HELD(r, i)
            held[r] = fetch(X + i, length - i, false, facts.padding);
    }
    FOR_HELD(r, i)
        survey(&facts, held[r], share, &largest, &mean);
@ else
    FOR_HELD(r, i) {
        held[r] = fetch(X + i, length - i, in_runs, facts.padding);
        survey(&facts, held[r], share, &largest, &mean);
    }
@ end
    FOR_REST(i)
        survey(&facts, fetch(X + i, length - i, in_runs, facts.padding), share, &largest, &mean);
    const number2 extent = ACROSS_TEAM(((number2)(largest_lane${VW}(largest), sum${VW}(mean))), true);
    note_extent(&facts, extent.x, extent.y);

    run sum = 0, squares = 0;
    FOR_HELD(r, i)
        held[r] = add_term(&facts, held[r], length - i, &sum, &squares);
    FOR_REST(i)
        add_term(&facts, fetch(X + i, length - i, in_runs, facts.padding), length - i, &sum, &squares);
    const number2 sums = ACROSS_TEAM(((number2)(sum${VW}(sum), sum${VW}(squares))), false);
    note_sums(&facts, sums.x, sums.y, columns);

    FOR_HELD(r, i)
        deliver(RESULT(held[r], i), Y + i, length - i, in_runs);
    FOR_REST(i)
        deliver(RESULT(term(&facts, fetch(X + i, length - i, in_runs, facts.padding)), i), Y + i, length - i, in_runs);
}
