-- Reads what a spec declares: its sizes, modes, arguments and forms.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local extension = require "gen.spec.extension"
local form = require "gen.spec.form"
local image = require "gen.plan.image"
local launch_value = require "gen.plan.launch_value"
local schemas = require "gen.base.schema"
local sizes = require "gen.spec.sizes"
local spec_file = require "gen.spec.spec_file"

local declarations = {}

local MAX_ARGUMENTS = 20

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
    return (spec_file.run(self.source, self.precision, { print = function() end }))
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

---@param self Spec gains what they declare
---@param fields table
---@param homes table<table, Source> the file that returned each included table
function declarations.read(self, fields, homes)
  declare_problem(self, fields)
  declare_forms(self, fields, homes)
  check_names(self)
  argument.check_host_arrays(self.arguments)
  image.check_declared(self.arguments, self.precision)
  argument.check_links(self.arguments, self.integers)
end

return declarations
