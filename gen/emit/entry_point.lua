-- Routines: the C entry points of a spec. A routine's choices, such as the layout, pick one of its cases;
-- a case is a call of the spec, with the routine's arguments in their places.
local argument = require "gen.plan.argument"
local buffer_view = require "gen.plan.buffer_view"
local call_step = require "gen.plan.call_step"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local sexpr = require "gen.base.sexpr"

local entry_points = {}

---@class Formal one C parameter
---@field name string
---@field c_type string
---@field kind "integer"|"buffer"|"scalar"|"scalars"|"array" the last two are host arrays; scalars are the precision's
---@field item string the argument that it belongs to

---@class Case the call of the spec that one combination of a routine's choices makes
---@field modes Values
---@field argument fun(name: string): any what is passed for one of the spec's sizes or arguments; nil for its default

---@class Routine
---@field name string
---@field description string?
---@field formals Formal[]
---@field choices Choice[]
---@field cases table<string, Case> by the choices' values, as in "layout=row,trans=N"
---@field declared table<string, Argument> by the routine's names for them
---@field node any[] for the library

local schema = { description = "string?", arguments = "table?", call = "function?" }

---@alias Choice { name: string, values: { [integer]: Value, refuses: Value? }, first: integer }

---@class Signature
---@field formals Formal[]
---@field choices Choice[]
---@field values table<string, any> the symbol or view for each argument
---@field declared table<string, Argument>

---@param spec Spec
---@param items any[]
---@param buffer Argument
---@param add fun(name: string, c_type: string, kind: string?)
---@return View
local function add_buffer(spec, items, buffer, add)
  local names, given = argument.companions(buffer.name, buffer.kind), buffer_view.of_argument(buffer, spec.precision)
  if buffer.on_host then
    -- A table of offsets stands in the place of its buffer's offset.
    local c_type = ("const %s *"):format(buffer:element(spec.precision):c_type())
    if not buffer.offsets_of then add(buffer.name, c_type, buffer.type == "scalar" and "scalars" or "array") end
    return given
  end
  local has_offsets = #collections.filter(spec.arguments, function(each) return each.offsets_of == buffer.name end) > 0
  add(buffer.name, "cl_mem", "buffer")
  if buffer.image then return given end
  if has_offsets then
    add(buffer.name .. "_offsets", "const size_t *", "array")
    given = given:with { offset = 0 }
  elseif buffer.kind ~= "array" then
    add(names.offset, "size_t")
  end
  if buffer.kind == "vector" and buffer.columns == 1 then
    given = given:with { ld = 1 }
  elseif buffer.kind ~= "array" then
    add(names.ld, buffer.kind == "vector" and "ptrdiff_t" or "size_t")
  end
  -- A routine that leaves out the number of batches takes no strides.
  if has_offsets or not buffer.batches
    or spec.sizes[buffer.batches] and not collections.index_of(items, buffer.batches) then
    return given:with { stride = 0 }
  end
  add(names.stride, "size_t")
  if buffer.inner then add(argument.outer_stride(buffer.name), "size_t") end
  return given
end

local passed_schema = { name = "string", passed_as = "string?", dense = "boolean?" }

---A buffer that a routine takes with only an offset. Its steps follow from its shape in each case.
---@param spec Spec
---@param buffer Argument
---@param add fun(name: string, c_type: string, kind: string?)
---@return fun(s: table): View
local function add_dense_buffer(spec, buffer, add)
  add(buffer.name, "cl_mem", "buffer")
  if buffer.kind ~= "array" then add(argument.companions(buffer.name, buffer.kind).offset, "size_t") end
  return function(s)
    local rows, columns = buffer:shape(s)
    return buffer_view.of_argument(buffer, spec.precision):with {
      ld = expression.vocabulary.max(rows, 1), stride = buffer.batches and rows * columns or 0,
      outer_stride = buffer.inner and rows * columns * buffer:batch_shape(s),
    }
  end
end

