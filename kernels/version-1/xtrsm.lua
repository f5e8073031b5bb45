-- B = X, where op(A) * X = alpha * B or X * op(A) = alpha * B, and A is triangular.
local blas = include "common/blas.lua"
local triangle = include "common/triangle.lua"
local blocks = include "xtrsm/blocks.lua"

local side = { "left", "right", name = "side", c_type = "hone_side", first = 141 }

---@param s table
---@return hone.Expression
local function is_trivial(s)
  return is_zero(s.alpha)
end

---A row-major system is the column-major one of the transposes, from the other side.
---@param choices table
---@return table
local function to_column_major(choices)
  local transa, opposite = blas.mode(choices.transa), triangle.opposite
  if choices.layout == "column" then return { transa = transa } end
  return { transa = transa, side = opposite[choices.side], triangle = opposite[choices.triangle], m = "n", n = "m" }
end

return {
  description = "triangular solve with many right-hand sides",
  sizes = { m = 1024, n = 1024 },
  modes = {
    side = { "left", "right" }, triangle = triangle.halves, transa = blas.transpositions, diagonal = triangle.diagonals,
  },
  arguments = {
    "m", "n", scalar "alpha", unread(triangle.matrix(blocks.order), is_trivial),
    unread(triangle.right_hand_sides(matrix("B", "m", "n"), blocks.order), is_trivial),
  },
  index = "long",
  requires = { "divide" },
  calls = { "xgemm" },

  routines = {
    trsm = {
      description = "B = X, where op(A) * X = alpha * B on the left side, or X * op(A) = alpha * B. B is m by n.",
      arguments = {
        blas.layout, side, triangle.choice, blas.transposition "transa", triangle.diagonal_choice,
        "m", "n", "alpha", "A", "B",
      },
      call = to_column_major,
    },
  },

  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0)) end,
  degenerate = is_trivial,

  forms = { include "xtrsm/vector.lua", include "xtrsm/tiled.lua" },
  parts = {
    invert = { description = "the diagonal blocks of trsm: how large they are, and how they are solved" },
  },

  residual = function(a, i, j)
    local product = a.side == "left" and triangle.product(a, a.m, "row", i, function(l) return a.result(l, j) end)
      or triangle.product(a, a.n, "column", j, function(l) return a.result(i, l) end)
    return product, a.alpha * a.B(i, j)
  end,
  terms = blocks.order,
  flops = function(s) return blas.flops_per_term * s.m * s.n * blocks.order(s) / 2 end,
}
