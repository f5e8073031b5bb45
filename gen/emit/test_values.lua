-- The kinds of test data that probes name, and the values that each puts into buffers. The probes are listed in
-- runtime/lib/measure/probes.c.
local collections = require "gen.base.collections"

local test_values = {}

test_values.PALETTE_SIZE = 256
test_values.SMALL_INTEGERS = "small integers"

local PALETTE_SIZE = test_values.PALETTE_SIZE

-- If a kernel takes such an integer for an index, it strays no further than a buffer's guard zone.
local LARGE_INTEGER = 1023

---@class ValueSource what a buffer's values are made for
---@field word NumberFormat
---@field integers integer[] the precision's, whose sums of products are exact
---@field bounded boolean whether they must lie from -2 to 2, as regions of floats expect
---@field range number the largest number that both the word and the spec's outputs can hold
---@field is_first boolean whether it is the first buffer of floats that is not bounded
---@field random function

---@class DataKind
---@field values fun(source: ValueSource): number[]? what to fill a palette with; without any, small integers do
---@field inexact boolean? whether its sums are rounded
---@field same_sign boolean? then rounding errors may all go one way
---@field largest (fun(word: NumberFormat): number)? the size of its integers, where they are not small
---@field scalar (fun(word: NumberFormat, position: integer): integer?)? a scalar's value, where it is not small
---@field places ExtremePlace[]? of the maximum, the minimum and the element nearest to zero

---@alias ExtremePlace "first"|"last"|"inside"|"late"

---@param make fun(index: integer): number
---@return number[]
local function palette_of(make)
  local values = {}
  for index = 1, PALETTE_SIZE do values[index] = make(index) end
  return values
end

---Random reals, each with its negative, so that a long sum does not outgrow a short word.
---@param source ValueSource
---@return number[]
local function reals(source)
  local real = 0
  return palette_of(function(index)
    real = index % 2 == 0 and -real or source.word.kind == "float" and source.random() or source.random(0, 127)
    return real
  end)
end

---Values that keep away from zero, and so show a maximum or a minimum that starts there.
---@param sign integer
---@return DataKind
local function of_one_sign(sign)
  local function values(source)
    if source.bounded or source.word.kind == "unsigned" then return nil end
    return palette_of(function()
      return sign * (source.word.kind == "float" and 1 - source.random() / 2 or source.random(64, 127))
    end)
  end
  return { values = values, inexact = true, same_sign = true }
end

---Positive floats whose exponents spread over a share of the word's. With mixed signs the largest terms of a sum
---could cancel, and no tolerance would tell a right result from a wrong one.
---@param source ValueSource
---@param share number
---@return number[]?
local function spread_floats(source, share)
  if source.bounded or source.word.kind ~= "float" then return nil end
  local highest_exponent = math.ceil(math.log(source.range, 2) - 0.01) - 1
  return palette_of(function() return 2 ^ (share * highest_exponent * (2 * source.random() - 1)) end)
end

---@param source ValueSource
---@return number[]?
local function large_integers(source)
  if source.word.kind == "float" or source.word.bytes == 1 then return nil end
  return palette_of(function() return source.random(-LARGE_INTEGER, LARGE_INTEGER) end)
end

---Every byte; or of a longer word both ends of its range, and then values of every length.
---@param source ValueSource
---@return number[]?
local function whole_range(source)
  local word, bits = source.word, 8 * source.word.bytes
  if word.kind == "float" then return nil end
  local ends = { 1 << bits - 1, (1 << bits - 1) - 1, -1 }
  return palette_of(function(index)
    local random = source.random(0, (1 << 32) - 1) << 32 | source.random(0, (1 << 32) - 1)
    local length = index % 2 == 0 and bits or source.random(bits)
    local pattern = bits == 8 and index or ends[index % 64] or random >> 64 - length
    return word.decode(("<i8"):pack(pattern), 1)
  end)
end

---A scalar may count a loop's rounds, so one of 16 or 32 bits stays small enough for that loop to end.
---@param word NumberFormat
---@param position integer among the scalars
---@return integer?
local function large_scalar(word, position)
  if word.kind == "float" then return nil end
  local value = word.bytes == 1 and 200 or word.bytes == 8 and (1 << 40) + LARGE_INTEGER or LARGE_INTEGER
  return word.decode(("<i8"):pack(value - 2 * position), 1)
end

---@param source ValueSource
---@return number unit the element nearest to zero among planted extremes
---@return number largest of the other elements
local function scale_of_extremes(source)
  local largest = 2 * math.max(table.unpack(collections.map(source.integers, math.abs)))
  local unit = source.bounded and 1 / largest or 1
  return unit, unit * largest
end

---The maximum, the minimum and the element nearest to zero. The maximum is also the largest in size.
---@param source ValueSource
---@return number[]
function test_values.extremes(source)
  local unit, largest = scale_of_extremes(source)
  return { 2 * largest, source.word.kind == "unsigned" and largest or -1.5 * largest, unit }
end

---@param places ExtremePlace[]
---@return DataKind
local function with_extremes(places)
  local function others(source)
    local unit = scale_of_extremes(source)
    return collections.map(source.integers, function(x) return x ~= 0 and 2 * unit * x end)
  end
  return { values = others, places = places }
end

---@type table<string, DataKind>
test_values.KINDS = {
  [test_values.SMALL_INTEGERS] = { values = function(source) return source.integers end },
  ["reals"] = { values = reals, inexact = true },
  ["negative values"] = of_one_sign(-1),
  ["positive values"] = of_one_sign(1),
  -- A product of five of these is still finite.
  ["floats of differing size"] = {
    values = function(source) return spread_floats(source, 1 / 6) end, inexact = true, same_sign = true,
  },
  -- The square of one of these overflows, so only one buffer has them.
  ["huge floats"] = {
    values = function(source) return spread_floats(source, source.is_first and 0.55 or 0.01) end,
    inexact = true, same_sign = true,
  },
  ["large integers"] = { values = large_integers, largest = function() return LARGE_INTEGER end },
  ["whole-range integers"] = { values = whole_range, largest = function(word) return 2 ^ (8 * word.bytes) end },
  ["large scalars"] = { values = function() return nil end, scalar = large_scalar, inexact = true },
  ["the maximum first"] = with_extremes { "first", "last", "inside" },
  ["the maximum last"] = with_extremes { "last", "inside", "first" },
  ["the maximum inside"] = with_extremes { "inside", "first", "last" },
  ["extremes near the end"] = with_extremes { "late", "late", "late" },
}

---Where an extreme lies along an axis.
---@param place ExtremePlace
---@param which integer of the three extremes
---@param extent Expression
---@param seeded number from 0 to 1
---@return Expression
function test_values.index_of(place, which, extent, seeded)
  if place == "first" or place == "last" then return place == "last" and extent - 1 or 0 end
  local in_4096ths = place == "inside" and 1024 + 2048 * seeded or 4096 - 40 * which + 32 * seeded
  return extent * math.floor(in_4096ths) // 4096
end

return test_values
