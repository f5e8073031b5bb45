-- Test data: a value for each scalar, the palettes or contents of each buffer, and how exact the results must be.
local block_matrix = require "gen.plan.block_matrix"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local new_random = require "gen.base.random"
local palettes = require "gen.emit.palettes"
local references = require "gen.spec.reference"
local sandbox = require "gen.base.sandbox"
local sexpr = require "gen.base.sexpr"
local test_values = require "gen.emit.test_values"
local tolerances = require "gen.emit.tolerances"
local watchdog = require "native.watchdog"

local test_data = {}

local words = expression.vocabulary
local PALETTE_SIZE, MAX_CONTENTS = test_values.PALETTE_SIZE, 256 << 20
local TRIED_TERMS = 10000

---@class DataOptions
---@field data string? a kind in `test_values.KINDS`, or a scalar's value as in "beta=0"; by default small integers
---@field unverified boolean? any output will do, so long as nothing else is written
---@field unguarded boolean? whether buffers go without guard zones, so that Oclgrind sees their true ends
---@field for_table boolean? whether it serves `hone_search`, at any sizes

---The problem as a spec's functions see it on the host.
---@param spec Spec
---@param sizes table<string, integer>
---@param modes Values
---@param data string? as in DataOptions
---@return table
function test_data.problem(spec, sizes, modes, data)
  local problem = collections.merge(sizes, modes)
  for _, each in ipairs(spec.arguments) do
    local value = each.constant or data == each.name .. "=0" and 0 or data == each.name .. "=1" and 1
    if each.kind == "scalar" then problem[each.name] = (value == 0 or value == 1) and math.tointeger(value) or 2 end
  end
  return sandbox.strict(problem, "size, mode or scalar")
end

---@type table<Spec, string[]>
local kinds_of = setmetatable({}, { __mode = "k" })

---The kinds of data that make a difference to some argument of a spec.
---@param spec Spec
---@return string[]
function test_data.kinds(spec)
  if kinds_of[spec] then return kinds_of[spec] end
  local found = { [test_values.SMALL_INTEGERS] = true }
  for _, each in ipairs(spec.arguments) do
    local words_in = {}
    for _, leaf in ipairs(each:element(spec.precision):leaves()) do words_in[leaf.word] = true end
    for word in pairs(words_in) do
      local source = palettes.value_source(spec, each, new_random(1), word)
      for name, kind in pairs(test_values.KINDS) do found[name] = found[name] or source and kind.values(source) end
    end
    if each.kind == "scalar" and not each.constant then
      found.reals, found[each.name .. "=0"], found[each.name .. "=1"] = true, true, true
      found["large scalars"] = found["large scalars"] or each:element(spec.precision).word.kind ~= "float" or nil
    end
  end
  kinds_of[spec] = collections.keys(found)
  return kinds_of[spec]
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

---Scalars are neither 0 nor 1 unless the data says so, and differ from each other.
---@param scalar Argument
---@param element Element
---@param position integer among the scalars
---@param kind DataKind
---@param s table
---@return string
local function scalar_bytes(scalar, element, position, kind, s)
  if scalar.constant then return element:encode(scalar.constant) end
  if s[scalar.name] < 2 then
    return element:encode(element:compose(function(part) return part == 1 and s[scalar.name] or 0 end))
  end
  local large = kind.scalar and kind.scalar(element.word, position)
  if large then return element:encode(element:compose(function() return large end)) end
  local scale = kind.inexact and element.word.kind == "float" and 0.9 or 1
  local first = position == 2 and element.word.kind ~= "unsigned" and -1 or position + 1
  return element:encode(element:compose(function(part) return scale * (part == 1 and first or 1) end))
end

---@class Data
---@field scalars table<string, string> encoded
---@field contents table<string, string> encoded, for buffers without palettes
---@field palettes table<string, Palette[]>
---@field exact boolean whether whole results must match exactly
---@field tolerance Tolerance
---@field arguments any[] a node for each
---@field node any[] for the library

---@param spec Spec
---@param s table
---@param symbolic table
---@param kind DataKind
---@param options DataOptions
---@return Data
local function make_arguments(spec, s, symbolic, kind, options)
  local made, random, scalars = { scalars = {}, palettes = {}, contents = {} }, new_random(1), 0
  local function make(each)
    if each.kind == "scalar" then
      scalars = scalars + 1
      made.scalars[each.name] = scalar_bytes(each, each:element(spec.precision), scalars, kind, s)
      return made.scalars[each.name]
    elseif each.contents and each.access ~= "out" then
      -- A table holds them once, in its first data.
      made.contents[each.name] = options.for_table and options.data and "" or contents(spec, each, s)
      return { "contents", made.contents[each.name] }
    end
    made.palettes[each.name] = palettes.of(spec, each, s, kind, random)
    return sexpr.list("fill", collections.map(made.palettes[each.name], function(palette)
      return palettes.node(palette, symbolic, options)
    end))
  end
  made.arguments = collections.map(spec.arguments, function(each)
    return errors.with_location(each.where, nil, make, each)
  end)
  return made
