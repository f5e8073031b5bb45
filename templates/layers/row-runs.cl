@ -- How layers/rows.cl moves a row: in runs of VW elements, of which the last may be cut short.
@ include("stream/runs.cl", { conjugating = false })
@ include("layers/math.cl", { widths = { VW }, on_cpu = FORM == "cpu" })
// A CPU comes to these loops only at the end of a row. A GPU must keep their arrays in registers.
#define FOR_LANES(l) _Pragma("${FORM == "cpu" and "nounroll" or "unroll"}") for (int l = 0; l < VW; l++)

// In these functions the row has `left` elements from p on.
INLINE run fetch(const global input_t *p, const long left, const bool in_runs, const number padding)
{
    if (in_runs && left >= VW)
        return load_run(p);
    number elements[VW];
    FOR_LANES(l)
        elements[l] = l < left ? load(p + l) : padding;
    return load_private${VW}(elements);
}

INLINE void deliver(const run x, global output_t *p, const long left, const bool in_runs)
{
    if (in_runs && left >= VW) {
        store_run(x, p);
        return;
    }
    number elements[VW];
    store_private${VW}(x, elements);
    FOR_LANES(l)
        if (l < left)
            store(elements[l], p + l);
}

INLINE run without_padding(const run x, const long left)
{
@ local places = {}
@ for l = 1, VW do places[l] = l - 1 end
    return left >= VW ? x : (run)(${table.concat(places, ", ")}) < (number)left ? x : (run)(0);
}
