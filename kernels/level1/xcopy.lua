-- y = x
local elementwise = include "common/elementwise.lua"

return elementwise {
  description = "a vector copied",
  sizes = { n = 1 << 23 },
  arguments = { "n", vector("x", "n"), output(vector("y", "n")) },
  routines = { copy = { description = "y = x, for vectors of n elements." } },
  copies = true,
  map = "y = x;",
  reference = function(a, i) return a.x(i) end,
}
