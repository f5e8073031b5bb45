-- Specs: one Lua file for each kernel family. The file is run once for each precision, and may look at it.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local files = require "gen.base.files"
local form = require "gen.spec.form"
local plain_source = require "gen.spec.plain_source"
local plan = require "gen.plan.plan"
local precisions = require "gen.number.precision"
local references = require "gen.spec.reference"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local t1 = require "gen.spec.t1"
local template = require "gen.base.template"

local spec = {}

---@class Spec
---@field name string
---@field description string
---@field precision Precision
---@field sizes table<string, integer> the default problem
---@field size_names string[]
---@field modes Parameter[]
---@field declared_modes table<string, table>
---@field signature (string|Argument)[] sizes and modes by name, and the arguments, in order
---@field listed (string|Argument)[] those of them that `arguments` lists
---@field arguments Argument[]
---@field forms Form[] the first gives the fallback
---@field index "int"|"long"
---@field routines table<string, table>
---@field parts table<string, table>?
---@field callees table<string, Spec>
---@field reference function|table|nil
---@field reference_form Form? if that is a kernel
---@field uses_precision boolean otherwise it exists just once, and is filed under single
---@field residual function|table<string, function>|nil
---@field legal? fun(s: table): Expression
---@field empty? fun(s: table): Expression
---@field degenerate? fun(s: table): Expression
---@field terms? fun(s: table): integer
---@field flops? fun(s: table): number
---@field elements? fun(s: table): number
---@field tolerance number|function|nil
---@field source Source
---@field templates table<string, Source>
---@field sources Source[] everything that it read
---@field hash string of all those, and of the generator
local Spec = {}
Spec.__index = Spec

local MAX_SIZES, MAX_ARGUMENTS, MAX_INCLUDES = 8, 20, 256

local schema = {
  description = "string?", sizes = "table", modes = "table?", arguments = "table", index = "string?",
  requires = "table?", routines = "table?", calls = "table?", forms = "table?", parts = "table?",
  reference = "function|table?", residual = "function|table?", tolerance = "number|function?",
  terms = "function?", legal = "function?",
  empty = "function?", degenerate = "function?", flops = "function?", elements = "function?",
}

