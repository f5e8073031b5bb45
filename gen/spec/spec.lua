-- Specs: one Lua file for each kernel family. The file is run once for each precision, and may look at it.
local argument = require "gen.plan.argument"
local block = require "gen.number.block"
local block_matrix = require "gen.plan.block_matrix"
local buffer_view = require "gen.plan.buffer_view"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local extension = require "gen.spec.extension"
local files = require "gen.base.files"
local fingerprint = require "gen.spec.fingerprint"
local form = require "gen.spec.form"
local image = require "gen.plan.image"
local includes = require "gen.spec.includes"
local instructions = require "gen.spec.instruction"
local introspect = require "gen.spec.introspect"
local launch_value = require "gen.plan.launch_value"
local plain_source = require "gen.spec.plain_source"
local plan = require "gen.plan.plan"
local precisions = require "gen.number.precision"
local references = require "gen.spec.reference"
local released = require "gen.spec.released"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local sizes = require "gen.spec.sizes"
local t1 = require "gen.spec.t1"

local spec = {}

---@class Spec
---@field name string
---@field description string
---@field precision Precision
---@field sizes table<string, integer> the default problem, with the integers
---@field size_names string[] the integers too
---@field integers table<string, { [integer]: integer, default: integer?, least: integer? }> the values to check each at
---@field selects_by? fun(s: table): Expression[]
---@field order_in_doubt string? why C functions cannot take the sizes in that order without asking
---@field modes Parameter[]
---@field declared_modes table<string, table>
---@field signature (string|Argument)[] sizes and modes by name, and the arguments, in order
---@field listed (string|Argument|LaunchValue)[] those of them that `arguments` lists, and its samplers
---@field samplers LaunchValue[]
---@field arguments Argument[]
---@field forms Form[] the first gives the fallback
---@field index "int"|"long"
---@field routines table<string, table>
---@field parts table<string, table>?
---@field ranges table[]? the kinds of problems that `hone cover` draws from
---@field extension Extension? if it extends another
---@field lender Spec? the one whose rows it borrows
---@field callees table<string, Spec>
---@field reference function|table|nil
---@field reference_form Form? if that is a kernel
---@field uses_precision boolean otherwise it exists just once, and is filed under single
---@field has_prefixed_names boolean whether its C functions are named by precision even if only single is generated
---@field residual function|table<string, function>|nil
---@field legal? fun(s: table): Expression
---@field empty? fun(s: table): Expression
---@field degenerate? fun(s: table): Expression
---@field terms? fun(s: table): integer
---@field flops? fun(s: table): number
---@field elements? fun(s: table): number
---@field tolerance number|function|table<string, number>|nil
---@field source Source
---@field templates table<string, Source>
---@field sources Source[] everything that it read
---@field hash string of all those
---@field stamp string what its tables and bundles are matched by
---@field released_stamp string? the stamp that Hone 0.1 gave it, if it is shipped
local Spec = {}
Spec.__index = Spec

local MAX_ARGUMENTS, MAX_INCLUDES = 20, 256

local schema = {
  description = "string?", sizes = "table", modes = "table?", arguments = "table", index = "string?",
  requires = "table?", routines = "table?", calls = "table?", forms = "table?", parts = "table?", ranges = "table?",
  reference = "function|table?", residual = "function|table?", tolerance = "number|function|table?",
  terms = "function?", legal = "function?", integers = "table?", selects_by = "function?", borrows = "string?",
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
    name = precision.name, can = precision.can, hardware = released.hardware(precision), parts = precision.input.parts,
  }
  for _, role in ipairs { "input", "accumulator", "output", "scalar" } do
    local word = precision[role].word
    facts[role] = {
      format = word.name, bytes = precision[role].bytes, word = word.opencl, fraction_bits = word.fraction_bits,
    }
  end
  return sandbox.strict(facts, "field of the precision")
end