end

---@param spec Spec
---@param sizes table<string, integer>
---@param modes Values
---@param symbolic table the same problem, in symbols
---@param options DataOptions
---@return Data
function test_data.make(spec, sizes, modes, symbolic, options)
  local s = test_data.problem(spec, sizes, modes, options.data)
  local kind = test_values.KINDS[options.data] or test_values.KINDS[test_values.SMALL_INTEGERS]
  local made = make_arguments(spec, s, symbolic, kind, options)
  local has_blocks = #collections.filter(spec.arguments, function(each) return each.blocks end) > 0
  made.exact = not (kind.inexact or spec.tolerance or has_blocks)
  made.tolerance = tolerances.of(spec, s, kind)
  -- Palettes serve any sizes; contents only those that they were made for.
  local fits = 1 ---@type Expression
  for name, size in collections.sorted(next(made.contents) and sizes or {}) do
    fits = words.all(fits, words.equal(symbolic[name], size))
  end
  made.node = collections.append({ "data", tolerances.nodes(made.tolerance) }, {
    { "exact", made.exact }, { "unverified", options.unverified or false }, { "fits", fits },
    sexpr.list("arguments", made.arguments),
  })
  collections.append(made.node, tolerances.output_nodes(spec))
  made.node[#made.node + 1] = options.unguarded and { "unguarded", 1 } or nil
  made.node[#made.node + 1] = options.for_table and tolerances.rounding_node(spec, symbolic, kind) or nil
  return made
end

---The error that a spec or its precision allows at the default problem, for HONE_CHECK; false if neither says.
---@param spec Spec
---@param modes Values
---@return any[]|false
function test_data.declared_tolerance(spec, modes)
  if not (spec.tolerance or spec.precision.tolerance or spec.precision.input.word.product_bits) then return false end
  return (tolerances.nodes(tolerances.of(spec, test_data.problem(spec, spec.sizes, modes), test_values.KINDS.reals)))
end

---What a reference gets as `a`, but with elements that are merely typical of the data.
---@param spec Spec
---@param modes Values
---@param made Data
---@param s table
---@return table
local function sample_arguments(spec, modes, made, s)
  local a = collections.merge(spec.sizes, modes)
  for _, each in ipairs(spec.arguments) do
    local element, own = each:element(spec.precision), made.palettes[each.name]
    local bytes = made.scalars[each.name] or own and own[#own].bytes or contents(spec, each, s)
    if bytes == "" then bytes = ("\0"):rep(element.bytes) end
    local function at(number) return element:decode(bytes, number * element.bytes % #bytes + 1) end
    a[each.name] = each.kind == "scalar" and at(0) or block_matrix.decoded(each, s, references.indexed(each, s, at))
  end
  return a
end

---Fails if a Lua reference cannot take the data, as when it uses an integer as an index. The kernel would then
---stray too, and `hone_search` runs it in the user's process.
---@param spec Spec
---@param modes Values
---@param made Data
local function try_reference(spec, modes, made)
  local s = test_data.problem(spec, spec.sizes, modes)
  local a, terms = sample_arguments(spec, modes, made, s), spec.terms and spec.terms(s) or 1
  for _, output in ipairs(spec.arguments) do
    local reference = output.access ~= "in" and references.of(spec, output, "reference")
    if type(reference) == "function" then
      local rows, columns = output:shape(s)
      local length = output.kind == "matrix" and rows or rows * columns
      ---@cast length integer
      for i = 0, math.min(length, PALETTE_SIZE, math.ceil(TRIED_TERMS / terms)) - 1 do
        watchdog.step(terms * references.SECONDS_FOR_TERM)
        reference(a, i, 0, 0)
      end
    end
  end
end

---The data that `hone_search` needs: small integers, and within that node each other kind under its name. A kind
---that the spec's own functions cannot take is left out.
---@param spec Spec
---@param modes Values
---@param symbolic table
---@return any[]
function test_data.for_table(spec, modes, symbolic)
  local first = test_data.make(spec, spec.sizes, modes, symbolic, { for_table = true })
  local others = collections.map(test_data.kinds(spec), function(name)
    if name == test_values.SMALL_INTEGERS then return nil end
    local made = errors.attempt(test_data.make, spec, spec.sizes, modes, symbolic, { for_table = true, data = name })
    local kind = test_values.KINDS[name] or {}
    if made and (kind.largest or kind.scalar) then
      local _, refusal = errors.attempt(errors.with_location, spec.source.path, nil, try_reference, spec, modes, made)
      if refusal then return nil end
    end
    return made and { "kind", name, made.node }
  end)
  return collections.append(first.node, { sexpr.list("kinds", others) })
end

return test_data
