// A Givens rotation. The numbers are divided by the larger first, so that only an r out of range overflows.
${helpers}

@ include("stream/real.cl", { W = "" })
@ if precision.parts > 1 then

static inline number over(const number x, const real y) { return (number){x.re / y, x.im / y}; }
static inline real largest_part(const number x) { return fmax(fabs(x.re), fabs(x.im)); }
static inline real modulus(const number x) { return hypot(x.re, x.im); }
@ end

${kernel "xrotg"}
{
    a += a_offset;
    b += b_offset;
@ if precision.parts == 1 then
    const real x = load_output(a), y = load_output(b);
    real r = x, z = 0, cosine = 1, sine = 0;
    if (y != 0) {
        const real larger = fabs(x) > fabs(y) ? x : y, norm = hypot(x / larger, y / larger);
        r = larger * norm;
        cosine = x == 0 ? 0 : x / larger / norm;
        sine = y / larger / norm;
        z = fabs(x) > fabs(y) ? sine : cosine != 0 ? 1 / cosine : 1;
    }
    store(z, b);
@ else
    const number x = load_output(a), y = load(b);
    number r = x, sine = zero();
    real cosine = 1;
    if (!is_zero(y)) {
        const real larger = fmax(largest_part(x), largest_part(y));
        const real x_size = modulus(over(x, larger)), norm = hypot(x_size, modulus(over(y, larger)));
        number phase = one();
        if (!is_zero(x)) {
            phase = over(x, largest_part(x));
            phase = over(phase, modulus(phase));
        }
        r = mul_real(larger, mul_real(norm, phase));
        cosine = x_size / norm;
        sine = mul(phase, conj(over(over(y, larger), norm)));
    }
@ end
    store(r, a);
    store_real(cosine, c + c_offset);
    store(sine, s + s_offset);
}
