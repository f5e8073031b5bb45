@ -- The instruction `I` itself, as the body of a function with the given `signature`.
@ local operands = { { "c", "sums" }, { "a", "left" }, { "b", "right" } }
@
@ -- The registers of one operand, each written by `spell` from its place in the array, with commas between them.
@ local function list(x, spell)
@   local registers = {}
@   for r = 0, I[x].registers - 1 do registers[r + 1] = spell(r) end
@   return table.concat(registers, ", ")
@ end
#define MATRIX_KERNEL${I.attribute and (" __attribute__((%s))"):format(I.attribute) or ""}
#define MATRIX_UNROLLED _Pragma("unroll")
typedef int matrix_unit; // only the emulation has a use for it
#define MATRIX_UNIT(name) const matrix_unit name = 0

${signature}
{
@ if I.ptx then
@   local CONSTRAINTS = { ushort = "h", int = "r", uint = "r", float = "f", double = "d" }
@   local numbers, bound, first = {}, {}, 0
@   for _, operand in ipairs(operands) do
@     local x, array = table.unpack(operand)
@     local constraint = (x == "c" and "+" or "") .. CONSTRAINTS[I[x].register]
@     numbers[x:upper()] = list(x, function(r) return "%" .. first + r end)
@     bound[x] = list(x, function(r) return ('"%s"(%s[%d])'):format(constraint, array, r) end)
@     first = first + I[x].registers
@   end
    __asm__${I.lanes > 1 and " volatile" or ""}("${I.ptx:gsub("%f[%w][ABC]%f[%W]", numbers)}"
        : ${bound.c}
        : ${bound.a},
          ${bound.b});
@ else
@   for _, operand in ipairs(operands) do
@     local x, array = table.unpack(operand)
@     local vector = I[x].register .. (I[x].registers > 1 and I[x].registers or "")
    ${vector} ${x} = (${vector})(${list(x, function(r) return ("%s[%d]"):format(array, r) end)});
@   end
    c = ${I.call};
    ${list("c", function(r) return ("sums[%d] = c%s"):format(r, I.c.registers > 1 and (".s%x"):format(r) or "") end)};
@ end
}
