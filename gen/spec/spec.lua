-- Finding and loading specs: one Lua file for each kernel family. The file is run once for each precision, and may
-- look at it.
local Spec = require "gen.spec.loaded"
local collections = require "gen.base.collections"
local declarations = require "gen.spec.declarations"
local errors = require "gen.base.errors"
local extension = require "gen.spec.extension"
local files = require "gen.base.files"
local fingerprint = require "gen.spec.fingerprint"
local form = require "gen.spec.form"
local includes = require "gen.spec.includes"
local introspect = require "gen.spec.introspect"
local plain_source = require "gen.spec.plain_source"
local precisions = require "gen.number.precision"
local references = require "gen.spec.reference"
local released = require "gen.spec.released"
local schemas = require "gen.base.schema"
local spec_file = require "gen.spec.spec_file"
local t1 = require "gen.spec.t1"

local spec = {}

local schema = {
  description = "string?", sizes = "table", modes = "table?", arguments = "table", index = "string?",
  requires = "table?", routines = "table?", calls = "table?", forms = "table?", parts = "table?", ranges = "table?",
  reference = "function|table?", residual = "function|table?", tolerance = "number|function|table?",
  terms = "function?", legal = "function?", integers = "table?", selects_by = "function?", borrows = "string?",
  empty = "function?", degenerate = "function?", flops = "function?", elements = "function?",
}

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
  local fields, read, homes = (t1.is(source.path) and t1.fields or spec_file.run)(source, precision)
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
  declarations.read(self, fields, homes)
  self.reference_form = references.reference_form(self)
  references.check_declared(self)
  local lacking = load_callees(self, fields.calls or {})
  if lacking then return lacking end
  self.lender = fields.borrows and load_named(fields.borrows, source, precision)
  declare_use_of_precision(self, read)
  if not self.uses_precision and precision.name ~= "single" then
    return ("%s does not use the precision, so it has no version in %s"):format(name, precision.name)
  end
  includes.note_newer_fields(self)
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

return spec
