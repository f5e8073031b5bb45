local common = require("runtime.cli.options").common
local forms = require "gen.form"
local mistake = require "gen.mistake"
local output = require "runtime.cli.output"
local rigs = require "runtime.tune.rig"
local tables = require "gen.tables"
local target = require "runtime.cli.target"

---@param worker Worker
---@param rig Rig
---@param problem Problem
---@return { racer: Racer, step: Step }
local function time_selection(worker, rig, problem)
  local racers, failure = rig:race(worker, rig:timing_trial(problem), {}, true)
  if not racers then mistake.fail("%s: %s: %s", problem, (failure --[[@as Reply]]).status, (failure --[[@as Reply]]).text) end
  return { racer = (racers --[[@as Racer[] ]])[1], step = select(2, rig:explain(worker, problem)) }
end

---@type Command
return {
  summary = "Check and time the call that a program would get",
  operand = "KERNEL",
  options = { common.precision, common.size, common.mode, common.device, common.time_limit, common.verbose },
  run = function(given)
    local problem, lab = target.problem(target.spec(given), given), target.lab(given)
    local obstacle = target.obstacle(problem.spec, lab.device)
    if obstacle then mistake.fail("%s", obstacle) end
    local rig = rigs.new(problem.spec, lab.device, { use_cache = true, time_limit = given.time_limit })
    local timed = lab.pool:run(function(worker) return time_selection(worker, rig, problem) end)
    local ms, timings = timed.racer.ms, timed.racer.timings
    local range = ("%s to %s ms"):format(output.number(math.min(table.unpack(timings))), output.number(math.max(table.unpack(timings))))
    return {
      text = ("%s on %s\n%s (median of %d, %s)\n%s\n"):format(problem, lab.device.identity.name, output.speed(problem, ms), #timings, range, timed.step.parameters),
      data = tables.merge(output.subject(problem, lab.device), output.measurement(problem, ms, forms.parse(timed.step.parameters)), { timings_ms = timings }),
    }
  end,
}
