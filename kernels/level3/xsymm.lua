-- C = alpha * A * B + beta * C, or with B * A, where A is symmetric or Hermitian.
local blas = include "common/blas.lua"
local level3 = include "common/level3.lua"
local triangle = include "common/triangle.lua"

---A row-major product is the column-major one of the transposes, from the other side.
---@param structure string
---@param description string
---@return table
local function routine(structure, description)
  return {
    description = "C = alpha * A * B + beta * C, or B * A on the right side. C is m by n, and A " .. description,
    arguments = { blas.layout, level3.side_choice, triangle.choice, "m", "n", "alpha", "A", "B", "beta", "C" },
    call = function(choices)
      if choices.layout == "column" then return { structure = structure } end
      local opposite = triangle.opposite
      return {
        structure = structure, side = opposite[choices.side], triangle = opposite[choices.triangle], m = "n", n = "m",
      }
    end,
  }
end

return merge(level3.CALLS_ONLY, {
  description = "the product of a symmetric or Hermitian matrix and a general one",
  sizes = { m = 1024, n = 1024 },
  modes = {
    side = { "left", "right" }, triangle = triangle.halves,
    structure = { "symmetric", precision.can.conjugate and "hermitian" or nil },
  },
  arguments = {
    "m", "n", scalar "alpha",
    unread(level3.partly_stored(matrix("A", level3.order, level3.order), level3.in_triangle), level3.has_no_product),
    unread(matrix("B", "m", "n"), level3.has_no_product),
    scalar "beta", unread(inout(matrix("C", "m", "n")), function(s) return is_zero(s.beta) end),
  },
  calls = { "xexpand", "xgemm" },
  routines = {
    symm = routine("symmetric", "is symmetric."),
    hemm = precision.can.conjugate and routine("hermitian", "is Hermitian.") or nil,
  },
  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0), all(is_zero(s.alpha), is_one(s.beta))) end,

  launch = function(_, s)
    local whole, expand = level3.expanded(s, s.structure)
    local product = { m = s.m, n = s.n, k = level3.order(s), alpha = s.alpha, beta = s.beta, C = s.C }
    return {
      when(unless(is_zero(s.alpha)), expand), call("xgemm", merge(product, level3.from_side(s.side, whole, "N", s.B))),
    }
  end,

  reference = function(a, i, j)
    local left, right = level3.accessor(a, a.A, a.structure), a.B
    if a.side == "right" then left, right = right, left end
    return a.alpha * level3.product(left, right, level3.order(a), i, j) + a.beta * a.C(i, j)
  end,
  terms = level3.order,
  flops = level3.flops(function(s) return s.m * s.n * level3.order(s) end),
})
