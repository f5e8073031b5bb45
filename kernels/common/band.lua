-- The accessor for a matrix of which only a band is stored; a triangle is a band too. In each of BLAS's three storages,
-- element (i, j) is at origin + i + j * step + curve * j * (j + 1) / 2. Those are only numbers to a kernel, so one
-- build and one row serve them all. templates/common/band.cl is the kernel's side.
local band = {}

---The values of an integer `storage`: a whole matrix; each diagonal in a row; a triangle's columns, end to end.
band.FULL, band.BANDED, band.PACKED = 0, 1, 2
band.STORAGES = { band.FULL, band.BANDED, band.PACKED }

---@class Band in numbers, or in expressions of the problem
---@field storage hone.Expression
---@field rows hone.Expression
---@field columns hone.Expression
---@field kl hone.Expression the diagonals below the main one
---@field ku hone.Expression those above it. A packed triangle is the upper one if there are any.
---@field strict hone.Expression? whether a triangle's main diagonal is left out

---@param b Band
---@param full hone.Expression
---@param banded hone.Expression
---@param packed hone.Expression
---@return hone.Expression
local function by_storage(b, full, banded, packed)
  return choose(equal(b.storage, band.FULL), full, choose(equal(b.storage, band.BANDED), banded, packed))
end

---Element (i, j) is in the band if -above <= i - j <= below.
---@param b Band
---@return hone.Expression below
---@return hone.Expression above
function band.reach(b)
  local below, above, strict = min(b.kl, b.rows - 1), min(b.ku, b.columns - 1), b.strict or 0
  return choose(all(strict, b.ku), -1, below), choose(all(strict, unless(b.ku)), -1, above)
end

---The element that a row and a column of the argument hold.
---@param b Band
---@param row hone.Expression
---@param column hone.Expression
---@return hone.Expression i
---@return hone.Expression j
function band.element_at(b, row, column)
  -- A packed lower triangle, read from its end, is laid out as an upper one is.
  local place = choose(b.ku, row, b.columns * (b.columns + 1) // 2 - 1 - row)
  local across = (floor_sqrt(8 * place + 1) - 1) // 2
  local function mirrored(index) return choose(b.ku, index, b.columns - 1 - index) end
  return by_storage(b, row, row + column - b.ku, mirrored(place - across * (across + 1) // 2)),
    by_storage(b, column, column, mirrored(across))
end

---For test data: whether a row and a column of the argument hold an element of the band. All of a packed one do.
---@param b Band
---@param row hone.Expression
---@param column hone.Expression
---@return hone.Expression
function band.is_used(b, row, column)
  -- This is evaluated for every element, and `choose` skips the side that it does not take.
  local on_diagonal, i = unless(b.strict or 0), row + column - b.ku
  return by_storage(b,
    choose(less(row, column), at_most(column - row, b.ku),
      choose(less(column, row), at_most(row - column, b.kl), on_diagonal)),
    all(at_most(0, i), less(i, b.rows), choose(equal(row, b.ku), on_diagonal, 1)), 1)
end

---The argument that stores a band. A packed one is a single column. Test data is NaN outside the band.
---@param name string
---@param describe fun(s: table): Band
---@return hone.Argument
function band.matrix(name, describe)
  local function rows(s)
    local b = describe(s)
    return by_storage(b, b.rows, b.kl + b.ku + 1, b.columns * (b.columns + 1) // 2)
  end
  local function columns(s) return choose(equal(describe(s).storage, band.PACKED), 1, describe(s).columns) end
  return filled(matrix(name, rows, columns), {
    { where = function(s, i, j) return band.is_used(describe(s), i, j) end, value = function(x) return x end }, {},
  })
end

---Whether a triangle of this order can be packed: its length must not overflow.
---@param order hone.Expression
---@return hone.Expression
function band.fits(order) return at_most(order, 1 << 30) end

---For a reference: the row and the column of the argument that hold element (i, j).
---@param b Band
---@param i integer
---@param j integer
---@return integer
---@return integer
function band.place(b, i, j)
  if b.storage == band.FULL then return i, j end
  if b.storage == band.BANDED then return b.ku + i - j, j end
  return i + (b.ku > 0 and j * (j + 1) or j * (2 * b.columns - j - 1)) // 2, 0
end

---A launch's arguments for common/band.cl, and then `others`.
---@param A hone.Buffer
---@param b Band
---@param others table[]
---@return table[]
function band.arguments(A, b, others)
  local below, above = band.reach(b)
  local step = by_storage(b, A.ld, A.ld - 1, choose(b.ku, 0, b.columns))
  return {
    { m = b.rows }, { n = b.columns }, { below = below }, { above = above },
    A:at(choose(equal(b.storage, band.BANDED), b.ku, 0)):with { ld = step },
    { A_curve = choose(equal(b.storage, band.PACKED), choose(b.ku, 1, -1), 0) }, table.unpack(others),
  }
end

---How many elements are in the band.
---@param b Band in numbers
---@return integer
function band.count(b)
  local below, above = band.reach(b)
  ---The elements of a `rows` by `columns` matrix with i - j > `limit`.
  local function beyond(rows, columns, limit)
    local side = math.max(rows - limit - 1, 0)
    local cut = math.max(side - columns, 0)
    return (side * (side + 1) - cut * (cut + 1)) // 2
  end
  return b.rows * b.columns - beyond(b.rows, b.columns, below) - beyond(b.columns, b.rows, above)
end

---@class Storage how BLAS's routines name one, and take a triangle in it
---@field storage integer
---@field symmetric string the start of a routine's name
---@field triangular string
---@field description string

local can_conjugate = precision.can.conjugate

---@type Storage[]
band.KINDS = {
  { storage = band.FULL, symmetric = can_conjugate and "he" or "sy", triangular = "tr", description = "of order n" },
  {
    storage = band.BANDED, symmetric = can_conjugate and "hb" or "sb", triangular = "tb",
    description = "of order n, with k diagonals beside the main one in band storage",
  },
  {
    storage = band.PACKED, symmetric = can_conjugate and "hp" or "sp", triangular = "tp",
    description = "of order n, and packed in AP",
  },
}

---A routine's arguments. Only band storage takes `k`, and a packed A is called AP and has no leading dimension.
---@param kind Storage
---@param arguments table[]
---@param width string? the spec's name for k
---@return table[]
function band.listed(kind, arguments, width)
  local listed = {}
  for _, item in ipairs(arguments) do
    if item == "A" and kind.storage == band.PACKED then
      listed[#listed + 1] = { name = "AP", passed_as = "A", dense = true }
    elseif item ~= "k" then
      listed[#listed + 1] = item
    elseif kind.storage == band.BANDED then
      listed[#listed + 1] = { name = "k", passed_as = width }
    end
  end
  return listed
end

---Whether a routine's triangle is the upper one of a column-major matrix. A row-major triangle is the opposite one.
---@param choices table
---@return boolean
function band.is_upper(choices)
  return (choices.triangle == "upper") == (choices.layout == "column")
end

---A routine's triangle as the integers of a column-major band.
---@param kind Storage
---@param choices table
---@return table
function band.triangle_of(kind, choices)
  local width, is_upper = kind.storage == band.BANDED and "k" or "n", band.is_upper(choices)
  return { storage = kind.storage, kl = is_upper and 0 or width, ku = is_upper and width or 0 }
end

return band
