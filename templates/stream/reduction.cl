// A reduction of vectors. The order of its operations depends only on n, the layout and the number of work-groups.
@ include("stream/runs.cl", { conjugating = false })
@ include("stream/state.cl")
@ local R = VW > 1 and VW or ""
@ local function expand(text, W) return (text:gsub("%${W}", W)) end
@
@ -- Takes the run, or the single element, at `position` into `total`.
@ local function accumulate(is_run)
@   local W, lanes = is_run and R or "", {}
@   for lane = 1, is_run and VW or 1 do lanes[lane] = lane - 1 end
                const index${W} i = (index)position + (index${W})(${table.concat(lanes, ", ")});
@   for _, name in ipairs(scalars) do
                const number${W} ${name} = splat${W}(${name}_number);
@   end
@   for _, v in ipairs(vectors) do
@     local load = is_run and "load_run(%s_start + position)" or "load(%s_start + position * %s)"
                const number${W} ${v.name} = ${load:format(v.name, v.inc)};
@   end
@   if code.accumulate then
                ${expand(code.accumulate, W)}
@   else
                state${W} term = start${W}();
                ${expand(code.map, W)}
                total = combine${W}(total, term);
@   end
@ end
@
@ local function finish()
        const state total = states[0];
@   for _, name in ipairs(scalars) do
        const number ${name} = ${name}_number;
@   end
@   for _, name in ipairs(results) do
        ${name} += ${name}_offset;
@   end
        ${expand(code.finish, "")}
@ end
@
@ local function convert_scalars()
@   for _, name in ipairs(scalars) do
    const number ${name}_number = from_scalar(${name});
@   end
@ end

enum { WGS1 = ${WGS1}, WGS2 = ${WGS2}, WPT = ${WPT}, STEP = WGS1 * WPT * VW };

// A step's runs go to STATES states in turn, and come from STREAMS equal parts of the block in turn.
enum { STATES = ${STATES}, STREAMS = ${STREAMS} };

// Each block starts from a fresh state, which keeps small terms from vanishing in a long sum.
enum { BLOCK = 1024 * STEP };

${kernel "reduce_shares"}
{
    local state states[WGS1];
    const int item = get_local_id(0);
    const long share = divide_up(n, shares * STEP) * STEP, share_end = min(n, ((long)get_group_id(0) + 1) * share);
@ convert_scalars()
@ for _, v in ipairs(vectors) do
    global const input_t *${v.name}_start = ${v.name} + ${v.name}_offset;
@ end

    state own = start();
    for (long block = get_group_id(0) * share; block < share_end; block += BLOCK) {
        const long end = min(block + BLOCK, share_end);
        const int steps = in_runs ? (int)(end - block) / STEP : 0;
        state${R} totals[STATES];
        #pragma unroll
        for (int w = 0; w < STATES; w++)
            totals[w] = start${R}();
        for (int step = 0; step < steps; step++)
            #pragma unroll
            for (int w = 0; w < WPT; w++) {
                const int stream_step = w % STREAMS * steps + step;
                const long position = block + stream_step * (STEP / STREAMS) + (w / STREAMS * WGS1 + item) * VW;
                state${R} total = totals[w % STATES];
@ accumulate(true)
                totals[w % STATES] = total;
            }
        #pragma unroll
        for (int w = 1; w < STATES; w++)
            totals[0] = combine${R}(totals[0], totals[w]);

        state total = combine_lanes(totals[0]);
        for (long position = block + steps * STEP + item; position < end; position += WGS1) {
@ accumulate(false)
        }
        own = combine(own, total);
    }

    combine_group(&own, states, WGS1);
    if (item == 0 && shares > 1)
        ((global state *)share_states)[get_group_id(0)] = states[0];
    if (item == 0 && shares == 1) {
@ finish()
    }
}

${kernel "combine_shares"}
{
    local state states[WGS2];
@ convert_scalars()
    state own = start();
    for (int i = get_local_id(0); i < shares; i += WGS2)
        own = combine(own, ((global const state *)share_states)[i]);
    combine_group(&own, states, WGS2);
    if (get_local_id(0) == 0) {
@ finish()
    }
}
