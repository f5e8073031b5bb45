-- Forms: the sub-spaces of a spec, each with its own parameters, constraints, template and plan.
local collections = require "gen.base.collections"
local defaults = require "gen.spec.default"
local errors = require "gen.base.errors"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"

local form = {}

---@alias Value integer|number|string|boolean
---@alias Values table<string, Value>

---@class Parameter
---@field name string
---@field values Value[]
---@field default Value

---@class Form
---@field name string? absent from a spec with just one
---@field description string?
---@field suits string? the type of device on which a search includes it
---@field parameters Parameter[] in order of name
---@field derived? fun(p: table): table<string, any> values that follow from the parameters and modes
---@field constraints (fun(p: table): any)[]
---@field template string?
---@field plain string? the name of a plain OpenCL file, which a spec gives as `source` in place of a template
---@field opencl PlainSource? that file, once it is read
---@field launch fun(p: table, s: table): table
---@field needs? fun(p: table, s: table): Expression[]
---@field extensions? string[]|fun(p: table): string[]
---@field cost? fun(p: table, s: table): Expression|Terms
---@field options? fun(p: table): string
---@field edits string[][]? pairs of old and new text, for the built program
---@field index "int"|"long"|nil
---@field defaults Default[] rows for devices that have none
---@field translate? fun(parameters: Values, modes: Values): Values? what another tool's row suggests for a search
---@field narrower Values[]? in a first form, settings for further fallbacks with smaller work-groups
---@field extensible boolean? false keeps it out of the specs that extend its own
---@field proven? fun(p: table): boolean whether rows that are borrowed from another precision may use a configuration
---@field configurations Values[]? in a recorded space, the valid ones
---@field source Source
local Form = {}
Form.__index = Form

form.schema = {
  name = "string?", description = "string?", suits = "string?", parameters = "table?", constraints = "table?",
  template = "string?", source = "string?", launch = "function", needs = "function?", extensions = "table|function?",
  options = "function?", edits = "table?", index = "string?", defaults = "table?", derived = "function?",
  extensible = "boolean?", cost = "function?", proven = "function?", narrower = "table?", translate = "function?",
}

---What every template sees, beside the parameters, modes and derived values.
local TEMPLATE_NAMES = { "FORM", "precision", "helpers", "kernel", "launches", "include" }

---A parameter that every form has, unless it has its own of that name. A configuration without it leaves the
---spelling of a multiply-add to the driver's default, so it is no part of a space unless it is pinned.
form.MUL_ADD = { name = "MUL_ADD", values = { "fma", "mad" }, default = "fma" }

