@ -- The kernels of xsoftmax and xnorm. The template that includes it defines the type `row`, and what is done to one.
// A team of `lanes` work-items takes a row, whose whole and aligned runs lie from `start` to `end`. Each work-item
// holds its first RUNS of those. It reads any others again in each pass, as it does what lies before and after them.
enum { WGS = ${WGS}, RUNS = ${RUNS} };

@ include "layers/row-teams.cl"

@ if WGS == 1 then
#define FOR_HELD(r, i) for (place r = 0, i = 0; i < min(end, (place)RUNS * VW); r++, i += VW)
@ else
#define FOR_HELD(r, i) UNROLLED for (int r = 0; r < RUNS; r++) if (i = first + r * step, i < end)
@ end
#define FOR_REST(i) for (i = first + RUNS * step; i < end; i += step)
#define FOR_EDGES(i, count) \
    for (int edge = lane; !ALL_ALIGNED && edge < 2; edge += lanes) \
        if (i = edge ? end : 0, count = edge ? length - end : start, count > 0)

#define IS_ALIGNED(p) (ALL_ALIGNED || TO_ALIGNED((p) + start) == 0)

// A CPU keeps its totals as vectors, which cost it no more. A GPU saves the registers.
@ local TW = FORM == "gpu" and 1 or VW
typedef number${TW} tally;
#define TALLY(x) ${FORM == "gpu" and "sum" .. VW or ""}(x)

INLINE void survey(const row *facts, const run x, const number share, tally *largest, tally *mean)
{
    const tally size = ${FORM == "gpu" and "largest_lane" .. VW or ""}(magnitude(facts, x));
    *largest = LARGER(size, *largest);
@ if needs_mean then
    *mean += TALLY(x * share);
@ end
}

INLINE run add_term(const row *facts, const run x, const int count, tally *sum, tally *squares)
{
    const run t = ${needs_mean and "without_padding(term(facts, x), count)" or "term(facts, x)"};
    *sum += TALLY(t);
@ if needs_squares then
    *squares += TALLY(t * t);
@ end
    return t;
}
@ -- Single elements take many registers, so a GPU has a second kernel for calls that are free of them.
@ for _, name in ipairs { "by_rows", "by_aligned_rows" } do
@   if launches(name) then

${kernel(name)}
{
    enum { ALL_ALIGNED = ${name == "by_aligned_rows" and 1 or 0} };
@     if WGS == 1 then
    const int lane = 0, step = VW;
    const long own_row = get_group_id(0), length = columns;
@     else
    local number2 slots[2 * WGS];
    const int shift = 31 - clz((int)lanes), lane = get_local_id(0) & lanes - 1, step = lanes * VW;
    const long wanted_row = (long)get_group_id(0) * (WGS >> shift) + (get_local_id(0) >> shift);
    const long own_row = min(wanted_row, rows - 1);
    const place length = wanted_row < rows ? columns : 0; // the other teams only keep the barriers
@     end
    X += X_offset + own_row * ldx;
    Y += Y_offset + own_row * ldy;
    const place start = ALL_ALIGNED ? 0 : min((place)TO_ALIGNED(X), length), end = length - (length - start) % VW;
    const place first = start + lane * VW;
    place i, count;
    row facts;
    START_ROW;

    run held[RUNS];
    tally largest = -FLT_MAX, mean = 0;
    const number share = 1 / (number)(place)columns;
@     if FORM == "gpu" then
    // With no branch between the loads, they overlap.
    if (start < end)
        UNROLLED for (int r = 0; r < RUNS; r++)
            held[r] = load_run(X + min(first + r * step, end - VW));
@     end
    FOR_EDGES(i, count)
        survey(&facts, fetch(X + i, count, false, facts.padding), share, &largest, &mean);
    FOR_HELD(r, i)
        survey(&facts, held[r]${FORM == "gpu" and "" or " = load_run(X + i)"}, share, &largest, &mean);
    FOR_REST(i)
        survey(&facts, load_run(X + i), share, &largest, &mean);
    const number2 extent = ACROSS_TEAM(((number2)(largest_lane${TW}(largest), sum${TW}(mean))), true);
    note_extent(&facts, extent.x, extent.y);

    tally sum = 0, squares = 0;
    FOR_EDGES(i, count)
        add_term(&facts, fetch(X + i, count, false, facts.padding), count, &sum, &squares);
    FOR_HELD(r, i)
        held[r] = add_term(&facts, held[r], VW, &sum, &squares);
    FOR_REST(i)
        add_term(&facts, load_run(X + i), VW, &sum, &squares);
    const number2 sums = ACROSS_TEAM(((number2)(sum${TW}(sum), sum${TW}(squares))), false);
    note_sums(&facts, sums.x, sums.y, columns);

    FOR_HELD(r, i)
        deliver(RESULT(held[r], i, VW), Y + i, VW, IS_ALIGNED(Y));
    FOR_REST(i)
        deliver(RESULT(term(&facts, load_run(X + i)), i, VW), Y + i, VW, IS_ALIGNED(Y));
    FOR_EDGES(i, count)
        deliver(RESULT(term(&facts, fetch(X + i, count, false, facts.padding)), i, count), Y + i, count, false);
}
@   end
@ end
