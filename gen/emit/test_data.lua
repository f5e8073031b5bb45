-- Test data. A buffer is filled from palettes of 256 encoded elements, so the library can make and compare
-- data in a precision that it knows nothing of, and a reference can tell any element without being sent it.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local new_random = require "gen.base.random"
local sandbox = require "gen.base.sandbox"
local sexpr = require "gen.base.sexpr"
local watchdog = require "native.watchdog"

local test_data = {}

local PALETTE_SIZE, MAX_CONTENTS = 256, 256 << 20
local ORDINARY = { { value = function(x) return x end } }

---@class DataOptions
---@field reals boolean? random reals, in place of small integers whose sums are exact
---@field zero string? the scalar that is zero
---@field unverified boolean? any output will do, so long as nothing else is written

---Random reals, each with its negative.
---@param kind string of the word
---@param random function
---@return number[]
local function opposite_reals(kind, random)
  local reals = {}
  for index = 1, PALETTE_SIZE // 2 do
    local real = kind == "float" and random() or random(0, 127)
    reals[2 * index - 1], reals[2 * index] = real, -real
  end
  return reals
end

---Samples are dealt from a pack, so that a palette has no bias. With one, a long sum would outgrow a short word.
---@param element Element
---@param integers integer[]
---@param reals boolean?
---@param random function
---@return fun(): any
local function dealer(element, integers, reals, random)
  local kind, pack = element.word.kind, {}
  local function deal()
    if #pack == 0 then pack = reals and opposite_reals(kind, random) or collections.merge(integers) end
    local value = table.remove(pack, random(#pack))
    return kind == "unsigned" and math.abs(value) or value
  end
  return function() return element:compose(deal) end
end

---The problem as a spec's functions see it on the host.
---@param spec Spec
---@param sizes table<string, integer>
---@param modes Values
---@param zero string?
---@return table
function test_data.problem(spec, sizes, modes, zero)
  local problem = collections.merge(sizes, modes)
  for _, each in ipairs(spec.arguments) do
    local value = each.constant or each.name == zero and 0
    if each.kind == "scalar" then problem[each.name] = (value == 0 or value == 1) and math.tointeger(value) or 2 end
  end
  return sandbox.strict(problem, "size, mode or scalar")
end

---@class Palette
---@field where? fun(s: table, i: Expression, j: Expression): Expression
---@field bytes string empty for poison

---@param spec Spec
---@param buffer Argument
---@param s table
---@param recipe DataOptions
---@param random function
---@return Palette[]
local function palettes(spec, buffer, s, recipe, random)
  local element = buffer:element(spec.precision)
  if buffer.access == "out" or buffer.unread and expression.of(buffer.unread(s)) ~= 0 then return { { bytes = "" } } end
  -- Regions make data that is well conditioned, say, so they must know how large a sample can be.
  local integers = collections.map(spec.precision.integers, function(x)
    return buffer.regions and math.max(-2, math.min(x, 2)) or x
  end)
  return collections.map(buffer.regions or ORDINARY, function(region)
    local entries, sample = {}, dealer(element, integers, recipe.reals, random)
    for index = 1, region.value and PALETTE_SIZE or 0 do
      entries[index] = element:encode(region.value(sample(), s))
    end
    return { where = region.where, bytes = table.concat(entries) }
  end)
end

---All the elements of a buffer that is filled by a function or from a file.
---@param spec Spec
---@param buffer Argument
---@param s table
---@return string
local function contents(spec, buffer, s)
  local given, element = buffer.contents, buffer:element(spec.precision)
  if type(given) == "table" then return buffer:bytes_from(given, spec.precision, s) end
  ---@cast given function
  local rows, columns, batches = buffer:shape(s)
  if buffer.kind ~= "matrix" then rows, columns, batches = rows * columns, batches, 1 end
  local count, runs, run = rows * columns * batches, {}, {}
  if count * element.bytes > MAX_CONTENTS then
    errors.at_caller("a function can fill at most %d MiB", MAX_CONTENTS >> 20)
  end
  for number = 0, count - 1 do
    watchdog.step()
    local value = given(s, number % rows, number // rows % columns, number // rows // columns)
    if value == nil then errors.at_caller("the function that fills %s must return a number", buffer.name) end
    run[#run + 1] = element:encode(value)
    if #run == 4096 then runs[#runs + 1], run = table.concat(run), {} end
  end
  return table.concat(runs) .. table.concat(run)
end

---Scalars are neither 0 nor 1, differ from each other, and keep repeated runs from growing fast.
---@param element Element
---@param position integer among the scalars
---@param recipe DataOptions
---@param is_zero boolean
---@return string
local function scalar(element, position, recipe, is_zero)
  local scale = is_zero and 0 or recipe.reals and element.word.kind == "float" and 0.9 or 1
  local first = position == 2 and element.word.kind ~= "unsigned" and -1 or position + 1
  return element:encode(element:compose(function(part) return scale * (part == 1 and first or 1) end))
end

---@class Data
---@field scalars table<string, string> encoded
---@field contents table<string, string> encoded, for buffers without palettes
---@field palettes table<string, Palette[]>
---@field tolerance number the largest error allowed, relative to the largest expected element
---@field floor number the least that this largest element is taken to be, in case its terms cancel
---@field node any[] for the library

---@param spec Spec
---@param s table
---@return number tolerance
---@return number floor
local function tolerance(spec, s)
  local precision, spread = spec.precision, math.sqrt(spec.terms and spec.terms(s) or 1)
  local stored = 0
  for _, each in ipairs(spec.arguments) do
    if each.access ~= "in" then stored = math.max(stored, each:element(precision).word.epsilon) end
  end
  local summed = spec.uses_precision and precision.accumulator.word.epsilon or stored
  local rounding = precision.tolerance and precision.tolerance * spread or 4 * stored + 4 * summed * spread
  local given = type(spec.tolerance) == "function" and spec.tolerance(s) or tonumber(spec.tolerance)
  return given or rounding, spec.terms and spread or 0
end

---@param spec Spec
---@param sizes table<string, integer>
---@param modes Values
---@param symbolic table the same problem, in symbols
---@param recipe DataOptions
---@return Data
function test_data.make(spec, sizes, modes, symbolic, recipe)
  local s, random = test_data.problem(spec, sizes, modes, recipe.zero), new_random(1)
  local made, nodes, scalars = { scalars = {}, palettes = {}, contents = {} }, {}, 0
  for index, each in ipairs(spec.arguments) do
    if each.kind == "scalar" then
      scalars = scalars + 1
      local element = each:element(spec.precision)
      nodes[index] = each.constant and errors.with_location(each.where, nil, element.encode, element, each.constant)
        or scalar(element, scalars, recipe, each.name == recipe.zero)
      made.scalars[each.name] = nodes[index]
    elseif each.contents and each.access ~= "out" then
      made.contents[each.name] = errors.with_location(each.where, nil, contents, spec, each, s)
      nodes[index] = { "contents", made.contents[each.name] }
    else
      errors.with_location(each.where, nil, function()
        made.palettes[each.name] = palettes(spec, each, s, recipe, random)
        nodes[index] = sexpr.list("fill", collections.map(made.palettes[each.name], function(palette)
          local where = not palette.where
            or palette.where(symbolic, expression.symbol "fill.i", expression.symbol "fill.j")
          return { "region", expression.of(where), palette.bytes }
        end))
      end)
    end
  end
  made.tolerance, made.floor = errors.with_location(spec.terms or spec.source.path, nil, tolerance, spec, s)
  -- The library reads only integers, so the tolerance goes as its reciprocal.
  local reciprocal = made.tolerance > 0 and math.floor(math.max(math.min(1 / made.tolerance, 2.0 ^ 62), 1)) or 0
  -- Palettes serve any sizes; contents only those that they were made for.
  local fits = 1 ---@type Expression
  for name, size in collections.sorted(next(made.contents) and sizes or {}) do
    fits = expression.vocabulary.all(fits, expression.vocabulary.equal(symbolic[name], size))
  end
  made.node = {
    "data", { "tolerance", reciprocal }, { "floor", math.floor(made.floor) },
    { "exact", not recipe.reals and not spec.tolerance }, { "unverified", recipe.unverified or false },
    { "fits", fits }, sexpr.list("arguments", nodes),
  }
  return made
end

return test_data
