-- B = alpha * op(A) * B, or alpha * B * op(A), where A is triangular.
local blas = include "common/blas.lua"
local level3 = include "common/level3.lua"
local triangle = include "common/triangle.lua"

local GRAIN = 128 -- a panel is a whole number of GEMM's usual tiles

---The product for the rows of B, or on the right side its columns, from `first` on. Its terms stop at the diagonal.
---@param s table
---@param whole hone.Buffer A, with its zeros
---@param old hone.Buffer a copy of B
---@param first hone.Expression
---@param count hone.Expression
---@return table step
local function panel(s, whole, old, first, count)
  local is_left = s.side == "left"
  local start, terms = first, level3.order(s) - first
  if triangle.is_lower(s) == is_left then start, terms = 0, first + count end
  local A = is_left == triangle.is_transposed(s) and whole:at(start, first) or whole:at(first, start)
  local rest = is_left and { m = count, n = s.n, C = s.B:at(first, 0) } or { m = s.m, n = count, C = s.B:at(0, first) }
  local operands = level3.from_side(s.side, A, s.transa, is_left and old:at(start, 0) or old:at(0, start))
  return call("xgemm", merge(operands, rest, { k = terms, alpha = s.alpha, beta = 0 }))
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local order, is_trivial = level3.order(s), is_zero(s.alpha)
  local width = round_up(ceil_div(order, p.PANELS), GRAIN)
  local whole, expand = level3.expanded(s, s.diagonal)
  local old = level3.aligned_scratch("old", s.m, choose(is_trivial, 0, s.n), "input")
  return {
    when(is_trivial, call("xgemm", { m = s.m, n = s.n, k = 0, alpha = 0, A = s.A, B = s.A, beta = 0, C = s.B })),
    when(unless(is_trivial), {
      expand,
      call("xomatcopy", { m = s.m, n = s.n, alpha = 1, A = s.B:read_only(), B = old }),
      times(ceil_div(order, width), function(index)
        return panel(s, whole, old:read_only(), index * width, min(width, order - index * width))
      end),
    }),
  }
end

---More panels multiply fewer zeros, but each is less able to fill a device.
---@param panels integer
---@param fields table
---@return table form
local function form(panels, fields)
  local parameters = { PANELS = powers(1, 32, panels) }
  return merge({ parameters = parameters, template = "level3/none.cl", launch = launch }, fields)
end

return {
  description = "the product of a triangular matrix and a general one, in place",
  sizes = { m = 1024, n = 1024 },
  modes = {
    side = { "left", "right" }, triangle = triangle.halves, transa = blas.transpositions, diagonal = triangle.diagonals,
  },
  arguments = {
    "m", "n", scalar "alpha",
    unread(level3.partly_stored(matrix("A", level3.order, level3.order), function(s, i, j)
      return level3.in_triangle(s, i, j, s.diagonal == "unit")
    end), level3.has_no_product),
    unread(inout(matrix("B", "m", "n")), level3.has_no_product),
  },
  index = "long",
  -- It exists where trsm does. In integers the output is wider than the input, so B could not be both.
  requires = { "divide" },
  calls = { "xexpand", "xgemm", "xomatcopy" },
  routines = {
    trmm = {
      description = "B = alpha * op(A) * B on the left side, or alpha * B * op(A). B is m by n, and A is triangular.",
      arguments = {
        blas.layout, level3.side_choice, triangle.choice, blas.transposition "transa", triangle.diagonal_choice,
        "m", "n", "alpha", "A", "B",
      },
      call = level3.triangular_to_column_major,
    },
  },
  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0)) end,

  forms = {
    form(4, { name = "general", description = "a few wide panels; the fallback" }),
    include "xtrsm/product.lua",
    form(16, { name = "cpu", suits = "cpu", description = "many narrow panels", defaults = { {} } }),
  },
  parts = {},

  reference = function(a, i, j)
    local left, right = level3.op(level3.accessor(a, a.A, a.diagonal), a.transa), a.B
    if a.side == "right" then left, right = right, left end
    return a.alpha * level3.product(left, right, level3.order(a), i, j)
  end,
  terms = level3.order,
  flops = level3.flops(function(s) return s.m * s.n * level3.order(s) / 2 end),
}
