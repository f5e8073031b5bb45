-- A spec's interface as the library reads it: slots, arguments, the shapes in each mode, and routines.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local entry_points = require "gen.emit.entry_point"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local image = require "gen.plan.image"
local plan = require "gen.plan.plan"
local sandbox = require "gen.base.sandbox"
local sexpr = require "gen.base.sexpr"
local sizes = require "gen.spec.sizes"
local test_data = require "gen.emit.test_data"

local interface = {}

---@param spec Spec
---@return any[]
local function slots(spec)
  local names = collections.append(collections.map(plan.POSITIONAL_FACTS, function(fact) return "device." .. fact end),
    spec.size_names)
  for _, each in ipairs(spec.arguments) do
    local companions = argument.companions(each.name, each.kind)
    collections.append(names, each.kind == "scalar" and { each.name } or {
      each.name, companions.offset, companions.ld, companions.stride, each.inner and argument.outer_stride(each.name),
    })
  end
  return sexpr.list("names", collections.map(collections.append(names, { "fill.i", "fill.j" }), sexpr.symbol))
end

---@param spec Spec
---@return any[]|false
local function integers(spec)
  return next(spec.integers) ~= nil and sexpr.list("integers", collections.map(spec.size_names, function(name)
    return spec.integers[name] and collections.append({ "values", sexpr.symbol(name) }, spec.integers[name])
  end))
end

---@param spec Spec
---@return any[]|false # the least value of each size and integer, unless all are 0
local function least_values(spec)
  local values = collections.map(spec.size_names, function(name) return sizes.least(spec, name) end)
  return math.max(0, table.unpack(values)) > 0 and sexpr.list("least", values)
end

---What selection measures distances in, if the spec says. A row has only sizes, so nothing else may count.
---@param spec Spec
---@param modes Values
---@return any[]|false
local function coordinates(spec, modes)
  local s = collections.merge(modes)
  for name in pairs(spec.sizes) do s[name] = expression.symbol(name) end
  return spec.selects_by ~= nil and errors.with_location(spec.selects_by, nil, function()
    local given = spec.selects_by(sandbox.strict(s, "size, integer or mode"))
    if type(given) ~= "table" or expression.is_symbolic(given) or #given > sizes.MOST then
      errors.at_caller("'selects_by' must return a list of at most %d expressions", sizes.MOST)
    end
    return sexpr.list("coordinates", collections.map(given, expression.of))
  end)
end

---A list without the parts that are false.
---@param parts any[]
---@return any[]
local function present(parts)
  return collections.filter(parts, function(part) return part end)
end

---@param spec Spec
---@param modes Values
---@param with_data boolean
---@return any[]
local function write_mode(spec, modes, with_data)
  local s, name = plan.symbolic_problem(spec, modes), collections.assignments(modes)
  local function condition(test, otherwise)
    if not test then return otherwise end
    return errors.with_location(test, spec.precision.name .. " " .. name, function()
      plan.check_not_folded(spec, s, test)
      return expression.condition(test(s))
    end)
  end
  local shapes = collections.map(spec.arguments, function(each)
    local rows, columns, batches = each:shape(s)
    local unread = condition(each.unread, 0)
    if each.inner then
      local inner, outer = each:batch_shape(s)
      return { "tensor", rows, columns, outer, unread, inner, s[each.name].outer_stride }
    end
    return each.kind == "scalar" and { "scalar" } or { "shape", rows, columns, batches, unread }
  end)
  local legal = condition(spec.legal, 1)
  return present {
    "mode", name, sexpr.list("shapes", shapes), { "legal", legal, tostring(legal) },
    { "empty", condition(spec.empty, 0) }, { "degenerate", condition(spec.degenerate, 0) },
    coordinates(spec, modes), test_data.declared_tolerance(spec, modes),
    with_data and test_data.for_table(spec, modes, s) or false,
  }
end

---@param spec Spec
---@param searched table<string, boolean> the modes that `hone_search` needs test data for
---@return string
function interface.write(spec, searched)
  local default_modes = assert(spec:complete_modes {})
  local modes = collections.map(spec:all_modes(), function(each)
    return write_mode(spec, each, searched[collections.assignments(each)])
  end)
  return sexpr.write_indented(present {
    "interface", slots(spec),
    sexpr.list("sizes", collections.map(spec.size_names, function(name) return spec.sizes[name] end)),
    integers(spec), least_values(spec), { "default", collections.assignments(default_modes) },
    sexpr.list("arguments", collections.map(spec.arguments, function(each)
      local access = each.offsets_of and "offsets" or each.on_host and "host" or each.access
      local element = each:element(spec.precision)
      return present {
        each.image and "image" or each.kind, sexpr.symbol(each.name), access, element:describe(),
        each.image ~= nil and image.pixels(each.image, element),
        each.inner ~= nil and { "tensor" }, each.in_place ~= nil and { "in_place", sexpr.symbol(each.in_place) },
      }
    end)),
    sexpr.list("modes", modes),
    sexpr.list("routines", collections.map(entry_points.all(spec), function(each) return each.node end)),
  })
end

return interface
