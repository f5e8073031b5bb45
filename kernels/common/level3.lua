-- What the products of level 3 share. Each calls xgemm or an extension of it.
local blas = include "common/blas.lua"
local transposition = include "common/transposition.lua"
local triangle = include "common/triangle.lua"

local level3 = {}

level3.side_choice = { "left", "right", name = "side", c_type = "hone_side", first = 141 }

---For trmm and trsm. A row-major call is the column-major one of the transposes, from the other side.
---@param choices table
---@return table
function level3.triangular_to_column_major(choices)
  local transa, opposite = blas.mode(choices.transa), triangle.opposite
  if choices.layout == "column" then return { transa = transa } end
  return { transa = transa, side = opposite[choices.side], triangle = opposite[choices.triangle], m = "n", n = "m" }
end

---The order of a square A that multiplies an m by n matrix from one side.
---@param s table
---@return hone.Expression
function level3.order(s)
  return s.side == "left" and s.m or s.n
end

---@param s table
---@return hone.Expression
function level3.has_no_product(s)
  return is_zero(s.alpha)
end

---Element (i, j) of op(X), for a reference.
---@param X function
---@param mode string
---@return fun(i: integer, j: integer): any
function level3.op(X, mode)
  return function(i, j)
    local stored = transposition.transposes(mode) and X(j, i) or X(i, j)
    -- An accessor gives a triangle's zeros and ones as plain numbers.
    return transposition.conjugates(mode) and type(stored) ~= "number" and conj(stored) or stored
  end
end

---Element (i, j) of a product, for a reference.
---@param left fun(i: integer, l: integer): any
---@param right fun(l: integer, j: integer): any
---@param terms integer
---@param i integer
---@param j integer
---@return any
function level3.product(left, right, terms, i, j)
  local sum = 0
  for l = 0, terms - 1 do sum = sum + left(i, l) * right(l, j) end
  return sum
end

---The arguments of xgemm that put a square operand on one side of another.
---@param side string
---@param square hone.Buffer
---@param mode string the square one's
---@param other hone.Buffer
---@return table
function level3.from_side(side, square, mode, other)
  if side == "left" then return { A = square, transa = mode, B = other } end
  return { A = other, B = square, transb = mode }
end

---A matrix of which only some elements may be touched. In test data the others are NaN.
---@param buffer hone.Argument
---@param is_stored fun(s: table, i: hone.Expression, j: hone.Expression): hone.Expression
---@return hone.Argument
function level3.partly_stored(buffer, is_stored)
  return filled(buffer, { { where = is_stored, value = function(x) return x end }, {} })
end

---Whether (i, j) is in the triangle that the mode names, or on a diagonal that is stored.
---@param s table
---@param i hone.Expression
---@param j hone.Expression
---@param is_unit boolean?
---@return hone.Expression
function level3.in_triangle(s, i, j, is_unit)
  local compare = is_unit and less or at_most
  return s.triangle == "lower" and compare(j, i) or compare(i, j)
end

---@param x any a host number
---@return any
function level3.real_part(x)
  return (x + conj(x)) * 0.5
end

---Element (i, j) of the whole matrix that a triangle stands for, for a reference. level3/accessor.cl is the OpenCL.
---@param a table with the mode `triangle`
---@param A function
---@param structure "symmetric"|"hermitian"|"non_unit"|"unit"
---@return fun(i: integer, j: integer): any
function level3.accessor(a, A, structure)
  return function(i, j)
    if i == j and structure == "unit" then return 1 end
    if i == j then return structure == "hermitian" and level3.real_part(A(i, i)) or A(i, i) end
    if (i > j) == (a.triangle == "lower") then return A(i, j) end
    return structure == "symmetric" and A(j, i) or structure == "hermitian" and conj(A(j, i)) or 0
  end
end

---Scratch space for the whole of the triangular, symmetric or Hermitian A, and the step that fills it.
---@param s table
---@param structure string
---@return hone.Buffer
---@return table step
function level3.expanded(s, structure)
  local order = level3.order(s)
  local whole = level3.aligned_scratch("whole", order, choose(level3.has_no_product(s), 0, order), "input")
  local step = call("xexpand", { triangle = s.triangle, structure = structure, n = order, A = s.A, B = whole })
  return whole:read_only(), step
end

---A scratch matrix whose columns start on 16 bytes, so that every form of xgemm can read it in place.
---@param name string
---@param rows hone.Expression
---@param columns hone.Expression
---@param role "input"|"output"
---@return hone.Buffer
function level3.aligned_scratch(name, rows, columns, role)
  local run = math.max(16 // precision[role].bytes, 1)
  return scratch(typed(matrix(name, round_up(rows, run), columns), role)):with { stride = 0 }
end

---The fields of a spec that has nothing of its own to tune, and no kernel.
level3.CALLS_ONLY = { index = "long", template = "level3/none.cl", parts = {} }

---@param terms fun(s: table): number how many the whole product has
---@return fun(s: table): number
function level3.flops(terms)
  return function(s) return blas.flops_per_term * terms(s) end
end

return level3
