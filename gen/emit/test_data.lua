-- Test data. A buffer is filled from palettes of 256 encoded elements, so the library can make and compare
-- data in a precision that it knows nothing of, and a reference can tell any element without being sent it.
local block_data = require "gen.emit.block_data"
local block_matrix = require "gen.plan.block_matrix"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local new_random = require "gen.base.random"
local references = require "gen.spec.reference"
local sandbox = require "gen.base.sandbox"
local sexpr = require "gen.base.sexpr"
local test_values = require "gen.emit.test_values"
local watchdog = require "native.watchdog"

local test_data = {}

local words = expression.vocabulary
local PALETTE_SIZE, MAX_CONTENTS = test_values.PALETTE_SIZE, 256 << 20
local TRIED_TERMS = 10000
local LARGE_SUM = 24 -- five standard deviations of one term of small integers, times a scalar of 2
local ORDINARY = { { value = function(x) return x end } }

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
local function scale_for_sums(spec, s, kind)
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
local function value_source(spec, buffer, random, word)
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
      local source = value_source(spec, each, new_random(1), word)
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
local function palettes(spec, buffer, s, kind, random)
  if buffer.access == "out" or buffer.unread and expression.of(buffer.unread(s)) ~= 0 then return { { bytes = "" } } end
  if buffer.blocks then return block_data(buffer.blocks(s), kind, random) end
  local element, source = buffer:element(spec.precision), value_source(spec, buffer, random)
  local scale = source and element.word.kind == "float" and not source.bounded and scale_for_sums(spec, s, kind) or 1
  local function values(word)
    local own = word == element.word and source or value_source(spec, buffer, random, word)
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
local function palette_node(palette, symbolic, options)
  local i, j = expression.symbol "fill.i", expression.symbol "fill.j"
  local where = expression.of(not palette.where or palette.where(symbolic, i, j))
  if not palette.place then return { "region", where, palette.bytes } end
  local row, column = palette.place(symbolic)
  local bytes = palette.bytes:rep(options.for_table and 1 or PALETTE_SIZE)
  return { "planted", words.all(words.equal(i, row), words.equal(j, column), where), bytes, row, column }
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

---@class Rounding the error allowed in a sum of t terms is constant + per_root * sqrt(t) + per_term * t
---@field constant number
---@field per_root number
---@field per_term number
---@field term_size number how large a term may be, however small the sum

---@param spec Spec
---@param kind DataKind
---@return Rounding
local function rounding_of(spec, kind)
  local precision, stored, dropped, term_size = spec.precision, 0, 0, 1
  for _, each in ipairs(spec.arguments) do
    local word = each:element(precision).word
    if each.access ~= "in" then stored = math.max(stored, word.epsilon) end
    if word.product_bits then dropped = 2.0 ^ -word.product_bits end
    if kind.largest and word.kind ~= "float" and each.kind ~= "scalar" and each.access ~= "out" then
      term_size = math.max(term_size, kind.largest(word))
    end
  end
  local summed = spec.uses_precision and precision.accumulator.word.epsilon or stored
  local per_root = precision.tolerance or (4 * summed)
  -- Harsh data is there to show gross faults, and so can be lenient about rounding.
  local slack = (kind.same_sign or kind.largest) and 4 or 1
  return {
    constant = precision.tolerance and 0 or slack * 4 * (stored + dropped), per_root = slack * per_root,
    per_term = kind.same_sign and per_root / 4 or 0, term_size = spec.terms and term_size or 0,
  }
end

---@param spec Spec
---@return table<string, number>? tolerances if the spec gives each output its own
local function by_output(spec)
  local given = spec.tolerance
  return type(given) == "table" and given or nil
end

---@param spec Spec
---@param s table
---@param rounding Rounding
---@return number tolerance the largest of any output
---@return number floor
local function tolerance(spec, s, rounding)
  local terms = spec.terms and spec.terms(s) or 1
  local given = type(spec.tolerance) == "function" and spec.tolerance(s) or tonumber(spec.tolerance)
  for _, own in pairs(by_output(spec) or {}) do given = math.max(given or 0, own) end
  return given or rounding.constant + rounding.per_root * math.sqrt(terms) + rounding.per_term * terms,
    rounding.term_size * math.sqrt(terms)
