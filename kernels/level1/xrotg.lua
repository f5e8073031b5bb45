-- The rotation (c, s) that takes (a, b) to (r, 0). Then a holds r, and a real b holds what c and s can be rebuilt from.
local real = include "common/real.lua"

local is_complex = precision.parts > 1

---@param given table
---@return table outputs by name
local function rotation(given)
  local a, b = given.a(0), given.b(0)
  local a_size, b_size = real.hypot(real.parts(a)), real.hypot(real.parts(b))
  if b_size == 0 then return { a = a, b = 0, c = 1, s = 0 } end
  -- A real r has the sign of the larger element, and a complex one the phase of a.
  local phase = not is_complex and b_size >= a_size and b / b_size or a_size > 0 and a / a_size or 1
  local norm = real.hypot(a_size, b_size)
  local c, s = is_complex and a_size / norm or a / norm * phase, phase * conj(b / norm)
  return { a = phase * norm, b = not is_complex and (a_size > b_size and s or c ~= 0 and 1 / c or 1), c = c, s = s }
end

local reference = {}
for _, name in ipairs { "a", "c", "s", not is_complex and "b" or nil } do
  reference[name] = function(given) return rotation(given)[name] end
end

-- Test data stays small, as 1 / c need not fit a short type.
local small = { { value = function(x) return x end } }
local b = filled(vector("b", 1), small)

return {
  description = "a Givens rotation that zeroes the second of two numbers",
  requires = { "abs", "divide" },
  sizes = {},
  arguments = {
    filled(inout(vector("a", 1)), small), is_complex and b or inout(b),
    typed(output(vector("c", 1)), "real"), output(vector("s", 1)),
  },
  index = "long",
  routines = { rotg = { description = "Finds the rotation (c, s) that takes (a, b) to (r, 0), and leaves r in a." } },
  parts = {},
  template = "level1/xrotg.cl",
  launch = function() return { group = { 1 }, groups = { 1 } } end,
  reference = reference,
  tolerance = 2 ^ (4 - precision.output.fraction_bits),
}