---Runs a spec's file and those that it includes.
---@param source Source
---@param precision Precision
---@param globals table? in place of the usual ones of those names
---@return table fields
---@return Source[] read
---@return table<table, Source> homes the file that returned each included table
local function run(source, precision, globals)
  local read, homes, environment, includer = { source }, {}, {}, source
  local function include(name)
    local file = includes.find(name, source, "kernels")
    if not file then errors.at_caller("cannot find '%s' to include", name) end
    read[#read + 1] = file
    if #read > MAX_INCLUDES then
      errors.at_caller("more than %d includes: does a file include itself?", MAX_INCLUDES)
    end
    includes.check_replacement(includer, "kernels", name, file)
    local outer = includer
    includer = file
    local result = sandbox.run(file, environment)
    includer = outer
    if type(result) == "table" then homes[result] = file end
    return result
  end
  local vocabulary = collections.merge(argument.vocabulary, expression.vocabulary, plan.vocabulary(precision))
  environment = sandbox.environment(collections.merge(vocabulary, {
    precision = spec.precision_facts(precision), include = include, powers = powers, kernel = references.kernel,
    from_file = function(name) return argument.from_file(name, source, errors.caller() or source.path, read) end,
    conj = precision.host and precision.host.conj or function(x) return x end,
  }, globals))
  -- Unlike the others these can be assigned to, as a released spec may do.
  local newer = { extend = extension.request, floor_sqrt = expression.floor_sqrt }
  newer.in_blocks = block_matrix.declare
  function newer.block_format(name)
    local format = block.load(name, source)
    read[#read + 1] = format.source
    return format
  end
  function newer.instructions(which) return instructions.named(which, precision, source, read) end
  function newer.counters(name, count) return buffer_view.of_counters(name, count, precision) end
  newer = collections.merge(argument.tensor_vocabulary, newer)
  for name, word in pairs(collections.merge(argument.host_vocabulary, plan.newer_vocabulary, newer)) do
    environment[name] = word
  end
  return sandbox.run(source, environment, "precision " .. precision.name), read, homes
end
spec.run = run

---@param self Spec
---@param fields table
local function declare_problem(self, fields)
  self.modes, self.declared_modes = {}, fields.modes or {}
  for name, values in collections.sorted(self.declared_modes) do
    table.insert(self.modes, form.choice(self.source, name, values))
  end
  self.integers = fields.integers or {}
  self.sizes = sizes.defaults(self.source, fields.sizes, self.integers)
  local function is_unlisted(name) return not collections.index_of(fields.arguments, name) end
  local unlisted = collections.filter(collections.keys(self.declared_modes), is_unlisted)
  local in_order, doubt = sizes.unlisted(self.source, fields.sizes, fields.arguments, function()
    return (run(self.source, self.precision, { print = function() end }))
  end)
  self.order_in_doubt = doubt
  collections.append(collections.append(unlisted, in_order),
    collections.filter(collections.keys(self.integers), is_unlisted))
  local function is_sampler(item) return launch_value.is(item) and item.name end
  self.listed, self.samplers = fields.arguments, collections.filter(fields.arguments, is_sampler)
  if self.extension then collections.append(self.samplers, self.extension.parent.samplers) end
  self.signature = collections.append(unlisted, collections.filter(fields.arguments, function(item)
    return not is_sampler(item)
  end))
  for _, item in ipairs(self.signature) do
    if not (argument.is(item) or self.sizes[item] or self.declared_modes[item]) then
      schemas.fail(self.source, "arguments", "'%s' is not a size, a mode, a scalar or a buffer", item)
    end
  end
  self.arguments = collections.filter(self.signature, argument.is)
  self.size_names = collections.filter(self.signature, function(item) return self.sizes[item] end)
  if #self.size_names > sizes.MOST or #self.arguments > MAX_ARGUMENTS then
    schemas.fail(self.source, "arguments", "the limits are %d sizes and integers, and %d other arguments", sizes.MOST,
      MAX_ARGUMENTS)
  end
end

---@param self Spec
---@param fields table
---@param homes table<table, Source>
local function declare_forms(self, fields, homes)
  if self.extension then
    self.forms = extension.forms(self.source, self.extension.parent, fields.constraints)
    return
  end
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
  for _, each in ipairs(self.samplers) do
    claim(meanings, schemas.locate(self.source, "arguments"), each.name, "a sampler")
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

---@param self Spec
---@param read Source[]
local function gather_sources(self, read)
  local parent = self.extension and self.extension.parent
  self.templates = parent and parent.templates or {}
  for _, each in ipairs(parent and {} or collections.append({ self.reference_form }, self.forms)) do
    if each.plain then
      local macros = collections.append(collections.merge(each.parameters), self.modes)
      each.opencl = plain_source.read(each.plain, self.source, schemas.locate(each.source, "source"), macros)
      collections.append(read, each.opencl.sources)
    else
      includes.gather_templates(each, self.source, schemas.locate(each.source, "template"), self.templates)
    end
  end
  self.sources = collections.append(read, parent and parent.sources or self.precision.sources)
  for _, source in collections.sorted(parent and {} or self.templates) do table.insert(self.sources, source) end
  self.hash, self.stamp = fingerprint.hash(self), fingerprint.stamp(self)
  local is_shipped = self.source.shipped and self.precision.source.shipped
  self.released_stamp = is_shipped and (released.STAMPS[self.name] or {})[self.precision.name] or nil
end

---A plain source has types of its own, so the precision reaches it only if the spec passes it on.
---@param self Spec
---@param read Source[] the files that it ran or read
local function declare_use_of_precision(self, read)
  local function in_any_file(test)
    return #collections.filter(read, function(source) return source.path:match("%.lua$") and test(source) end) > 0
  end
  local has_template = #collections.filter(self.forms, function(each) return each.template end) > 0
  self.has_prefixed_names = has_template or next(self.callees) ~= nil or in_any_file(released.saw_precision)
  self.uses_precision = self.has_prefixed_names
    or in_any_file(function(source) return introspect.mentions_global(source, "precision") end)
end

---@type table<string, Spec|string|false>
local loaded = {}

---@type fun(source: Source, precision: Precision): Spec?, string?
local load

local SPEC_FOLDERS = { "kernels/", "kernels/level1/", "kernels/level2/", "kernels/level3/", "kernels/layers/" }

---@param file string
---@return Source?
local function shipped_spec(file)
  for _, folder in ipairs(SPEC_FOLDERS) do
    local source = files.shipped(folder .. file)
    if source then return source end
  end
end

---The spec that another names, in its `calls` or to extend it.
---@param name string
---@param from Source
---@param precision Precision
---@return Spec?
---@return string? lacking
local function load_named(name, from, precision)
  local file = files.is_path(name) and name or name .. ".lua"
  local source = files.find(file, from, "kernels") or shipped_spec(file)
  if not source then schemas.fail(from, "calls", "cannot find the spec '%s'", name) end
  return load(source, precision)
end

---@param self Spec
---@param calls table names, or names with the precision to call them in
---@return string? lacking why a callee does not exist in this precision
local function load_callees(self, calls)
  self.callees = collections.merge(self.extension and self.extension.parent.callees)
  for key, value in collections.sorted(calls) do
    local name = type(key) == "string" and key or value
    local precision = type(key) == "string" and precisions.load(value) or self.precision
    local callee, lacking = load_named(name, self.source, precision)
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
  if extension.is_request(fields) then
    local parent, lacking = load_named(fields.parent, source, precision)
    if not parent then return lacking --[[@as string]] end
    fields = extension.fields(source, parent, fields.fields)
  else
    local has_forms = type(fields) == "table" and fields.forms
    schemas.check_fields(source, fields, has_forms and schema or collections.merge(schema, form.schema), "a spec")
  end
  for _, ability in ipairs(fields.requires or {}) do
    if precision.can[ability] == nil then
      schemas.fail(source, "requires", "a spec can require 'divide', 'conjugate', 'abs', 'compare' or 'float'")
    end
    local action = ({ abs = "take absolute values", float = "compute in float" })[ability] or ability
    if not precision.can[ability] then return ("%s must %s, which %s cannot"):format(name, action, precision.name) end
  end
  local self = collections.merge({ description = "", index = "int", routines = { [name] = {} } }, fields)
  self.name, self.precision, self.source = name, precision, source
  setmetatable(self, Spec)
  declare_problem(self, fields)
  declare_forms(self, fields, homes)
  check_names(self)
  argument.check_host_arrays(self.arguments)
  image.check_declared(self.arguments, precision)
  argument.check_links(self.arguments, self.integers)
  self.reference_form = references.reference_form(self)
  references.check_declared(self)
  local lacking = load_callees(self, fields.calls or {})
  if lacking then return lacking end
  self.lender = fields.borrows and load_named(fields.borrows, source, precision)
  declare_use_of_precision(self, read)
  if not self.uses_precision and precision.name ~= "single" then
    return ("%s does not use the precision, so it has no version in %s"):format(name, precision.name)
  end
  gather_sources(self, read)
  return self
end

function load(source, precision)
  local key = source.path .. "\0" .. precision.source.path .. (precision.emulated and "\0" or "")
  if loaded[key] == false then schemas.fail(source, "calls", "specs call each other in a circle") end
  if not loaded[key] then
    loaded[key] = false
    local built, result = pcall(includes.with_its_version, source, function(read) return build(read, precision) end)
    loaded[key] = built and result or nil
    if not built then error(result, 0) end
  end
  local result = loaded[key]
  if type(result) == "string" then return nil, result end
  return result --[[@as Spec]]
end

---@return string[]
function spec.names()
  local names = {}
  for _, folder in ipairs(SPEC_FOLDERS) do
    collections.append(names, files.shipped_names("^" .. folder .. "([^/]+)%.lua$"))
  end
  table.sort(names)
  return names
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
    or shipped_spec(name:lower() .. ".lua")
  if not source then errors.usage("unknown kernel '%s'; there are %s", name, table.concat(spec.names(), ", ")) end
  return load(source, precision)
end

---The shipped specs that extend another, each with the name of the one whose forms it runs.
---@return table<string, string>
function spec.shipped_extensions()
  local bases = {}
  for _, name in ipairs(spec.names()) do
    local source = assert(shipped_spec(name .. ".lua"))
    local found = introspect.mentions_global(source, "extend") and load(source, precisions.load("single"))
    bases[name] = found and found.extension and found.extension.base.name or nil
  end
  return bases
end

---The specs and all that they call, each after its callees.
---@param specs Spec[]
---@param is_wanted? fun(callee: Spec): boolean by default, every callee is
---@return Spec[]
function spec.with_callees(specs, is_wanted)
  local ordered = {}
  local function visit(each)
    if collections.index_of(ordered, each) then return end
    for _, callee in collections.sorted(each.callees) do
      if not is_wanted or is_wanted(callee) then visit(callee) end
    end
    ordered[#ordered + 1] = each
  end
  for _, each in ipairs(specs) do visit(each) end
  return ordered
end

---Whether libhone has its table. Any other spec is generated only on request.
---@return boolean
function Spec:is_in_library()
  return self.source.shipped and self.precision.source.shipped and precisions.ships(self.precision, self.name)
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
  return sizes.complete(self, given)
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
