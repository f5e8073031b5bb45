@ -- The real numbers that a precision's numbers are made of, `W` at a time.
@ local word, is_complex = precision.accumulator.word, precision.parts > 1
@ local absolute = precision.can.divide and "fabs(x)" or "max(x, -x)"
typedef ${word}${W} real${W};
static inline real${W} absolute${W}(const real${W} x) { return ${absolute}; }
static inline real${W} real_part${W}(const number${W} x) { return ${is_complex and "x.re" or "x"}; }
@ if is_complex then
static inline real${W} imaginary_part${W}(const number${W} x) { return x.im; }
static inline real${W} magnitude${W}(const number${W} x) { return absolute${W}(x.re) + absolute${W}(x.im); }
static inline number${W} mul_real${W}(const real a, const number${W} x) { return (number${W}){a * x.re, a * x.im}; }
@ else
static inline real${W} imaginary_part${W}(const number${W} x) { return 0; }
static inline real${W} magnitude${W}(const number${W} x) { return absolute${W}(x); }
static inline number${W} mul_real${W}(const real a, const number${W} x) { return a * x; }
@ end
@ if W == "" and is_complex then
static inline void store_real(const real x, global real *p) { *p = x; }
@ elseif W == "" then
static inline void store_real(const real x, global output_t *p) { store(x, p); }
@ end
