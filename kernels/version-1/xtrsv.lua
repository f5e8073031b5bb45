-- x = y, where op(A) * y = x and A is triangular.
local blas = include "common/blas.lua"
local triangle = include "common/triangle.lua"

---@param s table
---@return hone.Expression
local function order(s)
  return s.n
end

---R conjugates without transposing, which is what C does to a row-major matrix.
local TRANSPOSED = { N = "T", T = "N", C = "R" }

---@param choices table
---@return table
local function to_column_major(choices)
  local transa = blas.mode(choices.transa)
  if choices.layout == "column" then return { transa = transa } end
  return { transa = TRANSPOSED[transa], triangle = triangle.opposite[choices.triangle] }
end

return {
  description = "triangular solve with one right-hand side",
  sizes = { n = 4096 },
  modes = {
    triangle = triangle.halves,
    transa = precision.can.conjugate and { "N", "T", "C", "R" } or { "N", "T" },
    diagonal = triangle.diagonals,
  },
  arguments = { "n", triangle.matrix(order), triangle.right_hand_sides(vector("x", "n"), order) },
  index = "long",
  requires = { "divide" },

  routines = {
    trsv = {
      description = "x = y, where op(A) * y = x and A is triangular, of order n.",
      arguments = {
        blas.layout, triangle.choice, blas.transposition "transa", triangle.diagonal_choice, "n", "A", "x",
      },
      call = to_column_major,
    },
  },

  empty = function(s) return equal(s.n, 0) end,

  forms = { include "xtrsv/vector.lua", include "xtrsv/tiled.lua" },
  parts = {
    routine_xtrsv = { description = "trsv: the size of its blocks, and how they are solved" },
  },

  residual = function(a, i) return triangle.product(a, a.n, "row", i, a.result), a.x(i) end,
  terms = order,
  elements = function(s) return s.n * (s.n + 1) // 2 + 2 * s.n end,
}
