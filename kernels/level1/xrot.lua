-- x, y = c * x + s * y, c * y - s * x
local elementwise = include "common/elementwise.lua"

return elementwise {
  description = "a plane rotation of two vectors",
  requires = { "abs", "divide" },
  sizes = { n = 1 << 23 },
  arguments = {
    "n", inout(vector("x", "n")), inout(vector("y", "n")), typed(scalar "c", "real"), typed(scalar "s", "real"),
  },
  routines = { rot = { description = "Rotates each point (x[i], y[i]) by the real cosine c and sine s." } },
  map = [[
const number${W} old_x = x;
x = add${W}(mul_real${W}(c, x), mul_real${W}(s, y));
y = sub${W}(mul_real${W}(c, y), mul_real${W}(s, old_x));]],
  reference = {
    x = function(a, i) return a.c * a.x(i) + a.s * a.y(i) end,
    y = function(a, i) return a.c * a.y(i) - a.s * a.x(i) end,
  },
}