---@param spec Spec
---@param items any[] names from the spec, choices such as `{ "row", "column", name = "layout" }`, and arguments that
---are passed in a way of their own, such as `{ name = "AP", passed_as = "A", dense = true }`
---@return Signature
local function read_signature(spec, items)
  local signature, by_name = { formals = {}, choices = {}, values = {}, declared = {} }, {}
  for _, each in ipairs(spec.arguments) do by_name[each.name] = each end
  for _, item in ipairs(items) do
    local name = type(item) == "table" and item.name or item
    local function add(formal, c_type, kind)
      table.insert(signature.formals, { name = formal, c_type = c_type, kind = kind or "integer", item = name })
    end
    local passed = type(item) == "table" and item[1] == nil and item or { name = name }
    local problem = schemas.mismatch(passed, passed_schema, "a routine's argument")
    if problem then errors.at_caller("%s", problem) end
    local own = passed.passed_as or name
    local choice = type(item) == "table" and item[1] ~= nil and item or spec.declared_modes[name]
    local declared = by_name[own] and by_name[own]:renamed(name)
    signature.declared[name] = declared
    if choice then
      table.insert(signature.choices, { name = name, values = choice, first = choice.first or 0 })
      add(name, choice.c_type or "int")
    elseif declared and declared.kind ~= "scalar" then
      signature.values[name] = passed.dense and not declared.image and add_dense_buffer(spec, declared, add)
        or add_buffer(spec, items, declared, add)
    elseif declared or spec.sizes[own] then
      signature.values[name] = declared and expression.scalar(name) or expression.symbol(name)
      local element = declared and declared:element(spec.precision)
      if element and element.fields then
        add(name, "const void *", "array")
      else
        add(name, element and element:c_type() or "size_t", element and "scalar")
      end
    else
      errors.at_caller("the spec has no argument '%s'", own)
    end
    signature.values[own] = signature.values[own] or signature.values[name]
  end
  return signature
end

---@param spec Spec
---@param signature Signature
---@param chosen Values
---@param changes table modes by value, and arguments by the routine's name for them or as a number
---@return Case
local function read_case(spec, signature, chosen, changes)
  local wanted = {}
  for name in pairs(spec.declared_modes) do wanted[name] = collections.merge(chosen, changes)[name] end
  local modes, reason = spec:complete_modes(wanted)
  if not modes then errors.at_caller("%s", reason) end
  local function passed_for(name)
    local change = changes[name] or name
    local value = type(change) == "number" and change or signature.values[change]
    if type(value) ~= "function" then return value end
    local s = collections.merge(modes)
    for size, default in pairs(spec.sizes) do s[size] = passed_for(size) or default end
    return value(sandbox.strict(s, "size, integer or mode"))
  end
  return { modes = modes, argument = passed_for }
end

---A routine that does not take an optional buffer's integer sets it by whether the buffer is NULL.
---@param spec Spec
---@param case Case
---@return any[]
local function case_values(spec, case)
  local values = call_step.slot_values(spec, case.argument)
  for _, each in ipairs(spec.arguments) do
    if each.given and not case.argument(each.given) then
      local buffer = case.argument(each.name)
      values[collections.index_of(spec.size_names, each.given)] = { "given", sexpr.symbol(buffer.name) }
    end
  end
  return values
end

---@param spec Spec
---@param name string
---@param fields table
---@return Routine
local function build(spec, name, fields)
  local problem = schemas.mismatch(fields, schema, "a routine")
  if problem or not schemas.is_identifier(name) then
    errors.at_caller("%s", problem or "a routine needs a name that C would accept")
  end
  local signature = read_signature(spec, fields.arguments or collections.map(spec.signature, function(item)
    return item.name or item
  end))
  local cases = {}
  local calls = collections.map(collections.combinations(signature.choices), function(chosen)
    for _, choice in ipairs(signature.choices) do
      if chosen[choice.name] == choice.values.refuses then return { "refuse", choice.name } end
    end
    local changes = fields.call and fields.call(sandbox.strict(chosen, "choice")) or {}
    local case = read_case(spec, signature, chosen, changes)
    cases[collections.assignments(chosen)] = case
    return { "call", spec.name, collections.assignments(case.modes), sexpr.list("arguments", case_values(spec, case)) }
  end)
  local node = {
    "routine", name,
    sexpr.list("names", collections.map(signature.formals, function(formal) return sexpr.symbol(formal.name) end)),
    sexpr.list("choices", collections.map(signature.choices, function(choice)
      return { "choice", sexpr.symbol(choice.name), choice.first, #choice.values }
    end)),
    sexpr.list("cases", calls),
  }
  return {
    name = name, description = fields.description, formals = signature.formals, choices = signature.choices,
    cases = cases, declared = signature.declared, node = node,
  }
end

---@param spec Spec
---@return Routine[]
function entry_points.all(spec)
  return collections.map(collections.keys(spec.routines), function(name)
    local context = ("routine %s, precision %s"):format(name, spec.precision.name)
    return errors.with_location(schemas.locate(spec.source, name), context, build, spec, name, spec.routines[name])
  end)
end

return entry_points
