local catalogue = require "gen.catalogue"
local data = require "gen.data"
local db = require "gen.db"
local forms = require "gen.form"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local problems = require "runtime.tune.problem"
local rigs = require "runtime.tune.rig"
local scope = require "runtime.tune.scope"
local tables = require "gen.tables"
local target = require "runtime.cli.target"
local variants = require "gen.variant"

local common = options.common

---@class Check
---@field problem Problem
---@field variant Variant

---Seeded configurations from each form in turn, each in random modes unless those were given.
---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function sampled(problem, device, given)
  local spec, random, checks = problem.spec, data.random(given.seed or 1), {}
  local all_modes, pinned = given.mode and { problem.modes } or spec:all_modes(), given.set or {}
  local subspaces = scope.space(problem, device, { pinned = pinned }, true).subspaces
  for attempt = 0, given.sample * #subspaces - 1 do
    local own = problems.new(spec, problem.sizes, all_modes[random(#all_modes)])
    local in_form = tables.merge(pinned, { FORM = subspaces[attempt % #subspaces + 1].form.name })
    local space = scope.space(own, device, { pinned = in_form, draw = random })
    if not space.listed or #space > 0 then
      checks[#checks + 1] = { problem = own, variant = variants.expand(spec, own.modes, tables.merge(space:random())) }
    end
    if #checks == given.sample then break end
  end
  return checks
end

---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function nearest_to_defaults(problem, device, given)
  local spec = problem.spec
  local form = scope.space(problem, device, { pinned = given.set }, true).subspaces[1].form
  return tables.map(given.mode and { problem.modes } or spec:all_modes(), function(modes)
    local values = target.usable(variants.default_values(form, modes, given.set))
    return { problem = problems.new(spec, problem.sizes, modes), variant = variants.expand(spec, modes, values) }
  end)
end

---The device's own rows, the defaults for its type and the fallbacks, each variant once.
---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function shipped(problem, device, given)
  local spec, seen = problem.spec, {}
  return tables.map(catalogue.entries(spec, db.shipped()), function(entry)
    local concerns = (entry.device.type == "" or entry.device.type == device.identity.type)
      and (entry.device.architecture == "" or entry.device.architecture == device.identity.architecture)
    if not concerns or seen[entry.variant] or given.mode and entry.modes ~= tables.assignments(problem.modes) then
      return nil
    end
    seen[entry.variant] = true
    local sizes = given.size and problem.sizes or spec:complete_sizes(forms.parse(entry.sizes))
    return {
      problem = problems.new(spec, assert(sizes), assert(spec:complete_modes(forms.parse(entry.modes)))),
      variant = entry.variant,
    }
  end)
end

---@param worker Worker
---@param rig Rig
---@param check Check
---@return table
local function verify(worker, rig, check)
  local failure, passed = rig:probe(worker, check.problem, check.variant)
  local status = failure and failure.status or passed > 0 and "ok" or "unfit"
  io.stderr:write(("%-7s %s %s\n"):format(status, check.problem, check.variant.parameters),
    failure and "        " .. failure.message .. "\n" or "")
  return {
    status = status, message = failure and failure.message, probes = passed,
    parameters = output.object(check.variant.values), modes = output.object(check.problem.modes),
  }
end

---@type Command
return {
  summary = "Check a kernel's shipped rows, or chosen configurations, as a winner is checked",
  operand = "KERNEL",
  options = {
    common.precision, common.size, common.mode, common.set,
    {
      name = "sample", value = "N", help = "check this many configurations at random, from every form",
      read = options.integer(1),
    },
    common.seed, common.device, common.launcher, common.jobs, common.time_limit, common.verbose,
  },
  run = function(given)
    local problem, lab = target.problem(target.spec(given), given), target.lab(given)
    local obstacle = target.obstacle(problem.spec, lab.device)
    if obstacle then return { text = "skipped: " .. obstacle .. "\n", data = { skipped = obstacle } } end
    local checks = (
      given.sample and sampled or given.set and nearest_to_defaults or shipped)(problem, lab.device, given)
    local rig = rigs.new(problem.spec, lab.device, { time_limit = given.time_limit })
    lab.pool:resize(math.min(lab.jobs, rig:room_for_workers(problem)))
    local results = lab.pool:map(checks, function(worker, check) return verify(worker, rig, check) end)
    local function count(status) return #tables.filter(results, function(result) return result.status == status end) end
    local passed, unfit = count "ok", count "unfit"
    local failed = #results - passed - unfit
    return {
      text = ("%d right, %d failed, %d not for this device\n"):format(passed, failed, unfit),
      data = { passed = passed, failed = failed, unfit = unfit, results = results },
      failure = failed > 0 and "verification failed" or passed == 0 and "nothing could be verified on this device"
        or nil,
    }
  end,
}
