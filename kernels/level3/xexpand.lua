-- B = the whole matrix that a triangle of A stands for. The products with such a matrix multiply by this copy.
local level3 = include "common/level3.lua"

local word_bytes = precision.accumulator.bytes // precision.parts
local structures = { "symmetric", "non_unit", "unit", precision.can.conjugate and "hermitian" or nil }

---@param p table
---@param s table
---@return table step
local function launch(p, s)
  local tiles = ceil_div(s.n, p.SIDE)
  return { group = { p.WGS }, groups = { tiles * tiles } }
end

return {
  description = "a symmetric, Hermitian or triangular matrix, written out whole",
  sizes = { n = 2048 },
  modes = { triangle = { "lower", "upper" }, structure = structures },
  arguments = {
    "n",
    level3.partly_stored(matrix("A", "n", "n"), function(s, i, j)
      return level3.in_triangle(s, i, j, s.structure == "unit")
    end),
    typed(output(matrix("B", "n", "n")), "input"),
  },
  index = "long",
  routines = {},
  parts = {},
  empty = function(s) return equal(s.n, 0) end,

  -- A work-group of WGS work-items writes a tile of SIDE by SIDE.
  forms = {
    {
      name = "general", description = "one element at a time; the fallback", template = "level3/expand.cl",
      parameters = { WGS = powers(32, 256, 64), SIDE = powers(16, 32, 32) }, launch = launch,
      narrower = { { WGS = 8 }, { WGS = 1 } },
    },
    {
      name = "cpu", suits = "cpu", description = "squares of vectors, transposed in registers",
      template = "level3/expand.cl", launch = launch, defaults = { {} },
      parameters = { WGS = { 1 }, SIDE = powers(32, 256, 128), VW = { 32 // word_bytes } },
    },
  },

  reference = function(a, i, j) return level3.accessor(a, a.A, a.structure)(i, j) end,
  elements = function(s) return s.n * (s.n + 1) // 2 + s.n * s.n end,
}
