-- x, y = y, x
local elementwise = include "common/elementwise.lua"

return elementwise {
  description = "two vectors exchanged",
  sizes = { n = 1 << 23 },
  arguments = { "n", inout(vector("x", "n")), inout(vector("y", "n")) },
  routines = { swap = { description = "Exchanges x and y, which have n elements." } },
  copies = true,
  map = "const element${W} old_x = x;\nx = y;\ny = old_x;",
  reference = { x = function(a, i) return a.y(i) end, y = function(a, i) return a.x(i) end },
}
