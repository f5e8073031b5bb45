local collections = require "gen.base.collections"
local common = require("runtime.cli.options").common
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local own_rows = require "runtime.tune.store.own_rows"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local target = require "runtime.cli.target"

---@param worker Worker
---@param runner Runner
---@param problem Problem
---@return { racer: RaceResult, variant: Variant }
local function time_selection(worker, runner, problem)
  local racers, failure = runner:race(worker, runner:timing_trial(problem), {}, true)
  if not racers then
    -- A check of the variant alone withdraws its rows, if the fault is its own.
    runner:measure(worker, runner:timing_trial(problem), runner:selected(worker, problem))
    errors.fail("%s: %s", problem, failure)
  end
  return { racer = racers[1], variant = runner:selected(worker, problem) }
end

---@param problem Problem
---@param variant Variant
---@return boolean
local function is_unverified(problem, variant)
  return #collections.filter(errors.attempt(own_rows.list, problem.spec) or {}, function(row)
    return row.state == "unverified" and forms.describe(row.parameters) == variant.parameters
      and collections.assignments(row.modes) == collections.assignments(problem.modes)
  end) > 0
end

---@type Command
return {
  summary = "Check and time the configuration that a program's call would use",
  operand = "KERNEL",
  examples = {
    {
      purpose = "Time one SGEMM in which A is transposed",
      line = "hone bench xgemm --size m=256,n=256,k=256 --mode transa=T",
    },
  },
  options = {
    common.precision, common.size, common.mode, common.device, common.launcher, common.time_limit, common.no_verify,
    common.verbose,
  },
  run = function(given)
    local problem, session = target.problem(target.spec(given), given), target.session(given)
    local obstacle = target.obstacle(problem.spec, session.device)
    if obstacle then errors.fail("%s", obstacle) end
    recheck_rows.on_device(session, problem.spec, given.time_limit)
    local runner = runners.new(problem.spec, session.device, {
      use_cache = true, time_limit = given.time_limit, unverified = given.no_verify,
    })
    local timed = session.pool:run(function(worker) return time_selection(worker, runner, problem) end)
    local ms, timings = timed.racer.ms, timed.racer.timings
    local least, most = math.min(table.unpack(timings)), math.max(table.unpack(timings))
    local spread = ("median of %d, from %s to %s ms"):format(#timings, output.number(least), output.number(most))
    local unverified = is_unverified(problem, timed.variant) or nil
    local lines = {
      ("%s on %s"):format(problem, session.device.identity.name),
      ("%s (%s)"):format(output.speed(problem, ms), spread),
      timed.variant.parameters .. (unverified and " (unverified)" or ""),
    }
    local measurement = output.measurement(problem, ms, timed.variant.values)
    return {
      text = table.concat(lines, "\n") .. "\n",
      data = collections.merge(output.subject(problem, session.device), measurement,
        { timings_ms = timings, unverified = unverified }),
    }
  end,
}
