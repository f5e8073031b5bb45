@ -- A matrix instruction as a function on registers. It takes the `instruction`, and the `items` in a work-group.
@ local I = instruction
@ include "common/inline.cl"
@ for _, name in ipairs(I.extensions) do
#ifdef ${name}
#pragma OPENCL EXTENSION ${name} : enable
#endif
@ end

// The instruction ${I.name} adds A times B to C. Each of its lanes holds some elements of all three.
enum {
    MATRIX_M = ${I.m}, MATRIX_N = ${I.n}, MATRIX_K = ${I.k}, MATRIX_LANES = ${I.lanes},
    MATRIX_A_ELEMENTS = ${I.a.elements}, MATRIX_B_ELEMENTS = ${I.b.elements}, MATRIX_C_ELEMENTS = ${I.c.elements}
};
@ for _, x in ipairs { "a", "b", "c" } do
typedef ${I[x].register} matrix_${x}_register, matrix_${x}[${I[x].registers}];
#define matrix_${x}_row(lane, i) (${I[x].row})
#define matrix_${x}_column(lane, i) (${I[x].column})
@ end
@ local bits = ({ "uchar", "ushort", [4] = "uint", [8] = "ulong" })[I.factor.bytes]
@ for _, x in ipairs { "a", "b" } do
@   local shared = I[x].elements // I[x].registers

// Sets element i of a lane. They must be set in order.
INLINE void matrix_set_${x}(matrix_${x}_register *${x}, const int i, const ${I.factor.opencl} value)
{
@   if shared == 1 then
    ${x}[i] = as_${I[x].register}(value);
@   else
    const uint earlier = i % ${shared} ? ${x}[i / ${shared}] : 0;
    ${x}[i / ${shared}] = earlier | (uint)as_${bits}(value) << i % ${shared} * ${8 * I.factor.bytes};
@   end
}
@ end

@ local rounds = I.factor.product_bits
@ local is_adjusted = rounds or I.short_sums
@ local signature = ("INLINE void %s(const matrix_unit unit, matrix_c_register *sums, const matrix_a_register *left,\n"
@   .. "    const matrix_b_register *right)"):format(is_adjusted and "matrix_instruction" or "matrix_mul_add")
@ if I.emulated then
@   include("matrix/emulation.cl", { I = I, items = items, signature = signature, bits = bits })
@ else
@   include("matrix/instruction.cl", { I = I, signature = signature })
@ end
@ if rounds then

// The instruction drops the bits of a float that it has no use for. With half a unit added, that rounds to nearest.
INLINE uint matrix_rounded(const uint bits)
{
    return isfinite(as_float(bits)) ? bits + ${1 << 22 - I.factor.product_bits} : bits;
}
@ end
@ if is_adjusted then

INLINE void matrix_mul_add(const matrix_unit unit, matrix_c_register *c, const matrix_a_register *a,
                           const matrix_b_register *b)
{
@   for _, x in ipairs(rounds and { "a", "b" } or {}) do
    matrix_${x} rounded_${x};
    _Pragma("unroll") for (int i = 0; i < ${I[x].registers}; i++)
        rounded_${x}[i] = matrix_rounded(${x}[i]);
    ${x} = rounded_${x};
@   end
@   if I.short_sums then
    // The instruction's own sums are less precise than their type, so it is given no earlier terms to add to.
    matrix_c sums = {0};
    matrix_instruction(unit, sums, a, b);
    _Pragma("unroll") for (int i = 0; i < MATRIX_C_ELEMENTS; i++)
        c[i] += sums[i];
@   else
    matrix_instruction(unit, c, a, b);
@   end
}
@ end
