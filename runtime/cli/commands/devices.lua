local collections = require "gen.base.collections"
local common = require("runtime.cli.options").common
local devices = require "runtime.tune.workers.devices"
local matrix_units = require "runtime.cli.matrix_units"
local output = require "runtime.cli.output"
local pools = require "runtime.tune.workers.pool"

---@type Command
return {
  summary = "List the OpenCL devices, under the names by which Hone knows them",
  examples = {
    { purpose = "List this machine's devices, each with the index that --device takes", line = "hone devices" },
  },
  options = { common.launcher },
  run = function(given)
    local all = {}
    for _, launcher in ipairs(given.launcher or { false }) do
      collections.append(all, devices.list(pools.new(), launcher or nil))
    end
    local rows = collections.map(all, function(device)
      local identity, facts = device.identity, device.facts
      return {
        device.index, identity.type, identity.vendor, identity.architecture, identity.name, device.driver, facts.units,
        facts.group_size, facts.local_bytes // 1024 .. " KiB",
        devices.lacks(device, { "cl_khr_fp64" }) and "no" or "yes",
      }
    end)
    table.insert(rows, 1, {
      "index", "type", "vendor", "architecture", "name", "driver", "units", "group", "local", "doubles",
    })
    local text = output.columns(rows)
    local listed = collections.map(all, function(device)
      local waiting = matrix_units.waiting(device)
      text = text .. matrix_units.advice(device, waiting)
      return collections.merge(device.identity, device.facts, {
        index = device.index, driver = device.driver, extensions = device.extensions, family = device.family,
        instructions_waiting = waiting,
      })
    end)
    return { text = text, data = { devices = listed } }
  end,
}
