-- Parts: named pieces of a spec's space, each with the problems that it is tuned at. They are what
-- `hone tune all` goes through.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local precisions = require "gen.number.precision"
local schemas = require "gen.base.schema"
local specs = require "gen.spec.spec"

local part = {}

---@class Part
---@field name string
---@field description string
---@field spec Spec
---@field pinned Values
---@field problems { sizes: table<string, integer>, modes: Values }[]

local schema = { description = "string?", set = "table?", modes = "table?", problems = "table?" }

---@param spec Spec
---@param name string
---@param fields table
---@return Part
local function build(spec, name, fields)
  local function or_fail(result, reason)
    return result or schemas.fail(spec.source, name, "%s", reason)
  end
  local mismatch = schemas.mismatch(fields, schema, "a part")
  or_fail(not mismatch, mismatch)
  local problems = collections.map(fields.problems or { {} }, function(given)
    local sizes, modes = {}, collections.merge(fields.modes)
    for key, value in pairs(given) do (spec.declared_modes[key] and modes or sizes)[key] = value end
    return { sizes = or_fail(spec:complete_sizes(sizes)), modes = or_fail(spec:complete_modes(modes)) }
  end)
  or_fail(#problems > 0, "'problems' is empty")
  local description = fields.description or spec.description
  return { name = name, description = description, spec = spec, pinned = fields.set or {}, problems = problems }
end

---A spec's parts. A spec that declares none has one: its whole space, at its default problem. Parts that fix some
---parameters come first, so that a part which searches all the forms can start from their winners.
---@param spec Spec
---@return Part[]
function part.all(spec)
  -- A spec that borrows its rows is tuned through its lender.
  local declared = spec.parts or (spec.lender or spec.extension) and {} or { [spec.name] = {} }
  local all = collections.map(collections.keys(declared), function(name) return build(spec, name, declared[name]) end)
  local function rank(each) return ("%d %9d %s"):format(next(each.pinned) and 0 or 1, #each.problems, each.name) end
  table.sort(all, function(a, b) return rank(a) < rank(b) end)
  return all
end

---The part that a name or a path on the command line stands for.
---@param name string
---@param precision Precision
---@return Part?
---@return string? lacking why it does not exist in this precision
function part.find(name, precision)
  local function named(spec, wanted)
    return collections.filter(part.all(spec), function(each) return each.name == wanted end)[1]
  end
  if specs.exists(name) then
    local spec, lacking = specs.load(name, precision)
    return spec and (named(spec, spec.name) or build(spec, spec.name, {})), lacking
  end
  local known = {}
  for _, family in ipairs(specs.names()) do
    local spec, lacking = specs.load(family, precision)
    local model = spec
    for _, other in ipairs(precisions.all()) do model = model or specs.load(family, other) end
    assert(model, "a shipped spec exists in no precision")
    if named(model, name:lower()) then return spec and named(spec, name:lower()), lacking end
    collections.append(known, collections.keys(collections.merge(model.parts, { [family] = true })))
  end
  return errors.usage("unknown kernel '%s'; there are %s", name, table.concat(known, ", "))
end

return part
