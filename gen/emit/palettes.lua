-- A buffer is filled from palettes of 256 encoded elements, so the library can make and compare data in a precision
-- that it knows nothing of, and a reference can tell any element without being sent it.
local block_data = require "gen.emit.block_data"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local test_values = require "gen.emit.test_values"

local palettes = {}

local words = expression.vocabulary
local PALETTE_SIZE = test_values.PALETTE_SIZE
local LARGE_SUM = 24 -- five standard deviations of one term of small integers, times a scalar of 2
local ORDINARY = { { value = function(x) return x end } }

---The largest number that all of a spec's floating outputs can hold.
---@param spec Spec
---@return number
local function output_range(spec)
  return math.min(math.huge, table.unpack(collections.map(spec.arguments, function(each)
    return each.access ~= "in" and each:element(spec.precision).word.largest
  end)))
end

---What floats are multiplied by so that sums of their products stay in the range of a short output. It is a power of
---two, so exact sums stay exact, and it leaves the samples large enough for their word.
---@param spec Spec
---@param s table
---@param kind DataKind
---@return number
function palettes.scale_for_sums(spec, s, kind)
  local range, input = output_range(spec), spec.precision.input.word
  if not spec.terms or range >= 1 << 24 or input.kind ~= "float" then return 1 end
  local terms, scale = errors.with_location(spec.terms, nil, spec.terms, s), 1
  local sum = LARGE_SUM * (kind.places and 4 or 1) * (kind.same_sign and terms / 8 or math.sqrt(terms))
  while sum * scale ^ 2 > range and input.decode(input.encode(scale / 4), 1) == scale / 4 do scale = scale / 2 end
  return scale
end

---@param spec Spec
---@param buffer Argument
---@param random function
---@param word NumberFormat? one of a struct's
---@return ValueSource? source unless the buffer's contents are given, or it has none
function palettes.value_source(spec, buffer, random, word)
  if buffer.kind == "scalar" or buffer.access == "out" or buffer.contents or buffer.constant then return nil end
  if buffer.blocks then return nil end
  word = word or buffer:element(spec.precision).word
  local first = collections.filter(spec.arguments, function(each)
    return each.kind ~= "scalar" and each.access ~= "out" and not (each.contents or each.regions)
      and each:element(spec.precision).word.kind == "float"
  end)[1]
  -- Regions make data that is well conditioned, say, so they must know how large a sample can be.
  local integers = collections.map(spec.precision.integers, function(x)
    return buffer.regions and math.max(-2, math.min(x, 2)) or x
  end)
  -- Such channels may be off by one, which would hide a fault among small values.
  for index = 1, word.normalized and PALETTE_SIZE or 0 do integers[index] = random(table.unpack(word.normalized)) end
  return {
    word = word, integers = integers, bounded = buffer.regions ~= nil and word.kind == "float",
    range = math.min(word.largest or math.huge, output_range(spec)), is_first = buffer == first, random = random,
  }
end

---Samples are drawn without replacement, as with a bias a long sum would outgrow a short word.
---@param element Element
---@param values fun(word: NumberFormat): number[]
---@param random function
---@return fun(): any
local function sampler(element, values, random)
  local left, leaves = {}, element:leaves()
  local function draw(part)
    local word = leaves[part].word
    if leaves[part].is_packed then return word.decode(string.char(random(0, 255)), 1) end
    if #(left[word] or {}) == 0 then left[word] = collections.merge(values(word)) end
    local value = table.remove(left[word], random(#left[word]))
    -- An unsigned long above 2^63 is negative in Lua, and must stay as it is.
    return word.kind == "unsigned" and value > -1 << 32 and math.abs(value) or value
  end
  return function() return element:compose(draw) end
end

---@class Palette
---@field where? fun(s: table, i: Expression, j: Expression): Expression
---@field bytes string empty for poison
---@field place? fun(s: table): Expression, Expression the one element that it is for, if it holds a planted extreme

---A palette of one element for each extreme in each region.
---@param buffer Argument
---@param element Element
---@param source ValueSource
---@param places ExtremePlace[]
---@param s table
---@param scale number
---@return Palette[]
local function planted_extremes(buffer, element, source, places, s, scale)
  local planted = {}
  for which, unscaled in ipairs(test_values.extremes(source)) do
    local extreme = scale * unscaled
    local down, across = source.random(), source.random()
    local function place(problem)
      local rows, columns = buffer:shape(problem)
      if buffer.kind == "vector" then rows, columns = columns, 1 end
      return test_values.index_of(places[which], which, rows, down),
        test_values.index_of(places[which], which, columns, across)
    end
    for _, region in ipairs(buffer.regions or ORDINARY) do
      local bytes = region.value and element:encode(region.value(element:compose(function() return extreme end), s))
      planted[#planted + 1] = { where = region.where, bytes = bytes or "", place = place }
    end
  end
  return planted
end

---@param spec Spec
---@param buffer Argument
---@param s table
---@param kind DataKind
---@param random function
---@return Palette[] palettes of which the first that applies gives an element
function palettes.of(spec, buffer, s, kind, random)
  if buffer.access == "out" or buffer.unread and expression.of(buffer.unread(s)) ~= 0 then return { { bytes = "" } } end
  if buffer.blocks then return block_data(buffer.blocks(s), kind, random) end
  local element, source = buffer:element(spec.precision), palettes.value_source(spec, buffer, random)
  local is_scaled = source and element.word.kind == "float" and not source.bounded
  local scale = is_scaled and palettes.scale_for_sums(spec, s, kind) or 1
  local function values(word)
    local own = word == element.word and source or palettes.value_source(spec, buffer, random, word)
    local unscaled = own and (kind.values(own) or own.integers) or { 0 }
    return collections.map(unscaled, function(x) return word.kind == "float" and scale * x or x end)
  end
  local made = source and kind.places and planted_extremes(buffer, element, source, kind.places, s, scale) or {}
  for _, region in ipairs(buffer.regions or ORDINARY) do
    local entries, sample = {}, sampler(element, values, random)
    for index = 1, region.value and PALETTE_SIZE or 0 do
      entries[index] = element:encode(region.value(sample(), s))
    end
    made[#made + 1] = { where = region.where, bytes = table.concat(entries) }
  end
  return made
end

---Workers of version 1 read a planted element as one more region, so it has a condition and a full palette too.
---@param palette Palette
---@param symbolic table
---@param options DataOptions
---@return any[]
function palettes.node(palette, symbolic, options)
  local i, j = expression.symbol "fill.i", expression.symbol "fill.j"
  local where = expression.of(not palette.where or palette.where(symbolic, i, j))
  if not palette.place then return { "region", where, palette.bytes } end
  local row, column = palette.place(symbolic)
  local bytes = palette.bytes:rep(options.for_table and 1 or PALETTE_SIZE)
  return { "planted", words.all(words.equal(i, row), words.equal(j, column), where), bytes, row, column }
end

return palettes
