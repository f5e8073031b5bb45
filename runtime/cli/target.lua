-- Finds the spec, problem and device that a command's operands and options name.
local collections = require "gen.base.collections"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local parts = require "gen.spec.part"
local pools = require "runtime.tune.workers.pool"
local precisions = require "gen.number.precision"
local problems = require "runtime.tune.kernel.problem"

local target = {}

---Returns `result`, or if there is none, raises a usage error with the reason.
---@generic T
---@param result T?
---@param reason string?
---@return T
function target.usable(result, reason)
  if not result then errors.usage("%s", reason) end
  return result
end

---The sizes, modes and parameters that a part fixes, overridden by those on the command line.
---@param part Part
---@param problem { sizes: table<string, integer>, modes: Values } one of the part's
---@param given table
---@return { size: Values, mode: Values, set: Values }
function target.settings(part, problem, given)
  return {
    size = collections.merge(problem.sizes, given.size),
    mode = collections.merge(problem.modes, given.mode),
    set = collections.merge(part.pinned, given.set),
  }
end

---The precisions that `--precision P,...|all` names.
---@param given table
---@return Precision[]
function target.precisions(given)
  local names = given.precision or given[1] == "all" and "all" or "single"
  if names ~= "all" then
    local chosen = {}
    for name in names:gmatch("[^,]+") do chosen[#chosen + 1] = precisions.load(name:match("^%s*(.-)%s*$")) end
    if #chosen == 0 then errors.usage("--precision names none") end
    return chosen
  end
  -- A precision starts from the rows of the one that it is `like`, so that one must be tuned first.
  local all = precisions.all()
  table.sort(all, function(a, b) return #a.sources < #b.sources or #a.sources == #b.sources and a.name < b.name end)
  return all
end

---The spec that the operand names. If it names a part, the settings that the part fixes are added to `given`.
---@param given table
---@return Spec
function target.spec(given)
  local precision = precisions.load(given.precision or "single")
  if given.emulate then precision = collections.merge(precision, { emulated = true }) end
  local part = errors.check(parts.find(given[1], precision))
  if part.name ~= part.spec.name then
    for key, values in pairs(target.settings(part, part.problems[1], given)) do given[key] = values end
  end
  return part.spec
end

---@param spec Spec
---@param given table
---@return Problem
function target.problem(spec, given)
  local sizes, modes = target.usable(spec:complete_sizes(given.size or {})), target.usable(
    spec:complete_modes(given.mode or {}))
  local problem = problems.new(spec, sizes, modes)
  if not problem:is_legal() then
    errors.usage("%s: %s is not a legal problem, which needs %s", errors.definition(spec.legal), problem:text(),
      problem:legality())
  end
  return problem
end

---One device of each kind that --device names, on this host or behind each launcher.
---@param given table
---@param pool Pool
---@return Device[]
function target.devices(given, pool)
  local chosen = {}
  for _, launcher in ipairs(given.launcher or { false }) do
    collections.append(chosen, devices.choose(devices.list(pool, launcher or nil), given.device))
  end
  return devices.kinds(chosen)
end

---Puts the pool's workers on a device and on those identical to it. The session that it returns has no store yet.
---@param given table
---@param pool Pool
---@param device Device
---@return Session
function target.session_on(given, pool, device)
  local cores = 0
  for _, host in ipairs(devices.hosts(device.twins)) do
    cores = cores + host.cores
    -- A launcher such as srun gives each worker a memory limit of its own, which says nothing of how many can run.
    if given.jobs and device.launcher then host.memory_bytes = host.installed_bytes end
  end
  pool:place_workers(device.twins)
  return { pool = pool, device = device, jobs = given.jobs or math.max(cores, #device.twins) }
end

---A session for a command that works on only one kind of device.
---@param given table
---@return Session
function target.session(given)
  local pool = pools.new(given.verbose)
  local kinds = target.devices(given, pool)
  if #kinds > 1 then errors.usage("those are %d different devices, and this command takes one", #kinds) end
  return target.session_on(given, pool, kinds[1])
end

---Why a device cannot run a spec at all, if it cannot.
---@param spec Spec
---@param device Device
---@return string?
function target.obstacle(spec, device)
  local extension = devices.lacks(device, spec.precision.extensions)
  return extension and ("%s needs %s, which %s lacks"):format(spec.precision.name, extension, device.identity.name)
end

return target
