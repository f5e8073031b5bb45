@ -- Takes how a lane's sums are spread `down` and `across` C, as mma.cl finds it.
@ local I = instruction
@
@ -- A list of `count` values, each of which `element` makes from its place, or one `part` of each.
@ local function list(count, part, element)
@   local values = {}
@   for r = 0, count - 1 do values[r + 1] = element(r) .. (part and "." .. part or "") end
@   return table.concat(values, ", ")
@ end
#define SUM(column, row) accumulators[j * ${across.count} + column][i * ${down.count} + row]
@ local function sum(r) return ("SUM(%d, %d)"):format(across.rank[r], down.rank[r]) end
@ local function of_b(r) return ("terms->b.at[j * B_REGISTERS + %d]"):format(r) end

// Adds one instruction's terms to all of a warp's accumulators. A number with parts takes several instructions.
INLINE void add_terms(const matrix_unit unit, block accumulators, const factors *terms)
{
@ for _, product in ipairs(products) do
@   local function of_a(r) return ("%sterms->a.at[i * A_REGISTERS + %d]"):format(product.sign or "", r) end
    UNROLLED for (int j = 0; j < B_FRAGMENTS; j++)
        UNROLLED for (int i = 0; i < A_FRAGMENTS; i++) {
            matrix_c sums = {${list(I.c.registers, product.sum, sum)}};
            matrix_a left = {${list(I.a.registers, product.b, of_b)}};
            matrix_b right = {${list(I.b.registers, product.a, of_a)}};
            matrix_mul_add(unit, sums, left, right);
@   for r = 0, I.c.registers - 1 do
            ${sum(r)}${product.sum and "." .. product.sum or ""} = sums[${r}];
@   end
        }
@ end
}
#undef SUM
