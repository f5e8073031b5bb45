-- Extensions: specs that `extend` another with more arguments, and with OpenCL for the hooks in its templates.
-- They run the parent's forms and borrow its rows.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local files = require "gen.base.files"
local forms = require "gen.spec.form"
local references = require "gen.spec.reference"
local schemas = require "gen.base.schema"

local extension = {}

---@class Hook
---@field body string a template
---@field source Source the spec that gives it

---@class Extension
---@field parent Spec
---@field base Spec the spec that has the forms; the parent, unless that is an extension too
---@field added (string|Argument)[] the sizes and arguments that the base does not have
---@field hooks table<string, Hook>

---@class ExtendCall what `extend` returns
---@field parent string
---@field fields table
local ExtendCall = {}

local schema = {
  description = "string?", sizes = "table?", modes = "table?", arguments = "table?", requires = "table?",
  routines = "table?", parts = "table?", reference = "function?", tolerance = "number|function?", terms = "function?",
  legal = "function?", empty = "function?", flops = "function?", elements = "function?",
  integers = "table?", selects_by = "function?", constraints = "table?",
}

---The word `extend(name, fields)` of specs.
---@param name any
---@param fields any
---@return ExtendCall
function extension.request(name, fields)
  if type(name) ~= "string" or type(fields) ~= "table" then
    errors.at_caller("extend needs the name of a spec, and a table of fields")
  end
  return setmetatable({ parent = name, fields = fields }, ExtendCall)
end

---@param value any
---@return boolean
function extension.is_request(value)
  return getmetatable(value) == ExtendCall
end

---Any text under a name that is no field is a hook's body.
---@param source Source
---@param given table
---@return table fields
---@return table<string, Hook> hooks
local function split_hooks(source, given)
  local fields, hooks = {}, {}
  for key, value in pairs(given) do
    if type(value) == "string" and schemas.is_identifier(key) and not schema[key] then
      hooks[key] = { body = value, source = source }
    else
      fields[key] = value
    end
  end
  schemas.check_fields(source, fields, schema, "an extension")
  return fields, hooks
end

---An argument with the name of one of the parent's takes its place, to give it other extents or test data.
---@param source Source
---@param parent Spec
---@param listed any[]
---@param hooks table<string, Hook>
---@return (string|Argument)[] inherited the parent's signature
---@return (string|Argument)[] others the rest of `listed`
local function redeclare(source, parent, listed, hooks)
  local inherited, place_of = collections.merge(parent.signature), {}
  for place, item in ipairs(inherited) do
    if item.name then place_of[item.name] = place end
  end
  return inherited, collections.filter(listed, function(item)
    local old = argument.is(item) and inherited[place_of[item.name]]
    if not old then return true end
    if item.kind ~= old.kind or item.access ~= old.access
      or item.type ~= old.type and not hooks["read_" .. item.name:lower()]
      or (item.batches == nil) ~= (old.batches == nil) then
      schemas.fail(source, "arguments", "%s is an argument of %s, so it must be of the same kind as there, "
        .. "and of the same type unless an accessor reads it", item.name, parent.name)
    end
    inherited[place_of[item.name]] = item
    return false
  end)
end

---The modes and sizes that `arguments` does not place, in the order of the alphabet, and then what it lists.
---@param source Source
---@param parent Spec
---@param fields table
---@param listed (string|Argument)[]
---@return (string|Argument)[]
local function own_signature(source, parent, fields, listed)
  for _, item in ipairs(listed) do
    if argument.is(item) and item.access ~= "in" then
      schemas.fail(source, "arguments", "an extension adds only inputs, and %s is an output", item.name)
    end
    if item.inner then schemas.fail(source, "arguments", "hooks cannot read tensors, and %s is one", item.name) end
  end
  local names = collections.append(collections.keys(fields.modes or {}),
    collections.keys(collections.merge(fields.sizes, fields.integers)))
  return collections.append(collections.filter(names, function(name)
    return not (collections.index_of(listed, name) or parent.declared_modes[name])
  end), listed)
end

