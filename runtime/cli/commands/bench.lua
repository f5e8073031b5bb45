local common = require("runtime.cli.options").common
local mistake = require "gen.base.errors"
local output = require "runtime.cli.output"
local rigs = require "runtime.tune.kernel.runner"
local tables = require "gen.base.collections"
local target = require "runtime.cli.target"

---@param worker Worker
---@param rig Rig
---@param problem Problem
---@return { racer: Racer, variant: Variant }
local function time_selection(worker, rig, problem)
  local racers, failure = rig:race(worker, rig:timing_trial(problem), {}, true)
  if not racers then mistake.fail("%s: %s", problem, failure) end
  return { racer = racers[1], variant = rig:selected(worker, problem) }
end

---@type Command
return {
  summary = "Check and time the call that a program would get",
  operand = "KERNEL",
  options = {
    common.precision, common.size, common.mode, common.device, common.launcher, common.time_limit, common.no_verify,
    common.verbose,
  },
  run = function(given)
    local problem, lab = target.problem(target.spec(given), given), target.lab(given)
    local obstacle = target.obstacle(problem.spec, lab.device)
    if obstacle then mistake.fail("%s", obstacle) end
    local rig = rigs.new(problem.spec, lab.device, {
      use_cache = true, time_limit = given.time_limit, unverified = given.no_verify,
    })
    local timed = lab.pool:run(function(worker) return time_selection(worker, rig, problem) end)
    local ms, timings = timed.racer.ms, timed.racer.timings
    local least, most = math.min(table.unpack(timings)), math.max(table.unpack(timings))
    local spread = ("median of %d, from %s to %s ms"):format(#timings, output.number(least), output.number(most))
    local lines = {
      ("%s on %s"):format(problem, lab.device.identity.name),
      ("%s (%s)"):format(output.speed(problem, ms), spread),
      timed.variant.parameters,
    }
    local measurement = output.measurement(problem, ms, timed.variant.values)
    return {
      text = table.concat(lines, "\n") .. "\n",
      data = tables.merge(output.subject(problem, lab.device), measurement, { timings_ms = timings }),
    }
  end,
}
