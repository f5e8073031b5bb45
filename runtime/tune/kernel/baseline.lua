-- The baseline is the variant whose output a trial expects, once the spec's reference has confirmed it. It is the
-- fallback, unless that does not fit the device or does not build. These functions run within a worker's job.
local check_fallback = require "runtime.tune.kernel.check_fallback"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local new_random = require "gen.base.random"
local schemas = require "gen.base.schema"
local variants = require "gen.emit.variant"
local winners = require "runtime.tune.store.winners"

local baseline = {}

local FALLBACK_SECONDS, SUBSTITUTE_SECONDS = 600, 60
local MOST_DRAWS, MOST_SUBSTITUTES, MOST_FOR_OPTIONAL = 1000, 16, 4

---@class Baseline in one combination of modes
---@field failure Reply? why the fallback cannot run
---@field fault string? how the fallback was wrong in a trial that it must pass
---@field substitutes Values[]? configurations to try in its place, the last that served first

---@class BaselineOptions
---@field seconds number? the time limit of a trial that may be left out
---@field variant Variant? one that is known to apply to the trial, should no other substitute do so

---Like `errors.attempt`, but the loss of a worker goes on to the pool as it is.
---@param action function
---@param ... any
---@return string? failure
function baseline.failure_of(action, ...)
  local done, problem = pcall(action, ...)
  if not done and not errors.is(problem) then error(problem, 0) end
  return not done and tostring(problem) or nil
end

---Fails because of the baseline, and notes a fault of the fallback itself.
---@param runner Runner
---@param trial Trial
---@param message string
local function fail_as_wrong(runner, trial, message)
  local own = runner.baselines[collections.assignments(trial.problem.modes)]
  if trial.doubt then message = message .. "\n  note: " .. trial.doubt end
  if own and not (own.failure or trial.is_optional) then own.fault = message end
  errors.fail("%s", message)
end

---Has a worker make a trial's data and run a variant on it, by default the fallback.
---@param worker Worker
---@param runner Runner
---@param trial Trial
---@param variant Variant?
---@param limits TimeLimits
---@return Reply
function baseline.run(worker, runner, trial, variant, limits)
  runner:attach(worker)
  local conditions = trial.conditions
  local reply = worker:ask({
    "trial", trial.slot, trial.problem:text(), conditions.offset or 0, conditions.padding or 0,
    conditions.increment or 1, conditions.cold or false, trial.data.node, variant and runner:batch { variant },
  }, limits)
  worker.state[trial.slot], trial.doubt = nil, reply.doubt and reply.doubt[1]
  if reply.status == "ok" then
    worker.state[trial.slot] = { trial = trial, digest = reply.digest[1], limits = limits }
    trial.fallback_ms = tonumber(reply.busy[1])
    runner.has_older_worker = runner.has_older_worker or not reply.back_to_back
  elseif reply.status == "failed" or reply.strayed and reply.strayed[1] == 1 then
    worker:stop()
  end
  return reply
end

---Runs the reference kernel on the same data, and compares the whole of its output with the baseline's.
---@param worker Worker
---@param runner Runner
---@param trial Trial
---@param limits TimeLimits
local function check_by_kernel(worker, runner, trial, limits)
  local variant = variants.reference(runner.spec, trial.problem.modes)
  local reply = worker:ask({ "measure", trial.slot, false, 0, runner:batch { variant } }, limits)
  if reply.status == "ok" then return end
  local traced = variants.trace_log(variant, reply.text):gsub("%s+$", "")
  local disagrees = reply.status == "wrong" and reply.strayed[1] == 0
  if not disagrees then worker:stop() end
  errors.fail("%s: %s: %s\n  in %s",
    traced:match("([^%s:]+:%d+): ") or errors.definition(runner.spec.reference_form.launch),
    disagrees and "the fallback disagrees with this reference" or "the reference kernel fails", traced, trial.problem)
end

---Checks a worker's expected output against the reference, and fails if they disagree. Unless an element is doubted,
---that is not done where a worker with the same output has done so, or is doing so and has not been lost.
---@param worker Worker
---@param runner Runner
---@param trial Trial
---@param effort CheckEffort
function baseline.check(worker, runner, trial, effort)
  local held = worker.state[trial.slot]
  local checker = trial.checked[held.digest]
  local is_checked = checker == true or checker and checker.worker.state == checker.state
  if runner.unverified or is_checked and not effort.doubted then return end
  trial.checked[held.digest] = { worker = worker, state = worker.state }
  local failure = baseline.failure_of(function()
    if runner.spec.reference_form then return check_by_kernel(worker, runner, trial, held.limits) end
    check_fallback.check(trial.problem, trial.conditions, trial.data, {
      read = function(argument, first, count, step)
        return worker:ask_or_fail({ "read", trial.slot, argument, first, count, step }, held.limits).elements
      end,
      compare = function(argument, elements)
        return worker:ask({ "compare", trial.slot, argument, elements }, held.limits).agreement
      end,
    }, effort)
  end)
  trial.checked[held.digest] = not failure or nil
  if failure then fail_as_wrong(runner, trial, failure) end
