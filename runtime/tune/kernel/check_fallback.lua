-- Checks the fallback's output against the spec's reference or residual: whole where that is quick, and
-- otherwise at the edges and at seeded samples.
local block_matrix = require "gen.plan.block_matrix"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local library = require "native.library"
local new_random = require "gen.base.random"
local references = require "gen.spec.reference"
local sandbox = require "gen.base.sandbox"
local slow_reference = require "runtime.tune.kernel.slow_reference"
local test_data = require "gen.emit.test_data"
local watchdog = require "native.watchdog"

local check_fallback = {}

local TERM_BUDGET, MOST_WHOLE, MOST_SAMPLES, PAGE = 100000, 20000, 256, 256
local QUICK_TERM_BUDGET = 10000

---@alias Fetch fun(argument: integer, first: integer, count: integer, step: integer): string[] encoded elements

---@class ExpectedOutput what the worker holds
---@field read Fetch
---@field compare fun(argument: integer, elements: string): any[]? as in the worker's `agreement`

---@param buffer Argument
---@param element Element
---@param bytes string all its elements
---@param s table
---@return function
local function stored(buffer, element, bytes, s)
  return references.indexed(buffer, s, function(number) return element:decode(bytes, number * element.bytes + 1) end)
end

---@param region { where: function? }
---@param s table
---@param i Expression
---@param j Expression
---@return boolean
local function holds(region, s, i, j)
  return not region.where or expression.of(region.where(s, i, j)) ~= 0
end

