@ -- How layers/rows.cl moves a row: in runs of VW elements, which may be cut short at its edges.
@ include("stream/runs.cl", { conjugating = false })
@ include("layers/math.cl", { widths = { VW }, on_cpu = FORM == "cpu" })
// A CPU comes to these loops only at the end of a row. A GPU must keep their arrays in registers.
#define FOR_LANES(l) _Pragma("${FORM == "cpu" and "nounroll" or "unroll"}") for (int l = 0; l < VW; l++)

typedef ${FORM == "gpu" and "int" or "long"} place; // in a row

// How many elements lie between p and the next place at which a run can be moved in one piece.
#define TO_ALIGNED(p) ${FORM == "gpu" and "(place)(-(size_t)(p) / sizeof *(p) % VW)" or "0"}

// In these functions the run has `count` elements.
INLINE run fetch(const global input_t *p, const int count, const bool is_aligned, const number padding)
{
    if (is_aligned && count == VW)
        return load_run(p);
    number elements[VW];
    FOR_LANES(l) {
        const number element = load(p + min(l, count - 1));
        elements[l] = l < count ? element : padding;
    }
    return load_private${VW}(elements);
}

INLINE void deliver(const run x, global output_t *p, const int count, const bool is_aligned)
{
    if (is_aligned && count == VW) {
        store_run(x, p);
        return;
    }
    number elements[VW];
    store_private${VW}(x, elements);
    FOR_LANES(l)
        if (l < count)
            store(elements[l], p + l);
}

INLINE run without_padding(const run x, const int count)
{
@ local places = {}
@ for l = 1, VW do places[l] = l - 1 end
    return count == VW ? x : (run)(${table.concat(places, ", ")}) < (number)count ? x : (run)(0);
}
