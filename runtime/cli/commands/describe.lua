local binding = require "gen.emit.binding"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local options = require "runtime.cli.options"
local own_rows = require "runtime.tune.store.own_rows"
local precisions = require "gen.number.precision"
local spec_files = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local table_entries = require "gen.emit.table_entries"
local target = require "runtime.cli.target"

local FORMAT = 1 -- of what --json prints, by which a binding lays out its calls

---Whether `name` is a routine of the spec, with or without the letters of its precision.
---@param spec Spec
---@param name string
---@return boolean
local function has_routine(spec, name)
  local prefix = spec.precision.prefix
  return spec.routines[name] ~= nil or name:sub(1, #prefix) == prefix and spec.routines[name:sub(#prefix + 1)] ~= nil
end

---The shipped spec that has a routine. Loading them all would be slow, so those with a like name go first.
---@param name string
---@return string
local function shipped_owner(name)
  local all = spec_files.names()
  local alike = collections.filter(all, function(each) return name:find(each:sub(2, 5), 1, true) end)
  local function unprefixed_in(spec)
    return spec and #collections.filter(precisions.all(), function(precision)
      return has_routine(collections.merge(spec, { precision = precision }), name)
    end) > 0
  end
  for _, each in ipairs(collections.append(alike, all)) do
    for _, precision in ipairs { "complex-single", "single" } do
      if unprefixed_in((spec_files.load(each, precisions.load(precision)))) then return each end
    end
  end
  return target.usable(nil, ("there is no routine '%s'; a spec of yours goes by the name of its file"):format(name))
end

---The tables that libhone does not have, each after its callees.
---@param specs Spec[]
---@param given table
---@return table[]
local function own_tables(specs, given)
  local function is_own(spec) return not stores.is_shipped(spec) end
  return collections.map(spec_files.with_callees(collections.filter(specs, is_own), is_own), function(spec)
    return binding.table(spec, table_entries.entries(spec, (own_rows.for_table(spec, given.no_verify))))
  end)
end

---@param routine table
---@return string
local function signature(routine)
  local parameters = collections.map(routine.parameters, function(each)
    local values = each.values and table.concat(collections.map(each.values, tostring), "|")
    local element = each.element and (each.element.native and each.element.dtype or each.element.opencl)
    return each.name .. ": " .. (values or element or each.c_type)
      .. (each.element and each.kind ~= "scalar" and " " .. each.shape or "")
  end)
  return ("%s in %s\n  %s\n"):format(routine.name, routine.precision, table.concat(parameters, ", "))
end

---@param given table
---@return Report
local function run(given)
  local name, lacking = given[1], nil
  local is_file = files.is_path(name)
  local owner = is_file and name or shipped_owner(name)
  local specs = collections.map(target.precisions(given), function(precision)
    local spec, reason = spec_files.load(owner, precision)
    lacking = lacking or reason
    return spec and (is_file or has_routine(spec, name)) and spec
  end)
  if #specs == 0 then errors.fail("%s", lacking or ("there is no %s in that precision"):format(name)) end
  local routines = {}
  for _, spec in ipairs(specs) do
    collections.append(routines, collections.filter(binding.routines(spec), function(routine)
      return is_file or name == routine.name or name == routine.prefix .. routine.name
    end))
  end
  return {
    text = table.concat(collections.map(routines, signature)),
    data = { format = FORMAT, routines = routines, tables = given.json and own_tables(specs, given) or nil },
  }
end

---@type Command
return {
  summary = "Show a routine's parameters, as a binding for another language needs them",
  operand = "ROUTINE|SPEC.lua",
  examples = {
    { purpose = "Show what GEMM takes", line = "hone describe gemm" },
    { purpose = "Get all that is needed to call a kernel of your own", line = "hone describe smooth.lua --json" },
  },
  options = {
    collections.merge(options.common.precision, { value = "P,...|all" }),
    collections.merge(options.common.no_verify, { help = "with --json, put unverified rows into the tables too" }),
  },
  run = run,
}
