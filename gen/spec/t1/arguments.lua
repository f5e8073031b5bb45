-- A T1 file's Arguments and ReferenceArguments, as a spec's arguments, references and tolerance.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local elements = require "gen.number.element"
local errors = require "gen.base.errors"
local python = require "gen.spec.t1.python"
local schemas = require "gen.base.schema"

local arguments = {}

local vocabulary = argument.vocabulary
local MAX_ENTRIES = 64

local OPENCL_TYPES = {}
for bits, name in pairs { [8] = "char", [16] = "short", [32] = "int", [64] = "long" } do
  OPENCL_TYPES["int" .. bits], OPENCL_TYPES["uint" .. bits] = name, "u" .. name
end
for _, name in ipairs { "half", "float", "double" } do
  for _, width in ipairs { "", "2", "4", "8", "16" } do OPENCL_TYPES[name .. width] = name .. width end
end

---@param value any
---@return integer
function arguments.count(value)
  local count = math.tointeger(python.number(value))
  if not count or count < 1 then errors.at_caller("expected a positive whole number, not %s", value) end
  return count --[[@as integer]]
end

---For each FillType, a function that returns the second argument of a spec's `filled`.
---@type table<string, fun(entry: Section, element: Element, read: Source[]): any>
local fills = {}

function fills.Constant(entry)
  return entry:get("FillValue", "number")
end

function fills.Generator(entry)
  local generate = entry:formula("DataSource", { i = true }, python.number)
  return errors.place(function(_, i) return generate { i = i } end, entry:where("DataSource"))
end

function fills.BinaryRaw(entry, _, read)
  return argument.from_file(entry:get("DataSource", "string"), entry.source, entry:where("DataSource"), read)
end

---Random values from 0 to FillValue.
function fills.Random(entry, element)
  local most = math.abs(entry:get("FillValue", "number?") or 2)
  local function scaled(x)
    return element.word.kind == "float" and math.abs(x) * most / 2 or math.abs(x) % (math.floor(most) + 1)
  end
  local host = element.host
  return { { value = function(x) return host.join(table.unpack(collections.map({ host.split(x) }, scaled))) end } }
end

---@class Reading what is known while the arguments are read
---@field lists table<string, any> each parameter's values, and ProblemSize
---@field targets table<string, Section> the ReferenceArguments, by TargetName
---@field read Source[]

---@param entry Section
---@param name string
---@param element Element
---@param reading Reading
---@return Argument
local function buffer(entry, name, element, reading)
  local made = vocabulary.array(name, entry:formula("Size", reading.lists, arguments.count)(reading.lists))
  local is_result = reading.targets[entry.fields.Name] or python.truth(entry.fields.Output or false)
  local access = entry:choice("AccessType", { ReadOnly = "in", WriteOnly = "out", ReadWrite = "inout" },
    is_result and "ReadWrite" or "ReadOnly")
  if access == "out" and not entry.fields.FillType then return vocabulary.output(made) end
  made = vocabulary.filled(made, entry:choice("FillType", fills, "Random")(entry, element, reading.read))
  return access == "in" and made or vocabulary.inout(made)
end

---@param entry Section
---@param index integer
---@param reading Reading
---@return Argument|fun(names: table): Argument passed a function for local memory, whose size depends on parameters
local function read_argument(entry, index, reading)
  local name, opencl = entry:get("Name", "string?"), entry:choice("Type", OPENCL_TYPES)
  name = schemas.is_identifier(name) and name or "argument" .. index
  local memory = entry:choice("MemoryType", { Scalar = "scalar", Vector = "buffer", Local = "local" })
  if memory == "local" then
    local size = entry:formula("Size", reading.lists, arguments.count)
    return function(names) return vocabulary.typed(vocabulary.array(name, size(names)), opencl) end
  end
  local made = memory == "scalar" and vocabulary.filled(vocabulary.scalar(name), entry:get("FillValue", "number"))
    or buffer(entry, name, assert(elements.named(opencl)), reading)
  made = vocabulary.typed(made, opencl)
  made.where = entry:where()
  return made
end

---@param output Argument
---@param expected function|DataFile
---@return number
local function largest_magnitude(output, expected)
  local element, most = assert(elements.named(output.type)), 0
  local is_file = type(expected) == "table"
  for i = 0, (is_file and #expected.bytes // element.bytes or output.rows) - 1 do
    local value = is_file and element:decode(expected.bytes, i * element.bytes + 1) or expected(nil, i)
    most = math.max(most, element:magnitude(value))
  end
  return most
end

---@param entry Section
---@param output Argument
---@param read Source[]
---@return function|DataFile expected
---@return (fun(): number)? tolerance relative to the largest element
local function read_reference(entry, output, read)
  local given = entry:choice("FillType", { Constant = fills.Constant, Generator = fills.Generator,
    BinaryRaw = fills.BinaryRaw })(entry, nil, read)
  local expected = type(given) == "number" and errors.place(function() return given end, entry:where()) or given
  local threshold, scale = entry:get("ValidationThreshold", "number?"), nil
  local relative = entry:choice("ValidationMethod", {
    AbsoluteDifference = false, SideBySideComparison = false, SideBySideRelativeComparison = true,
  }, "SideBySideComparison")
  return expected, threshold and function()
    scale = scale or relative and 1 or largest_magnitude(output, expected)
    return scale > 0 and threshold / scale or 0
  end
end

---@param kernel Section the KernelSpecification
---@param lists table<string, any> each parameter's values, and ProblemSize
---@param read Source[] the data files that are read are appended to this
---@return table fields a spec's `arguments`, `reference` and `tolerance`
---@return (Argument|fun(names: table): Argument)[] passed the kernel's arguments in order, as from `read_argument`
function arguments.read(kernel, lists, read)
  local reading, outputs = { lists = lists, targets = {}, read = read }, {}
  for _, entry in ipairs(kernel:children("ReferenceArguments", MAX_ENTRIES)) do
    reading.targets[entry:get("TargetName", "string")] = entry
  end
  local passed = collections.map(kernel:children("Arguments", MAX_ENTRIES), function(entry, index)
    local made = read_argument(entry, index, reading)
    if argument.is(made) and made.access ~= "in" then outputs[entry.fields.Name or index] = made end
    return made
  end)
  if not next(outputs) then kernel:fail("Arguments", "none of the Arguments is a WriteOnly or ReadWrite Vector") end
  local fields, tolerances = { arguments = collections.filter(passed, argument.is), reference = {} }, {}
  for name, entry in collections.sorted(reading.targets) do
    if not outputs[name] then entry:fail("TargetName", "'%s' is no argument that the kernel writes", name) end
    fields.reference[outputs[name].name], tolerances[#tolerances + 1] = read_reference(entry, outputs[name], read)
  end
  fields.tolerance = tolerances[1] and function()
    return math.min(table.unpack(collections.map(tolerances, function(tolerance) return tolerance() end)))
  end
  return fields, passed
end

return arguments