---Checks a list of values, such as a parameter's or a mode's.
---@param source Source
---@param name any
---@param values any
---@return Parameter
function form.choice(source, name, values)
  if not schemas.is_identifier(name) then schemas.fail(source, name, "'%s' is not a name that C would accept", name) end
  if type(values) ~= "table" or #values == 0 then schemas.fail(source, name, "%s needs a list of values", name) end
  local seen = {}
  for _, value in ipairs(values) do
    if type(value) == "table" or type(value) == "function" or value ~= value then
      schemas.fail(source, name, "the values of %s must be numbers, strings or booleans", name)
    end
    if seen[value] or seen[tostring(value)] then
      schemas.fail(source, name, "%s has the value %s twice", name, value)
    end
    seen[value], seen[tostring(value)] = true, true
  end
  local default = values[values.default == nil and 1 or collections.index_of(values, values.default)]
  if default == nil then schemas.fail(source, name, "the default of %s is not one of its values", name) end
  return { name = name, values = table.move(values, 1, #values, 1, {}), default = default }
end

---@param source Source
---@param fields table
---@return Form
function form.new(source, fields)
  schemas.check_fields(source, fields, form.schema, "a form")
  if (fields.template == nil) == (fields.source == nil) then
    schemas.fail(source, "template", "a form needs either the field 'template', or 'source' for a plain OpenCL file")
  end
  local made = collections.merge({ constraints = {}, defaults = {} }, fields, {
    source = source, plain = fields.source, parameters = {},
  })
  for name, values in collections.sorted(fields.parameters or {}) do
    table.insert(made.parameters, form.choice(source, name, values))
  end
  for key, constraint in pairs(made.constraints) do
    if math.type(key) ~= "integer" or type(constraint) ~= "function" then
      schemas.fail(source, "constraints", "'constraints' must be a list of functions")
    end
  end
  for key, settings in pairs(made.narrower or {}) do
    if math.type(key) ~= "integer" or type(settings) ~= "table" then
      schemas.fail(source, "narrower", "'narrower' must be a list of tables of parameters")
    end
  end
  for key, allowed in collections.sorted { suits = defaults.DEVICE_TYPES, index = { "int", "long" } } do
    if made[key] and not collections.index_of(allowed, made[key]) then
      schemas.fail(source, key, "'%s' must be one of %s", key, table.concat(allowed, ", "))
    end
  end
  return setmetatable(made, Form)
end

---A form that is only a space, as a host program's is.
---@param source Source
---@param parameters table<string, Value[]>
---@param constraints function[]?
---@return Form
function form.of_parameters(source, parameters, constraints)
  return form.new(source, { parameters = parameters, constraints = constraints, template = "", launch = error })
end

---A form that is known only by its valid configurations, as a recorded one is.
---@param source Source
---@param name string?
---@param configurations Values[] all with the same parameters
---@return Form
function form.of_configurations(source, name, configurations)
  local made = { name = name, source = source, configurations = configurations, constraints = {}, parameters = {} }
  for key in collections.sorted(configurations[1]) do
    local seen = {}
    for _, values in ipairs(configurations) do seen[values[key]] = true end
    local values = collections.keys(seen)
    if key ~= "FORM" then table.insert(made.parameters, { name = key, values = values, default = values[1] }) end
  end
  return setmetatable(made, Form)
end

---The one of a parameter's values that is written like `given`.
---@param parameter Parameter
---@param given Value
---@return Value?
function form.value_of(parameter, given)
  for _, fold in ipairs { tostring, function(value) return tonumber(value) or tostring(value):lower() end } do
    for _, value in ipairs(parameter.values) do
      if fold(value) == fold(given) then return value end
    end
  end
  return nil
end

---@param parameter Parameter
---@param given Value
---@return string
function form.not_a_value(parameter, given)
  local values = table.concat(collections.map(parameter.values, tostring), ", ")
  return ("%s cannot be %s; its values are %s"):format(parameter.name, given, values)
end

---@param given Values
---@return boolean
function Form:is_respelt_by(given)
  return given.MUL_ADD ~= nil and #collections.filter(self.parameters, function(own)
    return own.name == "MUL_ADD"
  end) == 0
end

---Its own parameters, and MUL_ADD if that is given.
---@param given Values
---@return Parameter[]
function Form:parameters_with(given)
  return self:is_respelt_by(given) and collections.append(collections.merge(self.parameters), { form.MUL_ADD })
    or self.parameters
end

---A value that only a narrower fallback has, and that no search tries.
---@param name string
---@param given Value
---@return Value?
function Form:narrow_value(name, given)
  local values = collections.map(self.narrower or {}, function(settings) return settings[name] end)
  return form.value_of({ name = name, values = values, default = values[1] }, given)
end

---`given`, with the defaults of the parameters that it lacks.
---@param given Values
---@return Values?
---@return string? reason
function Form:complete(given)
  ---@type Values
  local values = { FORM = self.name }
  for _, parameter in ipairs(self:parameters_with(given)) do
    local value = given[parameter.name]
    if value == nil then value = parameter.default end
    values[parameter.name] = form.value_of(parameter, value)
    if values[parameter.name] == nil then values[parameter.name] = self:narrow_value(parameter.name, value) end
    if values[parameter.name] == nil then return nil, form.not_a_value(parameter, value) end
  end
  for name in collections.sorted(given) do
    if values[name] == nil then
      return nil, ("there is no parameter %s%s"):format(name, self.name and " in the form " .. self.name or "")
    end
  end
  return values
end

---The text that names a configuration everywhere: `FORM=tiled,KWG=16,MWG=128`.
---@param values Values
---@return string
function form.describe(values)
  local names = collections.filter(collections.keys(values), function(name) return name ~= "FORM" end)
  return collections.assignments(values, collections.append({ "FORM" }, names))
end

---The reverse of `describe`. A value that looks like a number becomes one.
---@param text string
---@return Values
function form.parse(text)
  local values = {}
  for name, value in ("," .. text):gsub(",([%a_][%w_]*)=", "\0%1="):gmatch("%z([%w_]+)=(%Z*)") do
    values[name] = tostring(tonumber(value)) == value and tonumber(value) or value
  end
  return values
end

---The parameters and modes, with the values that the form derives from them.
---@param given Values parameters and modes
---@return table<string, any>
function Form:with_derived(given)
  if not self.derived then return given end
  return errors.with_location(self.derived, nil, function()
    local derived = self.derived(sandbox.strict(given, "parameter"))
    if type(derived) ~= "table" then errors.at_caller("'derived' must return a table of named values") end
    for name in collections.sorted(derived) do
      if not schemas.is_identifier(name) then errors.at_caller("a derived value needs a name, not %s", name) end
      if given[name] ~= nil or collections.index_of(TEMPLATE_NAMES, name) then
        errors.at_caller("the derived value '%s' has a name that is already in use", name)
      end
    end
    return collections.merge(given, derived)
  end)
end

---The OpenCL extensions that a configuration needs. Without one, those that all of the form's need.
---@param p table? the parameters, modes and derived values
---@return string[]
function Form:needed_extensions(p)
  local extensions = self.extensions or {}
  if type(extensions) == "table" then return extensions end
  return p and errors.with_location(extensions, nil, extensions, p) or {}
end

---What the parameters of another tool's row suggest in this form. They need not be valid.
---@param parameters Values
---@param modes Values
---@return Values?
function Form:translation(parameters, modes)
  return self.translate and errors.with_location(self.translate, nil, function()
    local values = self.translate(collections.merge(parameters), collections.merge(modes))
    if values and type(values) ~= "table" then errors.at_caller("'translate' must return parameters, or nothing") end
    return values and collections.merge(values, { FORM = self.name }) or nil
  end)
end

---The first constraint that a configuration breaks. Values are derived only when a constraint asks for one, so
---the constraints before it can keep `derived` from dividing by zero.
---@param values Values
---@param modes Values
---@param last integer? how many of the constraints to try
---@return function?
function Form:broken_constraint(values, modes, last)
  local given, all = collections.merge(values, modes), nil
  local function derived_value(_, name)
    all = all or self:with_derived(given)
    return all[name]
  end
  local p = sandbox.strict(setmetatable(collections.merge(given), { __index = derived_value }), "parameter")
  for index = 1, last or #self.constraints do
    local constraint = self.constraints[index]
    if not errors.with_location(constraint, form.describe(values), constraint, p) then return constraint end
  end
  return nil
end

return form
