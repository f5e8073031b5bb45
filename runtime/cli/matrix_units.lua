-- Matrix instructions that a device has, but that GEMM will not use until a tuning has checked them there.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local devices = require "runtime.tune.workers.devices"
local instructions = require "gen.spec.instruction"
local own_rows = require "runtime.tune.store.own_rows"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"

local matrix_units = {}

---@param device Device
---@param precision Precision
---@return boolean
local function has_only_unproven(device, precision)
  local present = collections.filter(instructions.of_precision(precision), function(each)
    return each.need({ device = device.facts }).condition ~= 0 and not devices.lacks(device, each.extensions)
  end)
  return #present > 0 and #collections.filter(present, function(each) return each.proven end) == 0
    and not devices.lacks(device, precision.extensions)
end

---@param device Device
---@param precision Precision
---@return boolean
local function is_tuned(device, precision)
  local spec = assert(specs.load("xgemm", precision))
  return #collections.filter(collections.append(own_rows.list(spec), own_rows.searched(spec)), function(row)
    return db_rows.is_on(row, device.identity) and row.state == "verified"
  end) > 0
end

---The names of the precisions in which a GPU's instructions are waiting.
---@param device Device
---@return string[]
function matrix_units.waiting(device)
  return collections.map(device.identity.type == "gpu" and precisions.all() or {}, function(precision)
    return has_only_unproven(device, precision) and not is_tuned(device, precision) and precision.name
  end)
end

---@param device Device
---@param waiting string[]
---@return string lines for `hone devices`
function matrix_units.advice(device, waiting)
  if #waiting == 0 then return "" end
  return ("\nDevice %d has matrix or dot-product instructions that GEMM will use only once they are checked on it:\n"
    .. "  hone tune xgemm --device %d --precision %s\n"):format(device.index, device.index,
    table.concat(waiting, ","))
end

return matrix_units
