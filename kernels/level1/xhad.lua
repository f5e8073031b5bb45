-- z = alpha * x * y + beta * z, element by element
local elementwise = include "common/elementwise.lua"

---@param s table
---@return hone.Expression
local function has_no_product(s) return is_zero(s.alpha) end

return elementwise {
  description = "the element-wise, or Hadamard, product of two vectors",
  sizes = { n = 1 << 23 },
  arguments = {
    "n", scalar "alpha", unread(vector("x", "n"), has_no_product), unread(vector("y", "n"), has_no_product),
    scalar "beta", unread(inout(vector("z", "n")), function(s) return is_zero(s.beta) end),
  },
  routines = { had = { description = "z[i] = alpha * x[i] * y[i] + beta * z[i], for vectors of n elements." } },
  map = "z = mul_add${W}(mul${W}(alpha, x), y, mul${W}(beta, z));",
  reference = function(a, i) return a.alpha * a.x(i) * a.y(i) + a.beta * a.z(i) end,
}
