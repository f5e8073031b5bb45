-- y += alpha * x
local elementwise = include "common/elementwise.lua"

return elementwise {
  description = "a multiple of one vector added to another",
  sizes = { n = 1 << 23 },
  arguments = { "n", scalar "alpha", vector("x", "n"), inout(vector("y", "n")) },
  borrows = false,
  routines = { axpy = { description = "y += alpha * x, for vectors of n elements." } },
  empty = function(s) return any(equal(s.n, 0), is_zero(s.alpha)) end,
  map = "y = mul_add${W}(alpha, x, y);",
  reference = function(a, i) return a.y(i) + a.alpha * a.x(i) end,
}
