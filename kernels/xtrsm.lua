-- B = X, where op(A) * X = alpha * B or X * op(A) = alpha * B, and A is triangular.
local blas = include "common/blas.lua"
local level3 = include "common/level3.lua"
local triangle = include "common/triangle.lua"
local blocks = include "xtrsm/blocks.lua"

return {
  description = "triangular solve with many right-hand sides",
  sizes = { m = 1024, n = 1024 },
  modes = {
    side = { "left", "right" }, triangle = triangle.halves, transa = blas.transpositions, diagonal = triangle.diagonals,
  },
  arguments = {
    "m", "n", scalar "alpha", unread(triangle.matrix(blocks.order), level3.has_no_product),
    unread(triangle.right_hand_sides(matrix("B", "m", "n"), blocks.order), level3.has_no_product),
  },
  index = "long",
  requires = { "divide" },
  calls = { "xgemm" },

  routines = {
    trsm = {
      description = "B = X, where op(A) * X = alpha * B on the left side, or X * op(A) = alpha * B. B is m by n.",
      arguments = {
        blas.layout, level3.side_choice, triangle.choice, blas.transposition "transa", triangle.diagonal_choice,
        "m", "n", "alpha", "A", "B",
      },
      call = level3.triangular_to_column_major,
    },
  },

  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0)) end,
  degenerate = level3.has_no_product,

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