---A buffer's contents before the call, worked out as the worker made them.
---@param buffer Argument
---@param position integer among the arguments, from 0
---@param element Element
---@param palettes Palette[]
---@param s table
---@return function
local function initial(buffer, position, element, palettes, s)
  -- What must not be read is zero here, so that a reference may multiply it by zero.
  local blank = element:decode((#palettes == 1 and "\0" or "\255"):rep(element.bytes), 1)
  local pick, regions, planted = library.pick, {}, {}
  for _, palette in ipairs(palettes) do
    local region = { where = palette.where }
    for place = 0, palette.place and 0 or 255 do
      region[place] = palette.bytes == "" and blank or element:decode(palette.bytes, place * element.bytes + 1)
    end
    local i, j = (palette.place or function() end)(s)
    if not i then
      regions[#regions + 1] = region
    elseif not (planted[i] and planted[i][j]) and holds(region, s, i, j) then
      planted[i] = planted[i] or {}
      planted[i][j] = region[0]
    end
  end
  return references.indexed(buffer, s, function(number, i, j)
    if planted[i] and planted[i][j] then return planted[i][j] end
    for index = 1, #regions do
      local region = regions[index]
      if not region.where or holds(region, s, i, j) then return region[pick(position, number)] end
    end
    return blank
  end)
end

---@param buffer Argument
---@param position integer
---@param element Element
---@param read Fetch
---@param s table
---@return function
local function final(buffer, position, element, read, s)
  local known, previous, rows = {}, -1, buffer:shape(s)
  return references.indexed(buffer, s, function(number)
    if not known[number] then
      -- A page follows the walk: along a row, or else down a column.
      local step = number - previous == rows and number - previous or 1
      local first = step == 1 and number - number % PAGE or number
      for place, bytes in ipairs(read(position, first, PAGE, step)) do known[first + (place - 1) * step] = bytes end
    end
    previous = number
    return element:decode(known[number], 1)
  end)
end

---The elements to check: how many, and a function that gives the indices of each as the spec's functions take them.
---@param buffer Argument
---@param s table
---@param terms number? none if every element is to be checked, at any cost
---@param budget integer how many terms to spend
---@param doubted integer? the number of an element that must be among them
---@return integer count
---@return fun(place: integer): integer, integer, integer
---@return integer? place of the doubted element, unless that is the first
local function places(buffer, s, terms, budget, doubted)
  local rows, columns, batches = buffer:shape(s)
  local extents = buffer.kind == "matrix" and { rows, columns, batches } or { rows * columns, batches, 1 }
  local total, affordable, random = rows * columns * batches, budget // math.max(terms or 1, 1), new_random(1)
  local function indices_of(number)
    return number % extents[1], number // extents[1] % extents[2], number // extents[1] // extents[2]
  end
  if not terms or total <= math.min(affordable, MOST_WHOLE) then
    return total, function(place) return indices_of(place - 1) end, doubted and doubted + 1
  end
  -- Along each axis: the first, the last, or anywhere. Samples from the 27th on are anywhere along all.
  local function along(axis, way)
    return way == 0 and 0 or way == 1 and extents[axis] - 1 or random(0, extents[axis] - 1)
  end
  local found, seen = { doubted and { indices_of(doubted) } }, {}
  for sample = 0, math.max(math.min(affordable, MOST_SAMPLES), 27) - 1 do
    local ways = math.min(sample, 26)
    local i, j, k = along(1, ways % 3), along(2, ways // 3 % 3), along(3, ways // 9)
    local number = i + extents[1] * (j + extents[2] * k)
    if not seen[number] then found[#found + 1], seen[number] = { i, j, k }, true end
  end
  return #found, function(place) return found[place][1], found[place][2], found[place][3] end
end

---@param element Element
---@param x any
---@return boolean
local function is_whole(element, x)
  return element.word.kind ~= "float" or #collections.filter({ element.host.split(x) }, function(part)
    return part % 1 ~= 0 or math.abs(part) >= 1 << 24
  end) == 0
end

---The distance in those parts that are not the same infinity, or both NaN.
---@param element Element
---@param a any
---@param b any
---@return number
local function distance_where_unlike(element, a, b)
  local left, right = { element.host.split(a) }, { element.host.split(b) }
  for part, x in ipairs(left) do
    if x == right[part] or x ~= x and right[part] ~= right[part] then left[part], right[part] = 0, 0 end
  end
  return element:distance(element.host.join(table.unpack(left)), element.host.join(table.unpack(right)))
end

---@param buffer Argument
---@param element Element
---@param chosen fun(): integer? the places to check
---@param indices fun(place: integer): integer, integer, integer
---@param sides fun(i: integer, j: integer, k: integer): any, any what is there, and what should be
---@param made { floor: number, tolerance: number, is_from_file: boolean }
---@param exact boolean
---@return string? disagreement
local function compare(buffer, element, chosen, indices, sides, made, exact)
  local worst, largest, report = 0, made.floor, nil
  for place in chosen do
    local got, wanted = sides(indices(place))
    if got == nil or wanted == nil then errors.at_caller("this function must return a number") end
    local size = element:magnitude(wanted)
    local left_poisoned = size == math.huge and buffer.regions and element:magnitude(got) == math.huge
    local distance = size == math.huge and made.is_from_file and distance_where_unlike(element, got, wanted)
      or left_poisoned and 0 or element:distance(got, wanted)
    if size < math.huge then largest, exact = math.max(largest, size), exact and is_whole(element, wanted) end
    if distance > worst then worst, report = distance, { at = { indices(place) }, got = got, wanted = wanted } end
  end
  if not report or element.word.normalized and worst <= 1 then return nil end
  if not exact and worst <= made.tolerance * largest then return nil end
  local function show(x)
    local leaves = element:leaves()
    return table.concat(collections.map({ element.host.split(x) }, function(part, index)
      local field = (leaves[index] or {}).field
      local label = field and field ~= (leaves[index - 1] or {}).field and field .. " = " or ""
      return label .. (math.type(part) == "integer" and "%d" or "%.9g"):format(part)
    end), ", ")
  end
  local where = table.concat(report.at, ", ", 1, (buffer.kind == "matrix" and 2 or 1) + (buffer.batches and 1 or 0))
  return ("at %s(%s) it gives %s where %s is expected"):format(buffer.name, where, show(report.got),
    show(report.wanted))
end

---@param problem Problem
---@param output Argument
---@param before table the sizes, modes and arguments
---@param result function
---@param s table
---@param timer ReferenceTimer
---@return fun(i: integer, j: integer, k: integer): any, any sides
---@return string where the reference is
local function both_sides(problem, output, before, result, s, timer)
  local spec = problem.spec
  local element, direct = output:element(spec.precision), references.of(spec, output, "reference")
  if type(direct) == "table" then
    local expected = stored(output, element, output:bytes_from(direct, spec.precision, s), s)
    return function(...) return result(...), expected(...) end, direct.where
  end
  local a = sandbox.strict(collections.merge(before, { result = not direct and result or nil }),
    "size, mode or argument")
  local given = direct or references.of(spec, output, "residual") --[[@as function]]
  return function(i, j, k)
    if not direct then return given(a, i, j, k) end
    local wanted = timer:timed(given, a, i, j, k)
    return result(i, j, k), wanted and element:decode(element:encode(wanted), 1)
  end, errors.definition(given)
end

---@class CheckEffort
---@field quick boolean? whether fewer elements will do
---@field doubted integer[]? an argument, from 0, and the number of an element in which a variant differs

---Fails, at the reference's line, if the fallback is wrong.
---@param problem Problem
---@param conditions TrialOptions
---@param made Data
---@param expected ExpectedOutput
---@param effort CheckEffort
function check_fallback.check(problem, conditions, made, expected, effort)
  local spec, s = problem.spec, test_data.problem(problem.spec, problem.sizes, problem.modes, conditions.data)
  local before = collections.merge(problem.sizes, problem.modes)
  for index, each in ipairs(spec.arguments) do
    local element = each:element(spec.precision)
    before[each.name] = each.kind == "scalar" and element:decode(made.scalars[each.name], 1)
      or made.contents[each.name] and stored(each, element, made.contents[each.name], s)
      or initial(each, index - 1, element, made.palettes[each.name], s)
    before[each.name] = block_matrix.decoded(each, s, before[each.name])
  end
  local terms = problem:evaluate("terms") or 1
  local function renewed(...) -- the watchdog, for each element and after each wait for the worker
    watchdog.step(terms * references.SECONDS_FOR_TERM)
    return ...
  end
  for index, output in ipairs(spec.arguments) do
    if output.access ~= "in" then
      local element, direct = output:element(spec.precision), references.of(spec, output, "reference")
      local result = final(output, index - 1, element, function(...) return renewed(expected.read(...)) end, s)
      local timer = slow_reference.new(spec, effort.quick)
      local sides, where = both_sides(problem, output, before, result, s, timer)
      local doubted = effort.doubted and effort.doubted[1] == index - 1 and effort.doubted[2] or nil
      local exact, sampled = direct and made.exact, type(direct) ~= "table"
      local limits = {
        tolerance = (made.tolerance.by_output or {})[output.name] or made.tolerance.largest,
        floor = made.tolerance.floor, is_from_file = type(direct) == "table",
      }
      -- A file is compared whole by the worker, unless that is an older one. Its worst element then decides.
      local agreement = type(direct) == "table"
        and expected.compare(index - 1, output:bytes_from(direct --[[@as DataFile]], spec.precision, s))
      if agreement then
        doubted, exact, sampled = agreement[1], exact and agreement[3] == 1, true
        limits.floor = math.max(limits.floor, tonumber(agreement[2]) or 0)
      end
      local count, indices, first = places(output, s, sampled and terms or nil,
        effort.quick and QUICK_TERM_BUDGET or TERM_BUDGET, doubted)
      local wrong = errors.with_location(where, tostring(problem), compare, output, element,
        timer:places(count, first), indices, function(...) return sides(renewed(...)) end, limits, exact)
      if wrong then
        errors.fail("%s: the fallback disagrees with this reference: %s\n  in %s", where, wrong, problem)
      end
    end
  end
end

return check_fallback
