@ -- The start of every memory-bound kernel. `conjugating` says what op() does.
@ local aligned = FORM == "cpu" and "" or "a"
${helpers}

// A run is VW adjacent elements. The plan tells a kernel whether its buffers can be moved in runs.
enum { VW = ${VW} };
typedef number${VW} run;

@ local address = "p"
@ if FORM == "cpu" and AHEAD > 0 then
@   address = "FETCH_PAST(p)"
@   include("cpu/fetch.cl")
// Each load asks for what lies further on, so that more lines are on their way than the core would see by itself.
#define FETCH_PAST(p) (FETCH((const global char *)(p) + ${AHEAD}), p)

@ end
static inline run load_run(const global input_t *p) { return load${aligned}${VW}(${address}); }
static inline run load_output_run(const global output_t *p) { return load${aligned}_output${VW}(${address}); }
static inline void store_run(const run x, global output_t *p) { store${aligned}${VW}(x, p); }

// A run from elements that are `step` apart. After `count` of them the last is repeated.
static inline run gather(const global input_t *p, const long step, const int count)
{
    number elements[VW];
    #pragma unroll
    for (int i = 0; i < VW; i++)
        elements[i] = load(p + min(i, count - 1) * step);
    return load_private${VW}(elements);
}

static inline number op(const number x) { return ${conjugating and "conj(x)" or "x"}; }
static inline run op_run(const run x) { return ${conjugating and "conj" .. VW .. "(x)" or "x"}; }

static inline long divide_up(const long a, const long b) { return (a + b - 1) / b; }
