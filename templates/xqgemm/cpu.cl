@ -- What the forms for CPUs share. They work on a run as four vectors, of which vector j holds byte j of each word of
@ -- codes. That takes no shuffles, and the activations are put in the same order.
@ include("xqgemm/common.cl", { space = "global" })
@ include "cpu/fetch.cl"
@ -- A block's scales are worked out eight at a time. Each lane stands for an equal share of the block's elements.
@ local share = BLOCK.elements // (8 * SCALE_VECTORS)
@ function groups_in(vector)
@   local groups = {}
@   for lane = 0, 7 do groups[lane + 1] = (8 * vector + lane) * share // BLOCK.group end
@   return ("(uint8)(%s)"):format(table.concat(groups, ", "))
@ end

static inline void load_run(global const input_t *x, float8 parts[4])
{
    const float8 a = load8(x), b = load8(x + 8), c = load8(x + 16), d = load8(x + 24);
@ for j = 0, 3 do
    parts[${j}] = (float8)(${(("a.s@, b.s@, c.s@, d.s@"):gsub("@", j .. 4 + j))});
@ end
}
