-- Precisions: one file each, in templates/precisions or the user's own.
local collections = require "gen.base.collections"
local element = require "gen.number.element"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local formats = require "gen.number.format"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"

local precision = {}

---@class Precision
---@field name string
---@field description string
---@field prefix string of its typed C entry points
---@field code integer? CLBlast's number for it
---@field like Precision? whose rows it borrows, and whose arithmetic unless it has its own
---@field input Element
---@field accumulator Element
---@field output Element
---@field scalar Element
---@field parts string[]?
---@field summed boolean?
---@field host HostArithmetic?
---@field arithmetic table<string, string> OpenCL function bodies, as templates
---@field arithmetic_source Source
---@field can table<string, boolean>
---@field extensions string[]
---@field integers integer[] test data whose sums of products are exact
---@field tolerance number? relative error allowed, if not what its words suggest
---@field hardware table how files written for Hone 0.1 describe their tensor cores
---@field emulated boolean? whether its specs get plain OpenCL in place of matrix instructions
---@field shipped_in string[]? the specs that the library has in it, if not all
---@field source Source
---@field sources Source[] every file it was made from

local schema = {
  description = "string?", prefix = "string", code = "number?", like = "string?",
  input = "table", accumulator = "table?", output = "table?", scalar = "table?",
  parts = "table?", summed = "boolean?", host = "table?", arithmetic = "table?",
  extensions = "table?", integers = "table?", tolerance = "number?", hardware = "table?", shipped_in = "table?",
}

local ROLES = { input = "input_t", accumulator = "number", output = "output_t", scalar = "scalar_t" }
local REQUIRED_OPERATIONS = { "add", "neg", "mul" }

---@type table<string, Precision>
local loaded = {}

---@type table<string, boolean> by absolute path
local being_loaded = {}

