-- What a tuner's file says of its device and arguments.
local collections = require "gen.base.collections"
local flags = require "runtime.compat.flags"
local phases = require "runtime.compat.tuner.phase"

local header = {}

local TYPES = { cpu = "CPU", gpu = "GPU", accelerator = "accelerator", other = "default" }
local VENDORS = {
  ["Intel(R) Corporation"] = "Intel", GenuineIntel = "Intel", ["Advanced Micro Devices, Inc."] = "AMD",
  ["NVIDIA Corporation"] = "NVIDIA",
}

---CLBlast normalises less than Hone does, and gives a CPU no architecture.
---@param device Device
---@param texts table<string, string> from the driver
---@return table<string, string|integer>
function header.device(device, texts)
  local identity, fields = device.identity, {}
  for name, text in pairs(texts) do fields[name] = utf8.len(text) and text or text:gsub("[\128-\255]", "?") end
  local is_amd = collections.index_of(device.extensions, "cl_amd_device_attribute_query")
  local sm = device.facts.sm > 0 and identity.architecture or ""
  return collections.merge(fields, {
    clblast_device_type = TYPES[identity.type],
    clblast_device_vendor = VENDORS[fields.device_vendor] or fields.device_vendor,
    clblast_device_architecture = is_amd and device.reported_name or sm,
    clblast_device_name = is_amd and identity.name or device.reported_name:gsub("pthread%-", "", 1),
    device = device.reported_name,
    device_type = TYPES[identity.type],
    device_core_clock = device.platform.clock_mhz or 0,
    device_compute_units = device.facts.units,
    device_extra_info = is_amd and identity.name or sm,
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
