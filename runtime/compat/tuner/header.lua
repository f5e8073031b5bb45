-- What a tuner's file says of its device and arguments.
local collections = require "gen.base.collections"
local flags = require "runtime.compat.flags"
local format = require "runtime.tune.formats.clblast_tuner"
local phases = require "runtime.compat.tuner.phase"

local header = {}

---What an export says of the device, and what only its driver can add.
---@param device Device
---@param texts table<string, string> from the driver
---@return table<string, string|integer>
function header.device(device, texts)
  local said = { reported_name = device.reported_name }
  for name, text in pairs(texts) do said[name] = utf8.len(text) and text or text:gsub("[\128-\255]", "?") end
  local is_amd = collections.index_of(device.extensions, "cl_amd_device_attribute_query")
  local sm = device.facts.sm > 0 and device.identity.architecture or ""
  return collections.merge(format.device(device.identity, collections.merge(device.platform, said)), said, {
    device_extra_info = is_amd and device.identity.name or sm,
  })
end

---@param job TunerJob
---@param phase Phase
---@return { name: string, value: string|integer }[]
function header.arguments(job, phase)
  if phase.ladder then
    local ladder = phases.ladder(job)
    return {
      { name = "from", value = ladder[1].m }, { name = "to", value = ladder[#ladder].m }, { name = "step", value = 0 },
    }
  end
  return collections.map(job.tuner.arguments, function(flag)
    return { name = flag.name, value = #flag.name == 1 and job.given[flag.name] or flags.scalar(job.given, flag.name) }
  end)
end

return header
