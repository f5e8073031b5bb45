-- A spec's interface as the library reads it: slots, arguments, the shapes in each mode, and routines.
local argument = require "gen.plan.argument"
local data = require "gen.emit.test_data"
local expression = require "gen.plan.expression"
local mistake = require "gen.base.errors"
local plan = require "gen.plan.plan"
local routine = require "gen.emit.entry_point"
local tables = require "gen.base.collections"
local tree = require "gen.base.sexpr"

local interface = {}

---@param spec Spec
---@return any[]
local function slots(spec)
  local names = tables.append(tables.map(plan.DEVICE_FACTS, function(fact) return "device." .. fact end),
    spec.size_names)
  for _, each in ipairs(spec.arguments) do
    local companions = argument.companions(each.name, each.kind)
    tables.append(names, each.kind == "scalar" and { each.name } or {
      each.name, companions.offset, companions.ld, companions.stride,
    })
  end
  return tree.list("names", tables.map(tables.append(names, { "fill.i", "fill.j" }), tree.word))
end

---@param spec Spec
---@param modes Values
---@param with_data boolean
---@return any[]
local function write_mode(spec, modes, with_data)
  local s, name = plan.symbolic_problem(spec, modes), tables.assignments(modes)
  local function condition(test, otherwise)
    if not test then return otherwise end
    return mistake.protect(test, spec.precision.name .. " " .. name, function()
      plan.check_not_folded(spec, s, test)
      return expression.of(test(s))
    end)
  end
  local shapes = tables.map(spec.arguments, function(each)
    local rows, columns, batches = each:shape(s)
    return each.kind == "scalar" and { "scalar" } or { "shape", rows, columns, batches, condition(each.unread, 0) }
  end)
  local legal = condition(spec.legal, 1)
  return {
    "mode", name, tree.list("shapes", shapes), { "legal", legal, tostring(legal) },
    { "empty", condition(spec.empty, 0) }, { "degenerate", condition(spec.degenerate, 0) },
    with_data and data.make(spec, spec.sizes, modes, s, {}).node or nil,
  }
end

---@param spec Spec
---@param searched table<string, boolean> the modes that `hone_search` needs test data for
---@return string
function interface.write(spec, searched)
  local default_modes = assert(spec:complete_modes {})
  local modes = tables.map(spec:all_modes(), function(each)
    return write_mode(spec, each, searched[tables.assignments(each)])
  end)
  return tree.write_indented {
    "interface", slots(spec),
    tree.list("sizes", tables.map(spec.size_names, function(name) return spec.sizes[name] end)),
    { "default", tables.assignments(default_modes) },
    tree.list("arguments", tables.map(spec.arguments, function(each)
      return { each.kind, tree.word(each.name), each.access, each:element(spec.precision):describe() }
    end)),
    tree.list("modes", modes),
    tree.list("routines", tables.map(routine.all(spec), function(each) return each.node end)),
  }
end

return interface