end

---@param x number
---@return integer
local function whole(x)
  return math.floor(math.min(x, 2.0 ^ 62))
end

---The library reads only integers, so a small number goes as its reciprocal, and 0 as 0.
---@param x number
---@return integer
local function reciprocal(x)
  return x > 0 and whole(math.max(1 / x, 1)) or 0
end

---What lets the library work out the tolerance at other sizes, if `terms` can be an expression of them.
---@param spec Spec
---@param symbolic table
---@param rounding Rounding
---@return any[]?
local function rounding_node(spec, symbolic, rounding)
  local known, terms = pcall(function() return expression.of(spec.terms(symbolic)) end)
  return known and not spec.tolerance and {
    "rounding", terms, reciprocal(rounding.constant), reciprocal(rounding.per_root), reciprocal(rounding.per_term),
    whole(rounding.term_size),
  } or nil
end

---What the library must know of particular outputs, with an item for each argument.
---@param spec Spec
---@return any[][]
local function output_nodes(spec)
  local tolerances, reciprocals, from_file = by_output(spec), { "tolerances" }, { "from_file" }
  for index, each in ipairs(spec.arguments) do
    reciprocals[index + 1] = reciprocal(tolerances and tolerances[each.name] or 0)
    from_file[index + 1] = references.is_from_file(spec, each) and 1 or 0
  end
  return collections.append({ tolerances and reciprocals }, { collections.index_of(from_file, 1) and from_file })
end

---@class Data
---@field scalars table<string, string> encoded
---@field contents table<string, string> encoded, for buffers without palettes
---@field palettes table<string, Palette[]>
---@field exact boolean whether whole results must match exactly
---@field tolerance number the largest error allowed, relative to the largest expected element
---@field tolerances table<string, number>? the same for each output, where they differ
---@field floor number the least that this largest element is taken to be, in case its terms cancel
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
    made.palettes[each.name] = palettes(spec, each, s, kind, random)
    return sexpr.list("fill", collections.map(made.palettes[each.name], function(palette)
      return palette_node(palette, symbolic, options)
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
  local made, rounding = make_arguments(spec, s, symbolic, kind, options), rounding_of(spec, kind)
  local has_blocks = #collections.filter(spec.arguments, function(each) return each.blocks end) > 0
  made.exact = not (kind.inexact or spec.tolerance or has_blocks)
  made.tolerance, made.floor = errors.with_location(spec.terms or spec.source.path, nil, tolerance, spec, s, rounding)
  made.floor = made.floor * scale_for_sums(spec, s, kind) ^ 2
  -- Palettes serve any sizes; contents only those that they were made for.
  local fits = 1 ---@type Expression
  for name, size in collections.sorted(next(made.contents) and sizes or {}) do
    fits = words.all(fits, words.equal(symbolic[name], size))
  end
  made.node = {
    "data", { "tolerance", reciprocal(made.tolerance) }, { "floor", whole(made.floor) }, { "exact", made.exact },
    { "unverified", options.unverified or false }, { "fits", fits }, sexpr.list("arguments", made.arguments),
  }
  made.tolerances = by_output(spec)
  collections.append(made.node, output_nodes(spec))
  made.node[#made.node + 1] = options.unguarded and { "unguarded", 1 } or nil
  made.node[#made.node + 1] = options.for_table and rounding_node(spec, symbolic, rounding) or nil
  return made
end

---The error that a spec or its precision allows at the default problem, for HONE_CHECK; false if neither says.
---@param spec Spec
---@param modes Values
---@return any[]|false
function test_data.declared_tolerance(spec, modes)
  if not (spec.tolerance or spec.precision.tolerance or spec.precision.input.word.product_bits) then return false end
  local allowed = errors.with_location(spec.terms or spec.source.path, nil, tolerance, spec,
    test_data.problem(spec, spec.sizes, modes), rounding_of(spec, test_values.KINDS.reals))
  return { "tolerance", reciprocal(allowed) }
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
