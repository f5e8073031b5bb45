-- A += alpha * x * x', or A += alpha * x * y' + conj(alpha) * y * x', in one triangle of a full or a packed matrix.
-- In a precision that can conjugate A is Hermitian, and the first takes a real alpha.
local band = include "common/band.lua"
local blas = include "common/blas.lua"
local ger = include "xger.lua"
local stream = include "common/stream.lua"
local triangle = include "common/triangle.lua"

local HERMITIAN = precision.can.conjugate
local RANK_1_SCALAR = HERMITIAN and "real_alpha" or "alpha"

---@param s table
---@return Band
local function stored(s)
  return {
    storage = choose(s.packed, band.PACKED, band.FULL), rows = s.n, columns = s.n,
    kl = choose(s.upper, 0, s.n), ku = choose(s.upper, s.n, 0),
  }
end

---@param s table
---@return any
local function scalar_of(s) return s[s.rank == 1 and RANK_1_SCALAR or "alpha"] end

---@param form table one of xger's
---@return table the same, for a triangle
local function for_triangle(form)
  return merge(form, {
    launch = function(p, s)
      local in_runs = all(stream.in_runs(p, s.A), p.FORM == "cpu" or p.VW == 1 or unless(s.packed))
      local operands = s.rank == 1 and { RANK_1_SCALAR, "x" } or { "alpha", "x", "y" }
      return merge(form.launch(p, merge(s, { m = s.n })), {
        arguments = band.arguments(s.A, stored(s), {
          { in_runs = in_runs }, { x_in_runs = stream.in_runs(p, s.x, s.rank == 1 and s.x or s.y) },
          table.unpack(operands),
        }),
      })
    end,
  })
end

local routines = {}
for _, kind in ipairs { band.KINDS[1], band.KINDS[3] } do
  ---A row-major Hermitian matrix is the conjugate of a column-major one.
  ---@param choices table
  ---@return table
  local function shape(choices)
    return {
      packed = kind.storage == band.PACKED and 1 or 0, upper = band.is_upper(choices) and 1 or 0,
      conjugate = HERMITIAN and choices.layout == "row" and "left" or "right",
    }
  end
  local subject = (", where A is %s, %s."):format(HERMITIAN and "Hermitian" or "symmetric", kind.description)
  local alpha = { name = "alpha", passed_as = RANK_1_SCALAR }
  routines[kind.symmetric .. "r"] = {
    description = "A += alpha * x * " .. (HERMITIAN and "transpose(conj(x))" or "transpose(x)") .. subject,
    arguments = band.listed(kind, { blas.layout, triangle.choice, "n", alpha, "x", "A" }),
    call = function(choices) return merge(shape(choices), { rank = 1, y = "x", alpha = HERMITIAN and 0 or nil }) end,
  }
  routines[kind.symmetric .. "r2"] = {
    description = (HERMITIAN and "A += alpha * x * transpose(conj(y)) + conj(alpha) * y * transpose(conj(x))"
      or "A += alpha * x * transpose(y) + alpha * y * transpose(x)") .. subject,
    arguments = band.listed(kind, { blas.layout, triangle.choice, "n", "alpha", "x", "y", "A" }),
    call = function(choices)
      local exchanged = choices.layout == "row" and { x = "y", y = "x" } or nil
      return merge(shape(choices), { rank = 2, real_alpha = 0 }, exchanged)
    end,
  }
end

return {
  description = "products of vectors added to a symmetric or Hermitian matrix",
  borrows = "xger",
  sizes = { n = 4096 },
  integers = { upper = { 0, 1 }, packed = { 0, 1, 0 } },
  modes = { rank = { 1, 2 }, conjugate = { "right", HERMITIAN and "left" or nil } }, -- which vector of a product
  arguments = {
    "n", "upper", "packed", scalar "alpha", vector("x", "n"),
    unread(vector("y", "n"), function(s) return s.rank == 1 end), inout(band.matrix("A", stored)),
    HERMITIAN and typed(scalar "real_alpha", "real") or nil,
  },
  index = "long",
  routines = routines,
  legal = function(s) return band.fits(s.n) end,
  empty = function(s) return any(equal(s.n, 0), is_zero(scalar_of(s))) end,
  forms = { for_triangle(ger.forms[1]), for_triangle(ger.forms[2]), for_triangle(ger.forms[3]) },

  reference = function(a, row, column)
    if band.is_used(stored(a), row, column) == 0 then return a.A(row, column) end
    local i, j = band.element_at(stored(a), row, column)
    local function term(alpha, x, y)
      return alpha * (a.conjugate == "left" and conj(x(i)) * y(j) or x(i) * conj(y(j)))
    end
    local alpha = scalar_of(a)
    local sum = a.A(row, column) + (a.rank == 1 and term(alpha, a.x, a.x)
      or term(alpha, a.x, a.y) + term(conj(alpha), a.y, a.x))
    -- An update leaves the diagonal real.
    return HERMITIAN and i == j and (sum + conj(sum)) * 0.5 or sum
  end,
  elements = function(s) return s.n * (s.n + 1) * stream.output_weight + s.rank * s.n end,
}
