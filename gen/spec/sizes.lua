-- A spec's sizes and integers. Both are whole numbers that a call gives, and that plans, extents and rows use alike.
-- An integer, such as a padding or a band width, is checked at values that the spec lists, and has no part in the
-- distance between two problems.
local collections = require "gen.base.collections"
local introspect = require "gen.spec.introspect"
local released = require "gen.spec.released"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"

local sizes = {}

sizes.MOST = 16

---@param value any
---@param least integer
---@return boolean
local function is_whole(value, least)
  return math.type(value) == "integer" and value >= least and value < 1e15
end

---@param source Source
---@param name any
---@param values any
---@return integer default
local function check_integer(source, name, values)
  local all = type(values) == "table" and values[1] and collections.append({ values.default }, values)
  if not (all and schemas.is_identifier(name) and is_whole(values.least or 0, 0))
    or #collections.map(all, function(x) return not is_whole(x, values.least or 0) end) > 0 then
    schemas.fail(source, "integers",
      "'integers' gives each a name and the values to check it at, none below 0 or its 'least', as in "
        .. "{ pad = { 0, 1, 3 } }")
  end
  return values.default or values[1]
end

---The default of every size and integer.
---@param source Source
---@param declared table the spec's `sizes`
---@param integers table
---@return table<string, integer>
function sizes.defaults(source, declared, integers)
  for name, size in collections.sorted(declared) do
    if not schemas.is_identifier(name) or not is_whole(size, 1) then
      schemas.fail(source, "sizes", "'sizes' gives each size a name and a positive whole default, as in { n = 1024 }")
    end
  end
  local defaults = collections.merge(declared)
  for name, values in collections.sorted(integers) do
    if declared[name] then schemas.fail(source, "integers", "'%s' is both a size and an integer", name) end
    defaults[name] = check_integer(source, name, values)
  end
  return defaults
end

---The sizes that `arguments` leaves out, in the order in which their table is written. Where that cannot be known,
---or is not the order that C programs have been given, the order is in doubt.
---@param source Source
---@param declared table<string, integer>
---@param listed any[]
---@param run_again fun(): table the spec's fields
---@return string[] names
---@return string? doubt
function sizes.unlisted(source, declared, listed, run_again)
  local function is_unlisted(name) return not collections.index_of(listed, name) end
  local names = collections.filter(released.size_order(source, declared), is_unlisted)
  if #names < 2 then return names end
  local written = introspect.key_order(names, function() return run_again().sizes end)
  if written and table.concat(written, ",") == table.concat(names, ",") then return names end
  local fields = collections.map(names, function(name) return ("%s = %d"):format(name, declared[name]) end)
  return names, ("the order in which C functions should take the sizes is not clear. List them in 'arguments', or "
    .. "write them out in this file; `sizes = { %s }` keeps the order that Hone 0.1 gave them")
    :format(table.concat(fields, ", "))
end

---@param spec Spec
---@param name string of a size or an integer
---@return integer the least value that a call may give it
function sizes.least(spec, name)
  return spec.integers[name] and spec.integers[name].least or 0
end

---Whether some buffer has no elements at these sizes, which leaves nothing to measure or check.
---@param spec Spec
---@param values table<string, integer>
---@return boolean
local function empties_a_buffer(spec, values)
  local s = sandbox.strict(collections.merge(values, (spec:complete_modes {})), "size or mode")
  return #collections.filter(spec.arguments, function(each)
    local known, rows, columns, batches = pcall(each.shape, each, s)
    return not known or rows < 1 or columns < 1 or batches < 1
  end) > 0
end

---`given`, with the default of each size and integer that it lacks.
---@param spec Spec
---@param given Values
---@return table<string, integer>?
---@return string? reason
function sizes.complete(spec, given)
  local values, zero = collections.merge(spec.sizes), nil
  local function refuse(name)
    return nil, ("the %s must be a %s of at most 15 digits, not %s"):format(
      (spec.integers[name] and "integer " or "size ") .. name,
      spec.integers[name] and ("whole number, from %d and"):format(sizes.least(spec, name)) or "positive whole number",
      given[name])
  end
  for name, value in collections.sorted(given) do
    if not values[name] then
      local names = spec.size_names[1] and table.concat(spec.size_names, ", ") or "none"
      return nil, ("%s has no size '%s'; it has %s"):format(spec.name, name, names)
    end
    values[name] = tonumber(value) and math.tointeger(tonumber(value))
    if not is_whole(values[name], sizes.least(spec, name)) then return refuse(name) end
    zero = zero or values[name] == 0 and not spec.integers[name] and name
  end
  if zero and empties_a_buffer(spec, values) then return refuse(zero) end
  return values
end

return sizes