---@param spec Spec
---@return Argument[]
local function outputs_of(spec)
  return collections.filter(spec.arguments, function(each) return each.access ~= "in" end)
end

---A hook may change the output even where the parent has nothing to do, so only a call with no output is empty.
---@param parent Spec
---@return fun(s: table): Expression
local function has_no_output(parent)
  local words = expression.vocabulary
  return function(s)
    local none = 1 ---@type Expression
    for _, output in ipairs(outputs_of(parent)) do
      local rows, columns, batches = output:shape(s)
      none = words.all(none, words.any(words.equal(rows, 0), words.equal(columns, 0), words.equal(batches, 0)))
    end
    return none
  end
end

---An extension's reference gets, after the indices, what the parent's would give. One that does not take that
---may read its arguments in a way that the parent's could not.
---@param source Source
---@param parent Spec
---@param own function
---@return function
local function after_parent(source, parent, own)
  local outputs, takes = outputs_of(parent), debug.getinfo(own, "u")
  if not takes.isvararg and takes.nparams < (outputs[1].kind == "matrix" and 5 or 4) then return own end
  local plain = references.of(parent, outputs[1], "reference")
  if #outputs > 1 or type(plain) ~= "function" then
    schemas.fail(source, "reference", "%s has no single reference function to build on", parent.name)
  end
  ---@cast plain function
  return errors.place(function(a, i, j, batch)
    if outputs[1].kind == "matrix" then return own(a, i, j, batch, plain(a, i, j, batch)) end
    return own(a, i, j, plain(a, i, j))
  end, errors.definition(own))
end

---The fields of the whole spec: the parent's, with the extension's own.
---@param source Source
---@param parent Spec
---@param given table the second argument of `extend`
---@return table
function extension.fields(source, parent, given)
  local own, hooks = split_hooks(source, given)
  local parents, listed = redeclare(source, parent, own.arguments or {}, hooks)
  local signature = own_signature(source, parent, own, listed)
  local inherited = parent.extension or { base = parent, added = {} }
  local modes = collections.merge(parent.declared_modes, own.modes)
  local added = collections.filter(signature, function(item) return not modes[item] end)
  local sizes = collections.merge(parent.sizes, own.sizes)
  for name in pairs(parent.integers) do sizes[name] = nil end
  return collections.merge({
    description = parent.description, index = parent.index, degenerate = parent.degenerate, terms = parent.terms,
    tolerance = parent.tolerance, flops = parent.flops, elements = parent.elements, residual = parent.residual,
    empty = parent.empty and has_no_output(parent), selects_by = parent.selects_by,
  }, own, {
    sizes = sizes, integers = collections.merge(parent.integers, own.integers), modes = modes,
    arguments = collections.append(parents, signature),
    reference = own.reference and after_parent(source, parent, own.reference) or parent.reference,
    legal = own.legal and parent.legal and errors.place(function(s)
      return expression.vocabulary.all(parent.legal(s), own.legal(s))
    end, errors.definition(own.legal)) or own.legal or parent.legal,
    extension = {
      parent = parent, base = inherited.base, hooks = collections.merge(inherited.hooks, hooks),
      added = collections.append(collections.merge(inherited.added), added),
    },
  })
end

---The parent's forms, less those that say that they cannot be extended, each with the extension's constraints too.
---@param source Source
---@param parent Spec
---@param constraints function[]?
---@return Form[]
function extension.forms(source, parent, constraints)
  constraints = forms.of_parameters(source, {}, constraints).constraints
  if files.stem(source.path) == parent.name then
    schemas.fail(source, "extend", "rows are known by their spec's name, so an extension needs one of its own")
  end
  if parent.forms[1].extensible == false or parent.forms[1].plain then
    schemas.fail(source, "extend", "%s cannot be extended: its first form has no template with hooks", parent.name)
  end
  return collections.map(parent.forms, function(form)
    local narrowed = { constraints = collections.append(collections.merge(form.constraints), constraints) }
    return form.extensible ~= false and not form.plain
      and setmetatable(collections.merge(form, narrowed), getmetatable(form))
  end)
end

return extension
