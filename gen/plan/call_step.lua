-- Calls of a spec, from a plan or a routine: the value that each of the callee's slots gets.
local buffer_view = require "gen.plan.buffer_view"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local sexpr = require "gen.base.sexpr"

local call_step = {}

local MAX_WIDENED, MAX_WIDENED_BYTES = 4, 32

---The values of a spec's slots for a call: its sizes, then each scalar, and four for each buffer.
---@param callee Spec
---@param lookup fun(name: string): any
---@param pass_scalar? fun(given: Expression, element: Element): any
---@return any[]
function call_step.slot_values(callee, lookup, pass_scalar)
  local values = collections.map(callee.size_names, function(name)
    return expression.of(lookup(name) or callee.sizes[name])
  end)
  for _, each in ipairs(callee.arguments) do
    local given, element = lookup(each.name), each:element(callee.precision)
    if each.kind == "scalar" then
      if not (type(given) == "number" or expression.is_scalar(given)) then
        errors.at_caller("%s needs a scalar or a number for %s", callee.name, each.name)
      end
      values[#values + 1] = type(given) == "number" and element:encode(given)
        or pass_scalar and pass_scalar(given, element) or given
    else
      if not buffer_view.is(given) or given.is_local or given.pixel_type or given.image ~= each.image then
        errors.at_caller("%s needs %s for %s", callee.name, each.image and "an " .. each.image or "a buffer", each.name)
      end
      if given.element.word.opencl ~= element.word.opencl or given.element.bytes ~= element.bytes then
        errors.at_caller("%s holds another type than %s takes for %s", given.name, callee.name, each.name)
      end
      if each.access ~= "in" and not given.writable then
        errors.at_caller("%s would write to %s", callee.name, given.name)
      end
      collections.append(values, { sexpr.symbol(given.name) })
      collections.append(values, collections.map({ given.offset, given.ld, given.stride }, expression.of))
      if each.inner and not given.outer_stride then
        errors.at_caller("%s needs a tensor for %s: give it an 'outer_stride'", callee.name, each.name)
      end
      values[#values + 1] = each.inner and expression.of(given.outer_stride)
    end
  end
  return values
end

---@param planner Planner
---@param step table
---@return any[]
function call_step.node(planner, step)
  local callee = step.name == planner.spec.name and planner.spec or planner.spec.callees[step.name]
  if not callee then errors.at_caller("'%s' must be listed in the spec's 'calls'", step.name) end
  local given_modes = {}
  for name, value in collections.sorted(step.given) do
    if callee.declared_modes[name] then
      given_modes[name] = value
    elseif not collections.index_of(collections.map(callee.signature, function(item) return item.name or item end),
      name) then
      errors.at_caller("%s has no argument '%s'", callee.name, name)
    end
  end
  local modes, reason = callee:complete_modes(given_modes)
  if not modes then errors.at_caller("%s", reason) end
  local widened = 0
  local function pass_scalar(given, wanted) -- a real one gains zeros for its other parts
    local own = planner:scalar_element(given)
    if not (own and own.parts == 1 and wanted.parts > 1 and own.word == wanted.word) then return nil end
    widened = widened + 1
    if widened > MAX_WIDENED or wanted.bytes > MAX_WIDENED_BYTES then
      errors.at_caller("a call can widen at most %d real scalars, to at most %d bytes", MAX_WIDENED, MAX_WIDENED_BYTES)
    end
    return { "widen", given, own.bytes }
  end
  local function lookup(name) return planner:note_scratch(step.given[name]) end
  local values = call_step.slot_values(callee, lookup, pass_scalar)
  return { "call", callee.name, collections.assignments(modes), sexpr.list("arguments", values) }
end

return call_step