end

---Seeded configurations that are not known to be unfit for the device.
---@param runner Runner
---@param problem Problem
---@return Values[]
local function draw_substitutes(runner, problem)
  local space = feasible_space.space(problem, runner.device, { draw = new_random(1) })
  local drawn, seen = {}, { [space:find(variants.fallback_values(runner.spec, problem.modes)) or false] = true }
  for _ = 1, (not space.listed or #space > 0) and MOST_DRAWS or 0 do
    local configuration = space:random()
    local values = not seen[configuration] and collections.merge(configuration)
    seen[configuration] = true
    drawn[#drawn + 1] = values and not feasible_space.unmet_need(problem, runner.device, values) and values or nil
    if #drawn == MOST_SUBSTITUTES then break end
  end
  return drawn
end

---Any configuration may be wrong at some sizes, so each trial takes the first that passes the reference there.
---@param worker Worker
---@param runner Runner
---@param trial Trial
---@param own Baseline
---@param options BaselineOptions
---@return boolean found
local function substitute(worker, runner, trial, own, options)
  local substitutes = own.substitutes or draw_substitutes(runner, trial.problem)
  own.substitutes = substitutes
  local tried = table.move(substitutes, 1, options.seconds and MOST_FOR_OPTIONAL or #substitutes, 1, {})
  tried[#tried + 1] = options.variant and options.variant.values
  for _, values in ipairs(tried) do
    local variant = variants.expand(runner.spec, trial.problem.modes, values)
    local limits = { build = SUBSTITUTE_SECONDS, run = options.seconds or runner.time_limit or SUBSTITUTE_SECONDS }
    if baseline.run(worker, runner, trial, variant, limits).status == "ok"
      and not baseline.failure_of(baseline.check, worker, runner, trial, {}) then
      own.substitutes = collections.append({ values }, collections.filter(substitutes, function(other)
        return other ~= values
      end))
      return true
    end
    worker.state[trial.slot] = nil
  end
  return false
end

---@param runner Runner
---@param trial Trial
---@param reply Reply
---@param options BaselineOptions
local function blame_fallback(runner, trial, reply, options)
  local spec, problem = runner.spec, trial.problem
  if reply.out_of_memory then errors.fail("%s: %s", problem, reply.text) end
  local fallback = variants.expand(spec, problem.modes, variants.fallback_values(spec, problem.modes))
  local traced, first = variants.trace_log(fallback, reply.text):gsub("%s+$", ""), spec.forms[1]
  if options.seconds then errors.fail("the fallback fails: %s", traced) end
  local where = traced:match("([^%s:]+:%d+): ") or schemas.locate(first.source, first.plain and "source" or "template")
  local message = ("%s: the fallback must run every legal problem, but: %s\n  in %s %s"):format(where, traced, problem,
    fallback.parameters)
  if winners.shows_wrong(reply) then fail_as_wrong(runner, trial, message) end
  errors.fail("%s%s", message, trial.doubt and "\n  note: " .. trial.doubt or "")
end

local CANNOT_RUN = { unfit = true, unbuilt = true, failed = true }

---Has a worker make a trial's data and run the baseline on it, and fails if none runs.
---@param worker Worker
---@param runner Runner
---@param trial Trial
---@param options BaselineOptions?
function baseline.prepare(worker, runner, trial, options)
  options = options or {}
  runner:attach(worker)
  local held, modes = worker.state[trial.slot], collections.assignments(trial.problem.modes)
  if held and held.trial == trial then return end
  local limits = {
    build = FALLBACK_SECONDS, run = options.seconds or runner.time_limit and 10 * runner.time_limit or FALLBACK_SECONDS,
  }
  local reply = (runner.baselines[modes] or {}).failure or baseline.run(worker, runner, trial, nil, limits)
  -- The first trial decides. A fallback that runs one problem and not another has a fault that must be reported.
  local cannot_run = CANNOT_RUN[reply.status] and not reply.out_of_memory
  local own = runner.baselines[modes] or { failure = cannot_run and reply or nil }
  runner.baselines[modes] = own
  if reply.status == "ok" or own.failure and substitute(worker, runner, trial, own, options) then return end
  blame_fallback(runner, trial, reply, options)
end

return baseline
