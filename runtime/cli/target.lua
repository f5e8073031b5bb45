-- What a command is about: the spec, problem and device that its words name.
local devices = require "runtime.tune.devices"
local mistake = require "gen.mistake"
local parts = require "gen.part"
local pools = require "runtime.tune.pool"
local precisions = require "gen.precision"
local problems = require "runtime.tune.problem"
local tables = require "gen.tables"

local target = {}

---@generic T
---@param result T?
---@param reason string?
---@return T
function target.usable(result, reason)
  if not result then mistake.usage("%s", reason) end
  return result
end

---What a part holds fixed, with the user's words over it.
---@param part Part
---@param problem { sizes: table<string, integer>, modes: Values } one of the part's
---@param given table
---@return { size: Values, mode: Values, set: Values }
function target.settings(part, problem, given)
  return {
    size = tables.merge(problem.sizes, given.size),
    mode = tables.merge(problem.modes, given.mode),
    set = tables.merge(part.pinned, given.set),
  }
end

---The spec that the operand names. If it names a part, `given` gains what that part holds fixed.
---@param given table
---@return Spec
function target.spec(given)
  local part = mistake.check(parts.find(given[1], precisions.load(given.precision or "single")))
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
    mistake.usage("%s: %s is not a legal problem", mistake.definition(spec.legal), problem:text())
  end
  return problem
end

---A pool of workers on the device; no store yet.
---@param given table
---@return Lab
function target.lab(given)
  local pool = pools.new(given.verbose)
  local device = devices.choose(devices.list(pool), given.device)
  return { pool = pool, device = device, jobs = given.jobs or device.host.cores }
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