---@param source Source
---@param fields table
local function check(source, fields)
  schemas.check_fields(source, fields, schema, "a precision")
  if not fields.prefix:match("^%a%w*$") then schemas.fail(source, "prefix", "a prefix is letters and digits") end
  for role in collections.sorted(ROLES) do
    if fields[role] and not formats.is(fields[role]) then
      schemas.fail(source, role, "'%s' must be an OpenCL type, such as float, or come from floating{}", role)
    end
  end
  for _, word in ipairs { fields.output or fields.input, fields.scalar } do
    if word.from_bits and word.bytes > 1 then -- the library reads these from a table of their values
      schemas.fail(source, "from_bits", "a format of several bytes with a codec of its own can only be the input")
    end
  end
  if (fields.accumulator or fields.input).widen then
    schemas.fail(source, "input", "OpenCL cannot compute in this type: give an 'accumulator'")
  end
  if fields.parts and not (fields.host and fields.arithmetic and collections.index_of({ 2, 4 }, #fields.parts)) then
    schemas.fail(source, "parts", "a precision may have 2 or 4 parts, and then needs 'host' and 'arithmetic'")
  end
  if fields.host and not (type(fields.host.join) == "function" and type(fields.host.split) == "function") then
    schemas.fail(source, "host", "'host' needs the functions 'join' and 'split'")
  end
  if fields.integers and not math.type(fields.integers[1]) then
    schemas.fail(source, "integers", "'integers' must be a list of numbers")
  end
  if not fields.arithmetic and not fields.like then
    schemas.fail(source, nil, "a precision needs 'arithmetic', or another that it is 'like'")
  end
  for _, name in ipairs(fields.arithmetic and REQUIRED_OPERATIONS or {}) do
    if type(fields.arithmetic[name]) ~= "string" then schemas.fail(source, "arithmetic", "'%s' is missing", name) end
  end
end

---@param source Source
---@param fields table
---@return Precision
local function build(source, fields)
  local like = fields.like and errors.with_location(schemas.locate(source, "like"), nil, function()
    local beside = files.is_path(fields.like) and files.find(fields.like, source, "templates/precisions")
    local found = beside and precision.of_source(beside) or precision.find(fields.like)
    return found or errors.at_caller("there is no precision '%s' to be like", fields.like)
  end)
  local numbers = fields.arithmetic and collections.merge(fields, { arithmetic_source = source }) or like
  local made = collections.merge({ description = "", extensions = {}, integers = { -2, -1, 1, 2 }, hardware = {} },
    fields, {
    name = files.stem(source.path), like = like, source = source,
    sources = collections.append({ source }, like and like.sources or {}),
    parts = numbers.parts, summed = numbers.summed, host = numbers.host,
    arithmetic = numbers.arithmetic, arithmetic_source = numbers.arithmetic_source,
    can = { divide = numbers.arithmetic.div ~= nil, conjugate = numbers.arithmetic.conj ~= nil },
  })
  made.accumulator, made.output = fields.accumulator or fields.input, fields.output or fields.input
  -- Its numbers are real or complex, with parts of a type that OpenCL can compare.
  local is_complex = made.can.conjugate and made.parts and #made.parts == 2 and made.output == made.accumulator
  local is_signed = made.accumulator.kind ~= "unsigned" and made.accumulator.bytes >= 4
  made.can.compare = is_signed and not made.parts and not made.host
  made.can.abs = made.can.compare or is_signed and not made.summed and is_complex or false
  made.can.float = made.can.compare and made.accumulator == formats.types.float
  made.scalar = fields.scalar or made.accumulator
  for role, opencl in pairs(ROLES) do
    if made[role] == formats.types.double and not collections.index_of(made.extensions, "cl_khr_fp64") then
      table.insert(made.extensions, "cl_khr_fp64")
    end
    made[role] = element.new(opencl, made[role], made)
  end
  return made
end

---@param source Source
---@return Precision
function precision.of_source(source)
  local identity = not source.shipped and files.absolute(source.path) or source.path
  if being_loaded[identity] then schemas.fail(source, "like", "precisions are like each other in a circle") end
  if not loaded[source.path] then
    if not files.stem(source.path):match("^%a[%w_-]*$") then
      errors.fail("%s: a precision's name is letters, digits, '-' and '_'", source.path)
    end
    being_loaded[identity] = true
    local _ <close> = setmetatable({}, { __close = function() being_loaded[identity] = nil end })
    local fields = sandbox.run(source,
      sandbox.environment(collections.merge(formats.types, { floating = formats.floating })))
    check(source, fields)
    loaded[source.path] = build(source, fields)
  end
  return loaded[source.path]
end

---Whether the library, and `all` on a command line, include a shipped spec in this precision.
---@param given Precision
---@param spec_name string
---@return boolean
function precision.ships(given, spec_name)
  return not given.shipped_in or collections.index_of(given.shipped_in, spec_name) ~= nil
end

---@return string[]
function precision.names()
  return files.shipped_names("^templates/precisions/([^/]+)%.lua$")
end

---@param name string
---@return Precision
local function shipped(name)
  return precision.of_source(files.shipped("templates/precisions/" .. name .. ".lua") --[[@as Source]])
end

---@return Precision[]
function precision.all()
  return collections.map(precision.names(), shipped)
end

---A shipped precision by name or code.
---@param name string
---@return Precision?
function precision.find(name)
  local function plain(text) return (text:lower():gsub("[_ ]", "-")) end
  for _, candidate in ipairs(precision.names()) do
    if plain(candidate) == plain(name) then return shipped(candidate) end
  end
  return tonumber(name) and collections.filter(precision.all(),
    function(found) return found.code == tonumber(name) end)[1]
end

---A number format by its name: one of OpenCL's types, or the input of a shipped precision, whose name will do too.
---@param name string
---@return NumberFormat?
function precision.format(name)
  local inputs = formats.types[name] and {} or collections.map(precision.all(), function(each)
    return (each.input.word.name == name or each.name == name and not each.parts) and each.input.word
  end)
  return formats.types[name] or inputs[1]
end

---A precision by name, code or path.
---@param name string
---@return Precision
function precision.load(name)
  if files.is_path(name) then return precision.of_source(errors.check(files.on_disk(name))) end
  local found = precision.find(name)
  if not found then
    errors.usage("unknown precision '%s'; there are %s", name, table.concat(precision.names(), ", "))
  end
  return found
end

return precision
