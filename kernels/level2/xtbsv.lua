-- xtrsv, where A is banded or packed.
local band = include "common/band.lua"
local blas = include "common/blas.lua"
local triangle = include "common/triangle.lua"
local trsv = include "xtrsv.lua"

---@param s table
---@return Band
local function stored(s)
  local width, is_upper = choose(s.packed, s.n, s.k), s.triangle == "upper"
  return {
    storage = choose(s.packed, band.PACKED, band.BANDED), rows = s.n, columns = s.n,
    kl = is_upper and 0 or width, ku = is_upper and width or 0,
  }
end

---@param s table
---@return hone.Expression
local function diagonals(s) return min(choose(s.packed, s.n, s.k + 1), s.n) end

---@param s table
---@param row hone.Expression
---@param column hone.Expression
---@return hone.Expression
local function is_on_diagonal(s, row, column) return equal(band.element_at(stored(s), row, column)) end

---Test data is well conditioned, and is NaN wherever a solve must not look.
local A = filled(band.matrix("A", stored), {
  {
    where = function(s, i, j) return all(band.is_used(stored(s), i, j), unless(is_on_diagonal(s, i, j))) end,
    value = function(x, s) return x * (0.25 / math.sqrt(diagonals(s))) end,
  },
  {
    where = function(s, i, j) return s.diagonal == "non_unit" and is_on_diagonal(s, i, j) end,
    value = function(x) return 1 + x * 0.125 end,
  },
})

---@param form table one of xtrsv's
---@return table the same, for a band
local function for_band(form)
  return merge(form, { launch = function(p, s) return form.launch(p, s, stored(s)) end })
end

---Cores share only whole blocks, so one alone solves a band of a few, in a single launch.
---@param form table xtrsv's for CPUs
---@return table
local function serial_if_narrow(form)
  return merge(form, {
    launch = function(p, s)
      local is_narrow = at_most(diagonals(s), 4 * p.TRSV_BLOCK_SIZE)
      local sign, rests = triangle.walk(s, s.n, "left").sign, scratch(array("unknowns", choose(is_narrow, s.n, 0)))
      return {
        when(is_narrow, {
          kernel = "xtbsv_serial", group = { 1 }, groups = { 1 },
          arguments = band.arguments(s.A, stored(s), {
            { unit = s.diagonal == "unit" }, { sign = sign }, "x", { rests = rests },
          }),
        }),
        when(unless(is_narrow), form.launch(p, s)),
      }
    end,
  })
end

local routines = {}
for _, kind in ipairs { band.KINDS[2], band.KINDS[3] } do
  local packed = kind.storage == band.PACKED and 1 or 0
  routines[kind.triangular .. "sv"] = {
    description = ("x = y, where op(A) * y = x and A is triangular, %s."):format(kind.description),
    arguments = band.listed(kind, {
      blas.layout, triangle.choice, blas.transposition "transa", triangle.diagonal_choice, "n", "k", "A", "x",
    }, "k"),
    call = function(choices) return merge(trsv.routines.trsv.call(choices), { packed = packed }) end,
  }
end

return merge(trsv, {
  description = "solve with a banded or a packed triangle",
  borrows = "xtrsv",
  integers = { k = { 0, 1, 7, 70, 600, default = 64 }, packed = { 0, 1, 0 } },
  arguments = { "n", "k", "packed", A, triangle.right_hand_sides(vector("x", "n"), diagonals) },
  routines = routines,
  legal = function(s) return band.fits(s.n) end,
  forms = {
    serial_if_narrow(for_band(trsv.forms[1])), trsv.forms[2] and for_band(trsv.forms[2]), for_band(trsv.forms[3]),
  },
  parts = {}, -- in place of the lender's

  residual = function(a, i)
    local b, sum, step = stored(a), 0, triangle.is_lower(a) and -1 or 1
    for l = i, math.max(math.min(i + step * (diagonals(a) - 1), a.n - 1), 0), step do
      local row, column = i, l
      if triangle.is_transposed(a) then row, column = l, i end
      local element = l == i and a.diagonal == "unit" and 1 or a.A(band.place(b, row, column))
      sum = sum + (triangle.is_conjugated(a) and element ~= 1 and conj(element) or element) * a.result(l)
    end
    return sum, a.x(i)
  end,
  terms = diagonals,
  elements = function(s) return band.count(stored(s)) + 2 * s.n end,
})
