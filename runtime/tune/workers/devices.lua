-- The devices that a worker sees. The tuner itself never loads an OpenCL driver.
local collections = require "gen.base.collections"
local connections = require "runtime.tune.workers.connection"
local errors = require "gen.base.errors"
local plan = require "gen.plan.plan"

local devices = {}

---@class Host
---@field cores integer that the worker may use
---@field memory_bytes integer likewise
---@field installed_bytes integer

---@class Device: WorkerLocation
---@field index integer
---@field identity Identity
---@field family string of GPUs, as defaults name it; empty for another type of device
---@field reported_name string
---@field driver string
---@field extensions string[]
---@field memory_bytes integer
---@field facts table<string, integer>
---@field platform table<string, string|integer> features that are stored with each experiment
---@field host Host
---@field twins Device[] the identical ones that share its search, itself first

---Drivers' strings are not always UTF-8, which JSON and the store need.
---@param text string
---@return string
local function legible(text)
  return utf8.len(text) and text or (text:gsub("[\128-\255]", "?"))
end

---Older workers give five facts by position, and newer ones give all by name. A fact that is not given is 0.
---@param fields table<any, any> a device in a greeting
---@return table<string, integer>
local function facts_of(fields)
  local facts = {}
  for _, name in ipairs(plan.DEVICE_FACTS) do
    local named, position = fields.facts and fields.facts[name], collections.index_of(plan.POSITIONAL_FACTS, name)
    facts[name] = named and named[1] or position and fields[9 + position] or 0
  end
  return facts
end

---Its `former` identity is inherited, so that it is left out wherever an identity is copied or written.
---@param fields table<any, any> a device in a greeting
---@return Identity
local function identity_of(fields)
  local function named(vendor, architecture, name)
    return { type = fields[2], vendor = legible(vendor), architecture = architecture, name = legible(name) }
  end
  local identity = named(fields[3], fields[4], fields[5])
  if not fields.former then return identity end
  return setmetatable(identity, { __index = { former = named(table.unpack(fields.former)) } })
end

---@param pool Pool
---@param launcher string[]?
---@return Device[]
function devices.list(pool, launcher)
  pool:place_workers { { launcher = launcher } }
  local greeting = pool:run(function(worker) return worker:start() end)
  local host = { cores = greeting.host[1], memory_bytes = greeting.host[2] }
  host.installed_bytes = math.type(greeting.host[3]) and greeting.host[3] or host.memory_bytes
  if #greeting.devices == 0 then
    errors.fail("no OpenCL device was found. Install your GPU's OpenCL driver, or PoCL (pocl-opencl-icd) for the CPU")
  end
  return collections.map(greeting.devices, function(fields)
    local facts, extensions = facts_of(fields), {}
    for name in fields[8]:gmatch("%S+") do extensions[#extensions + 1] = name end
    ---@type table<string, string|integer>
    local platform = { cores = greeting.host[1], units = facts.units }
    for name, feature in pairs(fields.platform) do
      if type(name) == "string" then platform[name] = math.type(feature[1]) and feature[1] or legible(feature[1]) end
    end
    local identity, reported_name = identity_of(fields), legible(fields[6])
    if identity.type == "gpu" and reported_name ~= identity.name then platform.reported_name = reported_name end
    return {
      index = fields[1], platform = platform, identity = identity,
      reported_name = reported_name, driver = legible(fields[7]), extensions = extensions,
      memory_bytes = fields[9], facts = facts, family = fields.family and fields.family[1] or "",
      host = host, launcher = launcher, signature = connections.signature(fields),
    }
  end)
end

---The device with an index, or the identical ones whose name holds `wanted`.
---@param all Device[]
---@param wanted string
---@return Device[]
local function matching(all, wanted)
  local function named(device)
    return (device.reported_name .. " " .. device.identity.name):lower():find(wanted:lower(), 1, true)
  end
  local function numbered(device) return device.index == tonumber(wanted) end
  -- One or two digits are an index; more may be a model's number.
  local found = collections.filter(all, wanted:match("^%d%d?$") and numbered or named)
  local others = collections.filter(found, function(device) return device.reported_name ~= found[1].reported_name end)
  if #found == 0 or #others > 0 then
    local listed = collections.map(all, function(device)
      return ("\n  %d  %s"):format(device.index, device.reported_name)
    end)
    errors.usage("%s '%s'; the devices are:%s",
      #found == 0 and "no device matches" or "several devices match", wanted, table.concat(listed))
  end
  return found
end

---The devices that a list of indices and names stands for. By default, the first GPU, or else the first device.
---@param all Device[]
---@param wanted string?
---@return Device[]
function devices.choose(all, wanted)
  if not wanted then
    return { collections.filter(all, function(device) return device.identity.type == "gpu" end)[1] or all[1] }
  end
  if wanted:lower() == "all" then return all end
  local chosen = {}
  for item in wanted:gmatch("[^,%s][^,]*") do collections.append(chosen, matching(all, item:match("^.*%S"))) end
  if #chosen == 0 then errors.usage("--device names none") end
  return collections.filter(all, function(device) return collections.index_of(chosen, device) end)
end

---One device of each kind, with its twins.
---@param chosen Device[]
---@return Device[]
function devices.kinds(chosen)
  local first_of = {}
  return collections.filter(chosen, function(device)
    local first = first_of[device.signature] or device
    first_of[device.signature], first.twins = first, collections.append(first.twins or {}, { device })
    return first == device
  end)
end

---@param twins Device[]
---@return Host[]
function devices.hosts(twins)
  local hosts = {}
  for _, device in ipairs(twins) do
    if not collections.index_of(hosts, device.host) then hosts[#hosts + 1] = device.host end
  end
  return hosts
end

---The type of device whose forms and defaults it takes.
---@param device Device
---@return string
function devices.suited_type(device)
  return device.facts.is_gpu == 1 and "gpu" or device.identity.type
end

---The first of the extensions that a device lacks.
---@param device Device
---@param extensions string[]?
---@return string?
function devices.lacks(device, extensions)
  return collections.filter(extensions or {},
    function(name) return not collections.index_of(device.extensions, name) end)[1]
end

return devices
