-- Defaults for an architecture, a vendor, a type and all devices, from what is known of single devices.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local forms = require "gen.spec.form"
local spaces = require "gen.space.space"

local default_rows = {}

default_rows.BY_TIMES, default_rows.BY_VALUES = "least slowdown", "smallest values"

---@class DeviceResults what is known of one device at one problem
---@field device Identity
---@field slowdowns table<Values, number> time over the device's best time; infinite for a failure
---@field experiments StoredExperiment[]
---@field untimed Values? its row, if that has no time

---@class DeviceGroup
---@field device Identity with empty fields for what its members need not share
---@field members DeviceResults[]

---@param by_device DeviceResults[]
---@return table<string, DeviceGroup>
local function groups_of(by_device)
  local groups = {}
  for _, results in ipairs(by_device) do
    local device = results.device
    for _, shared in ipairs {
      {}, { device.type }, { device.type, device.vendor }, { device.type, device.vendor, device.architecture },
    } do
      local wider = { type = shared[1] or "", vendor = shared[2] or "", architecture = shared[3] or "", name = "" }
      if not collections.index_of(shared, "") then
        groups[db_rows.device_key(wider)] = groups[db_rows.device_key(wider)] or { device = wider, members = {} }
        table.insert(groups[db_rows.device_key(wider)].members, results)
      end
    end
  end
  return groups
end

---One device's row already serves its kin, and what suits one vendor says little about the others.
---@param group DeviceGroup
---@param by_device DeviceResults[]
---@return boolean
local function can_represent(group, by_device)
  local others = collections.filter(by_device, function(each)
    return each.device.vendor ~= by_device[1].device.vendor
  end)
  return #by_device > 1 and (group.device.vendor ~= "" or #others > 0)
end

---Among those that failed nowhere and were measured on the most devices, the least slowdown on average.
---@param group DeviceGroup
---@return table?
local function least_slowdown(group)
  local tallies, best = {}, nil
  for _, results in ipairs(group.members) do
    for values, slowdown in pairs(results.slowdowns) do
      tallies[values] = tallies[values] or { sum = 0 }
      tallies[values].sum = tallies[values].sum + slowdown
      table.insert(tallies[values], results)
    end
  end
  local function beats_best(values, tally)
    if not best or #tally ~= #tallies[best] then return not best or #tally > #tallies[best] end
    if tally.sum ~= tallies[best].sum then return tally.sum < tallies[best].sum end
    return forms.describe(values) < forms.describe(best)
  end
  for values, tally in pairs(tallies) do
    if tally.sum < math.huge and beats_best(values, tally) and can_represent(group, tally) then best = values end
  end
  return best and {
    parameters = best, origin = default_rows.BY_TIMES, devices = #tallies[best],
    slowdown = tonumber(("%.3g"):format(tallies[best].sum / #tallies[best])),
  }
end

---@param parameter Parameter
---@param by_device DeviceResults[]
---@return Value least; of values that are not numbers, the one that the spec lists first
local function smallest(parameter, by_device)
  local function size(value) return math.type(value) and value or collections.index_of(parameter.values, value) end
  local values = collections.map(by_device, function(results) return { results.untimed[parameter.name] } end)
  table.sort(values, function(a, b) return size(a[1]) < size(b[1]) end)
  return values[1][1]
end

---Forms do not mix, so the commonest decides.
---@param group DeviceGroup
---@param spec Spec
---@param modes Values
---@return table?
local function smallest_values(group, spec, modes)
  local form, by_device = spec.forms[1], {}
  for _, each in ipairs(spec.forms) do
    local own = collections.filter(group.members, function(member)
      return member.untimed and member.untimed.FORM == each.name
    end)
    if #own > #by_device then form, by_device = each, own end
  end
  if not can_represent(group, by_device) then return nil end
  local values = { FORM = form.name } ---@type Values
  for _, parameter in ipairs(form.parameters) do values[parameter.name] = smallest(parameter, by_device) end
  local nearest = assert(spaces.new({ form }, modes)):nearest(values)
  return nearest and { parameters = collections.merge(nearest), origin = default_rows.BY_VALUES, devices = #by_device }
end

---The defaults at one problem.
---@param spec Spec
---@param problem { sizes: table<string, integer>, modes: Values }
---@param by_device DeviceResults[] which share one table for each configuration
---@param may_guess boolean whether to take the smallest values where there are no times
---@return Row[]
function default_rows.compute(spec, problem, by_device, may_guess)
  local rows = {}
  for _, group in collections.sorted(groups_of(by_device)) do
    local found = least_slowdown(group) or may_guess and smallest_values(group, spec, problem.modes)
    rows[#rows + 1] = found and collections.merge(found, {
      device = group.device, kernel = spec.name, precision = spec.precision.name, sizes = problem.sizes,
      modes = problem.modes,
    }) or nil
  end
  return rows
end

---@param row Row
---@return boolean
function default_rows.is_imported(row)
  return db_rows.is_default(row) and not row.devices
end

---Of two defaults for the same devices and problem, whether the first rests on at least as much.
---@param new Row
---@param old Row
---@return boolean
function default_rows.supersedes(new, old)
  local function grade(row) return row.slowdown and 3 or default_rows.is_imported(row) and 2 or 1 end
  if grade(new) ~= grade(old) then return grade(new) > grade(old) end
  return (new.devices or 0) >= (old.devices or 0)
end

return default_rows