---@param first integer
---@param last integer
---@param default integer?
---@return integer[]
local function powers(first, last, default)
  if math.type(first) ~= "integer" or math.type(last) ~= "integer" or first < 1 then
    errors.at_caller("powers needs two positive whole numbers")
  end
  local values = { default = default }
  while first > 0 and first <= last do values[#values + 1], first = first, first * 2 end
  return values
end

---What specs and templates know of the precision.
---@param precision Precision
---@return table
function spec.precision_facts(precision)
  local facts = {
    name = precision.name, can = precision.can, hardware = precision.hardware, parts = precision.input.parts,
  }
  for _, role in ipairs { "input", "accumulator", "output", "scalar" } do
    facts[role] = { bytes = precision[role].bytes, word = precision[role].word.opencl }
  end
  return sandbox.strict(facts, "field of the precision")
end

---Runs a spec's file and those that it includes.
---@param source Source
---@param precision Precision
---@return table fields
---@return Source[] read
---@return table<table, Source> homes the file that returned each included table
local function run(source, precision)
  local read, homes, environment = { source }, {}, {}
  local function include(name)
    local file = files.find(name, source, "kernels")
    if not file then errors.at_caller("cannot find '%s' to include", name) end
    read[#read + 1] = file
    if #read > MAX_INCLUDES then
      errors.at_caller("more than %d includes: does a file include itself?", MAX_INCLUDES)
    end
    local result = sandbox.run(file, environment)
    if type(result) == "table" then homes[result] = file end
    return result
  end
  local vocabulary = collections.merge(argument.vocabulary, expression.vocabulary, plan.vocabulary(precision))
  environment = sandbox.environment(collections.merge(vocabulary, {
    precision = spec.precision_facts(precision), include = include, powers = powers, kernel = references.kernel,
    from_file = function(name) return argument.from_file(name, source, errors.caller() or source.path, read) end,
    conj = precision.host and precision.host.conj or function(x) return x end,
  }))
  return sandbox.run(source, environment, "precision " .. precision.name), read, homes
end
spec.run = run

---The sizes as the file writes them. Lua keeps no order in a table, so this looks at the text: at the outermost
---`sizes = { ... }` that names them all. Without one, they are in the order of the alphabet.
---@param self Spec
---@return string[]
local function sizes_as_written(self)
  local text, names, least_depth = self.source.text:gsub("%-%-[^\n]*", ""), collections.keys(self.sizes), math.huge
  for start, written in text:gmatch("%f[%w_]()sizes%s*=%s*(%b{})") do
    local before, found = text:sub(1, start --[[@as integer]]), {}
    local depth = select(2, before:gsub("{", "")) - select(2, before:gsub("}", ""))
    for name in written:gmatch("([%a_][%w_]*)%s*=[^=]") do
      if self.sizes[name] and not collections.index_of(found, name) then found[#found + 1] = name end
    end
    if #found == #names and depth < least_depth then names, least_depth = found, depth end
  end
  return names
end

---@param self Spec
---@param fields table
local function declare_problem(self, fields)
  self.modes, self.declared_modes = {}, fields.modes or {}
  for name, values in collections.sorted(self.declared_modes) do
    table.insert(self.modes, form.choice(self.source, name, values))
  end
  for name, size in collections.sorted(self.sizes) do
    if not schemas.is_identifier(name) or math.type(size) ~= "integer" or size < 1 then
      schemas.fail(self.source, "sizes",
        "'sizes' gives each size a name and a positive whole default, as in { n = 1024 }")
    end
  end
  local unlisted = collections.append(collections.keys(self.declared_modes), sizes_as_written(self))
  unlisted = collections.filter(unlisted, function(name) return not collections.index_of(fields.arguments, name) end)
  self.signature, self.listed = collections.append(unlisted, fields.arguments), fields.arguments
  for _, item in ipairs(self.signature) do
    if not (argument.is(item) or self.sizes[item] or self.declared_modes[item]) then
      schemas.fail(self.source, "arguments", "'%s' is not a size, a mode, a scalar or a buffer", item)
    end
  end
  self.arguments = collections.filter(self.signature, argument.is)
  self.size_names = collections.filter(self.signature, function(item) return self.sizes[item] end)
  if #self.size_names > MAX_SIZES or #self.arguments > MAX_ARGUMENTS then
    schemas.fail(self.source, "arguments", "the limits are %d sizes and %d other arguments", MAX_SIZES, MAX_ARGUMENTS)
  end
end

---@param self Spec
---@param fields table
---@param homes table<table, Source>
local function declare_forms(self, fields, homes)
  if not fields.forms then
    local own = {}
    for key in pairs(form.schema) do own[key] = fields[key] end
    self.forms = { form.new(self.source, own) }
    return
  end
  -- A form that does not exist in this precision is `false`.
  self.forms = collections.map(fields.forms, function(given)
    local home = homes[given] or self.source
    if given and not (type(given) == "table" and given.name) then
      schemas.fail(home, "forms", "each form is a table with a 'name'")
    end
    return given and form.new(home, given)
  end)
  if #self.forms == 0 then schemas.fail(self.source, "forms", "'forms' is empty") end
end

---Every name is a global of the templates or a slot of the plans, so each must mean one thing.
---@param self Spec
local function check_names(self)
  local meanings = { FORM = "reserved", device = "reserved", precision = "reserved" }
  local function claim(taken, where, name, meaning)
    if taken[name] then errors.fail("%s: '%s' is both %s and %s", where, name, taken[name], meaning) end
    taken[name] = meaning
  end
  for _, item in ipairs(self.signature) do
    local where = item.where or schemas.locate(self.source, "arguments")
    claim(meanings, where, item.name or item, item.name and "an argument" or "a size or mode")
    for _, name in collections.sorted(
      item.name and item.kind ~= "scalar" and argument.companions(item.name, item.kind) or {}) do
      claim(meanings, where, name, "part of " .. item.name)
    end
  end
  local form_names = {}
  for _, each in ipairs(self.forms) do
    claim(form_names, schemas.locate(each.source, "name"), each.name or "", "a form")
    for _, parameter in ipairs(each.parameters) do
      if meanings[parameter.name] then
        claim(meanings, schemas.locate(each.source, parameter.name), parameter.name, "a parameter")
      end
    end
  end
end

local generator_hash = files.hash(table.concat(collections.map(files.shipped_names("^gen/.*"), function(path)
  return files.shipped(path).text
end)))

---@param self Spec
---@param read Source[]
local function gather_sources(self, read)
  self.templates = {}
  for _, each in ipairs(collections.append({ self.reference_form }, self.forms)) do
    if each.plain then
      local macros = collections.append(collections.merge(each.parameters), self.modes)
      each.opencl = plain_source.read(each.plain, self.source, schemas.locate(each.source, "source"), macros)
      collections.append(read, each.opencl.sources)
    else
      template.gather(each.template, self.source, schemas.locate(each.source, "template"), self.templates)
    end
  end
  self.sources = collections.append(read, self.precision.sources)
  for _, source in collections.sorted(self.templates) do table.insert(self.sources, source) end
  local hashes = collections.map(self.sources, function(source) return files.hash(source.text) end)
  for _, callee in collections.sorted(self.callees) do hashes[#hashes + 1] = callee.hash end
  self.hash = files.hash(generator_hash .. table.concat(hashes))
end

---A plain source has types of its own, so the precision reaches it only if the spec passes it on.
---@param self Spec
---@param read Source[] its Lua
---@return boolean
local function uses_precision(self, read)
  local function mentioned(source)
    return source.path:match("%.lua$") and source.text:gsub("%-%-[^\n]*", ""):find("%f[%w_]precision%s*[.[]")
  end
  return next(self.callees) ~= nil or #collections.filter(read, mentioned) > 0
    or #collections.filter(self.forms, function(each) return each.template end) > 0
end

---@type table<string, Spec|string|false>
local loaded = {}

---@type fun(source: Source, precision: Precision): Spec?, string?
local load

---@param self Spec
---@param calls table names, or names with the precision to call them in
---@return string? lacking why a callee does not exist in this precision
local function load_callees(self, calls)
  self.callees = {}
  for key, value in collections.sorted(calls) do
    local name = type(key) == "string" and key or value
    local precision = type(key) == "string" and precisions.load(value) or self.precision
    local source = files.find(files.is_path(name) and name or name .. ".lua", self.source, "kernels")
    if not source then schemas.fail(self.source, "calls", "cannot find the spec '%s'", name) end
    local callee, lacking = load(source, precision)
    if not callee then return lacking end
    self.callees[callee.name] = callee
  end
  return nil
end

---The name of the spec in a file. T1 files are written for other tools, so theirs are made into names for C.
---@param path string
---@return string
function spec.name_of(path)
  return t1.is(path) and (files.stem(path):gsub("[^%w_]", "_"):gsub("^%d", "_%0")) or files.stem(path)
end

---@param source Source
---@param precision Precision
---@return Spec|string the spec, or why it does not exist in this precision
local function build(source, precision)
  local name = spec.name_of(source.path)
  if not schemas.is_identifier(name) then errors.fail("%s: a spec's name is letters, digits and '_'", source.path) end
  local fields, read, homes = (t1.is(source.path) and t1.fields or run)(source, precision)
  local has_forms = type(fields) == "table" and fields.forms
  schemas.check_fields(source, fields, has_forms and schema or collections.merge(schema, form.schema), "a spec")
  for _, ability in ipairs(fields.requires or {}) do
    if precision.can[ability] == nil then
      schemas.fail(source, "requires", "a spec can require 'divide' or 'conjugate'")
    end
    if not precision.can[ability] then return ("%s must %s, which %s cannot"):format(name, ability, precision.name) end
  end
  local self = collections.merge({ description = "", index = "int", routines = { [name] = {} } }, fields)
  self.name, self.precision, self.source = name, precision, source
  setmetatable(self, Spec)
  declare_problem(self, fields)
  declare_forms(self, fields, homes)
  check_names(self)
  self.reference_form = references.reference_form(self)
  references.check_declared(self)
  local lacking = load_callees(self, fields.calls or {})
  if lacking then return lacking end
  self.uses_precision = uses_precision(self, read)
  if not self.uses_precision and precision.name ~= "single" then
    return ("%s does not use the precision, so it has no version in %s"):format(name, precision.name)
  end
  gather_sources(self, read)
  return self
end

function load(source, precision)
  local key = source.path .. "\0" .. precision.source.path
  if loaded[key] == false then schemas.fail(source, "calls", "specs call each other in a circle") end
  if not loaded[key] then
    loaded[key] = false
    local built, result = pcall(build, source, precision)
    loaded[key] = built and result or nil
    if not built then error(result, 0) end
  end
  local result = loaded[key]
  if type(result) == "string" then return nil, result end
  return result --[[@as Spec]]
end

---@return string[]
function spec.names()
  return files.shipped_names("^kernels/([^/]+)%.lua$")
end

---Whether a name is a shipped spec's, or a path.
---@param name string
---@return boolean
function spec.exists(name)
  return files.is_path(name) or collections.index_of(spec.names(), name:lower()) ~= nil
end

---A shipped spec by name, or the user's by path.
---@param name string
---@param precision Precision
---@return Spec?
---@return string? lacking why it does not exist in this precision
function spec.load(name, precision)
  local source = files.is_path(name) and errors.check(files.on_disk(name))
    or files.shipped("kernels/" .. name:lower() .. ".lua")
  if not source then errors.usage("unknown kernel '%s'; there are %s", name, table.concat(spec.names(), ", ")) end
  return load(source, precision)
end

---The specs and all that they call, each after its callees.
---@param specs Spec[]
---@return Spec[]
function spec.with_callees(specs)
  local ordered = {}
  local function visit(each)
    if collections.index_of(ordered, each) then return end
    for _, callee in collections.sorted(each.callees) do visit(callee) end
    ordered[#ordered + 1] = each
  end
  for _, each in ipairs(specs) do visit(each) end
  return ordered
end

---Every combination of the modes.
---@return Values[]
function Spec:all_modes()
  return collections.combinations(self.modes)
end

---`given`, with the default of each mode that it lacks.
---@param given Values
---@return Values?
---@return string? reason
function Spec:complete_modes(given)
  local modes = {}
  for _, mode in ipairs(self.modes) do
    local value = given[mode.name]
    if value == nil then value = mode.default end
    modes[mode.name] = form.value_of(mode, value)
    if modes[mode.name] == nil then return nil, form.not_a_value(mode, value) end
  end
  for name in collections.sorted(given) do
    if modes[name] == nil then return nil, ("%s has no mode '%s'"):format(self.name, name) end
  end
  return modes
end

---`given`, with the default of each size that it lacks.
---@param given Values
---@return table<string, integer>?
---@return string? reason
function Spec:complete_sizes(given)
  local sizes = collections.merge(self.sizes)
  for name, value in collections.sorted(given) do
    if not sizes[name] then
      local names = self.size_names[1] and table.concat(self.size_names, ", ") or "none"
      return nil, ("%s has no size '%s'; it has %s"):format(self.name, name, names)
    end
    local size = tonumber(value)
    sizes[name] = size and math.tointeger(size)
    if not sizes[name] or sizes[name] < 1 or sizes[name] >= 1e15 then
      return nil, ("the size %s must be a positive whole number of at most 15 digits, not %s"):format(name, value)
    end
  end
  return sizes
end

---The form that a configuration belongs to.
---@param values Values
---@return Form?
---@return string? reason
function Spec:form_of(values)
  if values.FORM == nil then return self.forms[1] end
  local names = collections.map(self.forms, function(each) return each.name end)
  if #names == 0 then return nil, "there is no parameter FORM" end
  local choice = { name = "FORM", values = names }
  return self.forms[collections.index_of(names, form.value_of(choice, values.FORM))],
    form.not_a_value(choice, values.FORM)
end

---A valid configuration from stored or typed values; parameters that are absent take their defaults.
---@param given Values
---@param modes Values
---@return Values?
---@return string? reason
function Spec:configuration(given, modes)
  local chosen, unknown = self:form_of(given)
  if not chosen then return nil, unknown end
  local values, reason = chosen:complete(given)
  local broken = values and chosen:broken_constraint(values, modes)
  if broken then
    return nil, ("%s breaks the constraint at %s"):format(form.describe(values --[[@as Values]]),
      errors.definition(broken))
  end
  return values, reason
end

return spec
