-- What the triangular solves share. Every mode is a forward substitution with a lower triangle, if the matrix is
-- walked the right way, so modes are only steps and flags to the kernels and can share a source.
local triangle = {}

triangle.choice = { "upper", "lower", name = "triangle", c_type = "hone_triangle", first = 121 }
triangle.diagonal_choice = { "non_unit", "unit", name = "diagonal", c_type = "hone_diagonal", first = 131 }

---The values of the modes `triangle` and `diagonal`.
triangle.halves, triangle.diagonals = { "lower", "upper" }, { "non_unit", "unit" }

---What a side or a triangle becomes when a row-major matrix is read as a column-major one.
triangle.opposite = { lower = "upper", upper = "lower", left = "right", right = "left" }

---@param s table
---@return boolean
function triangle.is_transposed(s)
  return s.transa == "T" or s.transa == "C"
end

---@param s table
---@return boolean
function triangle.is_conjugated(s)
  return s.transa == "C" or s.transa == "R"
end

---Whether op(A) is lower triangular.
---@param s table
---@return boolean
function triangle.is_lower(s)
  return (s.triangle == "lower") ~= triangle.is_transposed(s)
end

---The argument A. Test data is well conditioned, and is NaN wherever a solve must not look.
---@param order fun(s: table): hone.Expression
---@return hone.Argument
function triangle.matrix(order)
  return filled(matrix("A", order, order), {
    {
      where = function(s, i, j) return s.triangle == "lower" and less(j, i) or less(i, j) end,
      value = function(x, s) return x * (0.5 / math.sqrt(order(s))) end,
    },
    {
      where = function(s, i, j) return s.diagonal == "non_unit" and equal(i, j) end,
      value = function(x) return 1 + x * 0.125 end,
    },
  })
end

---Right-hand sides so large that each term of a row is about 1, and would be missed.
---@param buffer hone.Argument
---@param order fun(s: table): hone.Expression
---@return hone.Argument
function triangle.right_hand_sides(buffer, order)
  return inout(filled(buffer, { { value = function(x, s) return x * math.sqrt(order(s)) end } }))
end

---For a residual: the sum along a row of op(A), or down a column, of each element times an unknown.
---@param a table
---@param order integer
---@param line "row"|"column"
---@param index integer
---@param unknown fun(l: integer): any
---@return any
function triangle.product(a, order, line, index, unknown)
  local function term(l)
    local i, j = index, l
    if (line == "column") ~= triangle.is_transposed(a) then i, j = j, i end
    return (triangle.is_conjugated(a) and conj(a.A(i, j)) or a.A(i, j)) * unknown(l)
  end
  local before = triangle.is_lower(a) == (line == "row")
  local sum = a.diagonal == "unit" and unknown(index) or term(index)
  for l = before and 0 or index + 1, before and index - 1 or order - 1 do sum = sum + term(l) end
  return sum
end

---@class Walk the order in which a solve takes the unknowns
---@field transposed boolean whether a step along a row of the lower triangle is a step down a column of A
---@field sign integer -1 if it starts at the last unknown
---@field index fun(first: hone.Expression, count: hone.Expression): hone.Expression the lowest of so many indices

---@param s table
---@param order hone.Expression
---@param side "left"|"right"
---@return Walk
function triangle.walk(s, order, side)
  local forward = triangle.is_lower(s) == (side == "left")
  return {
    transposed = triangle.is_transposed(s) == (side == "left"),
    sign = forward and 1 or -1,
    index = function(first, count) return forward and first or order - first - count end,
  }
end

---A launch's arguments for common/triangle.cl, and then `others`.
---@param s table
---@param walk Walk
---@param first hone.Expression the first unknown, in the order of the walk
---@param order hone.Expression how many there are from there
---@param others table[]
---@return table[]
function triangle.arguments(s, walk, first, order, others)
  local corner, down, across = walk.index(first, 1), walk.sign, walk.sign * s.A.ld
  if walk.transposed then down, across = across, down end
  return {
    { order = order }, { unit = s.diagonal == "unit" }, { conjugated = triangle.is_conjugated(s) },
    s.A:at(corner, corner):with { ld = across }, { A_down = down }, table.unpack(others),
  }
end

return triangle
