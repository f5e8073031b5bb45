-- x *= alpha
local elementwise = include "common/elementwise.lua"

return elementwise {
  description = "a vector scaled",
  sizes = { n = 1 << 23 },
  arguments = { "n", scalar "alpha", inout(vector("x", "n")) },
  routines = { scal = { description = "x *= alpha, for a vector of n elements." } },
  empty = function(s) return any(equal(s.n, 0), is_one(s.alpha)) end,
  map = "x = mul${W}(alpha, x);",
  reference = function(a, i) return a.alpha * a.x(i) end,
}
