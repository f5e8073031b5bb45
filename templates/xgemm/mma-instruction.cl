@ -- The mma.sync instruction of the precision, as a C function. It takes the instruction's size in fragments:
@ -- `n_fragments` of B along n, by `k_fragments` along k.
@ local hardware = precision.hardware.mma
@ local types = table.concat({ hardware.sum, hardware.factor, hardware.factor, hardware.sum }, ".")
@ local accumulator_kind, factor_kind = hardware.sum == "f64" and "+d" or "+f", hardware.factor == "f64" and "d" or "r"
@
@ -- A list of PTX registers, such as {%2, %3}.
@ local function registers(first, count)
@   local names = {}
@   for index = 1, count do names[index] = "%" .. first + index - 1 end
@   return "{" .. table.concat(names, ", ") .. "}"
@ end
@ local d_count, b_count = 2 * n_fragments, n_fragments * k_fragments
@ local d, b, a = registers(0, d_count), registers(d_count, b_count), registers(d_count + b_count, k_fragments)
@
@ -- The C values that those registers are bound to. `element` makes one from its place in the list, counted from 0.
@ local function bindings(count, kind, part, element)
@   local list = {}
@   for r = 0, count - 1 do list[r + 1] = ('"%s"(%s%s)'):format(kind, element(r), part and "." .. part or "") end
@   return table.concat(list, ", ")
@ end
@ local function of_d(r) return ("accumulators[j + %d][2 * i + %d]"):format(r // 2, r % 2) end
@ local function of_b(r) return ("terms->b.at[j + %d][%d]"):format(r % n_fragments, r // n_fragments) end
// Adds one instruction's terms to all of a warp's accumulators. A number with parts takes several instructions.
INLINE void add_terms(block accumulators, const factors *terms)
{
@ for _, product in ipairs(hardware.products or { {} }) do
@   local function of_a(r) return ("%sterms->a.at[i][%d]"):format(product.sign or "", r) end
    UNROLLED for (int j = 0; j < B_FRAGMENTS; j += ${n_fragments})
        UNROLLED for (int i = 0; i < A_FRAGMENTS; i++)
            __asm__ volatile("mma.sync.aligned.${SHAPE}.row.col.${types} ${d}, ${b}, ${a}, ${d};"
                             : ${bindings(d_count, accumulator_kind, product.sum, of_d)}
                             : ${bindings(b_count, factor_kind, product.b, of_b)},
                               ${bindings(k_fragments, factor_kind, product.a, of_a)});
@ end
}
