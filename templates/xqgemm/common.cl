@ -- What every form starts with. `space` is the address space in which it decodes blocks, unless it reads them itself.
${helpers}
@ if space then include("common/blocks.cl", { space = space }) end

static inline void update(global output_t *c, const float sum, const float alpha, const float beta)
{
    store(beta == 0 ? alpha * sum : mul_add(beta, load_output(c), alpha * sum), c);
}
