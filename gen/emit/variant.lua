-- Variants: a spec expanded for a precision, modes and a configuration.
local collections = require "gen.base.collections"
local cost = require "gen.plan.cost"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local hooks = require "gen.emit.hooks"
local opencl_helpers = require "gen.number.opencl_helpers"
local plain_source = require "gen.spec.plain_source"
local plan = require "gen.plan.plan"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local sexpr = require "gen.base.sexpr"
local space = require "gen.space.space"
local spec_file = require "gen.spec.spec_file"
local template = require "gen.base.template"

local variant = {}

---@class Variant
---@field values Values
---@field parameters string the same, as text
---@field source string
---@field origins string[] the template's `file:line` for each line of the source
---@field kernels string[] those that it launches
---@field plan string with the build options, needs and edits
---@field cost Terms?

local HELPERS_MARK = "\0"

---Replaces the line that `${helpers}` wrote with what the rest of the text needs.
---@param expansion Expansion
---@param spec Spec
---@param form Form
local function insert_helpers(expansion, spec, form)
  local at, precision, buffers = collections.index_of(expansion.lines, HELPERS_MARK), spec.precision, {}
  if not at then return end
  for _, each in ipairs(spec.arguments) do buffers[each.name] = each:element(precision) end
  table.remove(expansion.lines, at)
  local origin = table.remove(expansion.origins, at)
  local text = errors.with_location(origin, nil, opencl_helpers.needed_by, precision,
    table.concat(expansion.lines, "\n"), buffers, form.suits == "cpu")
  for line in text:gmatch("[^\n]*") do
    table.insert(expansion.lines, at, line)
    table.insert(expansion.origins, at, precision.source.path .. ":1")
    at = at + 1
  end
end

---@param spec Spec
---@param form Form
---@param names table<string, any> parameters, modes and derived values
---@param signatures table<string, string>
---@return Expansion
local function expand_source(spec, form, names, signatures)
  local source = spec.templates[form.template]
  local globals = collections.merge(names, {
    precision = spec_file.precision_facts(spec.precision),
    helpers = HELPERS_MARK,
    launches = function(name) return signatures[name] ~= nil end,
    kernel = function(name)
      return signatures[name] or errors.at_caller("the plan launches no kernel called '%s'", name)
    end,
  })
  local extension, conclude = hooks.new(spec, globals)
  -- A released template may have its own use for this name.
  local newer = { extension = extension }
  local expansion = errors.with_location(source.path .. ":1", nil, template.expand, source, globals, spec.templates,
    newer)
  conclude(expansion)
  insert_helpers(expansion, spec, form)
  return expansion
end

---@param spec Spec
---@param form Form
---@param modes Values
---@param values Values
---@return Variant
local function expand_form(spec, form, modes, values)
  local parameters = forms.describe(values)
  local context = table.concat({ spec.name, spec.precision.name, parameters, collections.assignments(modes) }, " ")
  return errors.with_location(form.launch, context:gsub("%s+$", ""), function()
    local names = form:with_derived(collections.merge(values, modes))
    local p = sandbox.strict(names, "parameter")
    local built = plan.build(spec, form, p, modes)
    local expansion, options
    if form.opencl then
      expansion, options = plain_source.expand(form.opencl, names)
    else
      expansion, options = expand_source(spec, form, names, built.signatures), {}
    end
    options[#options + 1] = form.options and form.options(p) or nil
    options[#options + 1] = form:is_respelt_by(values) and "-DHONE_FMA=" .. values.MUL_ADD or nil
    local extensions = collections.append(collections.merge(spec.precision.extensions), form:needed_extensions(p))
    local fields = collections.append({
      sexpr.list("extensions", extensions),
      { "options", options[1] and table.concat(options, " ") },
      sexpr.list("edits", collections.map(form.edits or {}, function(edit) return { "replace", edit[1], edit[2] } end)),
    }, built.fields)
    return {
      values = values, parameters = parameters, source = table.concat(expansion.lines, "\n") .. "\n",
      origins = expansion.origins, kernels = collections.keys(built.signatures),
      cost = cost.terms(spec, form, p, modes),
      plan = sexpr.write_indented(sexpr.list("plan", collections.filter(fields, function(field)
        return #field > 1
      end))),
    }
  end)
end

---@param spec Spec
---@param modes Values
---@param values Values a valid configuration
---@return Variant
function variant.expand(spec, modes, values)
  return expand_form(spec, assert(spec:form_of(values)), modes, values)
end

---The valid configuration of a form that is nearest to its defaults, with `pinned` held.
---@param form Form
---@param modes Values
---@param pinned Values?
---@return Values?
---@return string? reason
function variant.default_values(form, modes, pinned)
  local values, reason = form:complete(pinned or {})
  if not values or not form:broken_constraint(values, modes) then return values, reason end
  local nearest = assert(space.new({ form }, modes, { pinned = pinned })):nearest(values)
  if nearest then return collections.merge(nearest) end
  return nil, "no configuration meets the constraint at "
    .. errors.definition(form:broken_constraint(values, modes) --[[@as function]])
end

---The configuration that every legal call can fall back on: the first form's default.
---@param spec Spec
---@param modes Values
---@return Values
function variant.fallback_values(spec, modes)
  local values, reason = variant.default_values(spec.forms[1], modes)
  if not values then schemas.fail(spec.forms[1].source, "constraints", "%s", reason) end
  return values
end

---The further fallbacks, for devices and drivers that refuse the work-groups of the first.
---@param spec Spec
---@param modes Values
---@return Values[]
function variant.narrower_fallbacks(spec, modes)
  local first = spec.forms[1]
  return collections.map(first.narrower or {}, function(settings)
    local values, reason = variant.default_values(first, modes, settings)
    return values or schemas.fail(first.source, "narrower", "%s", reason)
  end)
end

---The spec's reference kernel. It gets no parameters, unless its file is the fallback's and so needs the defaults.
---@param spec Spec
---@param modes Values
---@return Variant
function variant.reference(spec, modes)
  local form, fallback = assert(spec.reference_form), variant.expand(spec, modes, variant.fallback_values(spec, modes))
  local own = spec.forms[1].opencl
  local shared = own and own.sources[1].text == form.opencl.sources[1].text
  local made = expand_form(spec, form, modes, shared and fallback.values or {})
  for _, name in ipairs(shared and made.kernels or {}) do
    if collections.index_of(fallback.kernels, name) then
      errors.fail("%s: %s is the kernel being tuned, so it cannot be its own reference",
        errors.definition(form.launch), name)
    end
  end
  return made
end

---Puts the template's `file:line` in place of the source's line numbers in a compiler's log.
---@param expanded Variant
---@param log string
---@return string
function variant.trace_log(expanded, log)
  -- PoCL adds where a macro was spelt, and Clang has names of its own for the text that it puts first.
  return (log:gsub(" <Spelling=[^\n]-%d>", ""):gsub("([^%s:]+):(%d+):%d+: ", function(file, line)
    local origin = file ~= "line>" and file ~= "<built-in>" and not file:match("%.h$")
      and expanded.origins[tonumber(line)]
    return origin and origin .. ": "
  end))
end

return variant
