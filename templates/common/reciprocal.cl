// A division takes as long as ten products or more, and each unknown of a solve waits for the one before. So the
// diagonal's reciprocals are taken beforehand, all at once. Where one would overflow or vanish, it has two factors.
typedef struct { number scale, inverse; } reciprocal;

static inline reciprocal reciprocal_of(const number divisor)
{
    const number inverse = div(one(), divisor);
    const bool overflows = !is_zero(sub(inverse, inverse));
    if (!overflows && !is_zero(inverse))
        return (reciprocal){one(), inverse};
    number large = add(one(), one());
    for (int exponent = 1; exponent < 64; exponent *= 2)
        large = mul(large, large);
    const number scale = overflows ? large : div(one(), large);
    return (reciprocal){scale, div(one(), mul(divisor, scale))};
}

static inline number divided(const number x, const reciprocal by) { return mul(mul(x, by.scale), by.inverse); }
