-- `hone tune --replay`.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local evaluation_log = require "runtime.tune.search.evaluation_log"
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local priors = require "runtime.tune.search.prior"
local progress = require "runtime.cli.progress"
local recorded_space = require "runtime.tune.search.recorded_space"
local replay = require "runtime.tune.search.replay"
local strategies = require "runtime.tune.search.strategy"
local system = require "native.system"
local t1 = require "gen.spec.t1"

local FOR_DEVICES = { "precision", "size", "mode", "device", "launcher", "shard", "time_limit", "workload" }

---@param objective string?
---@return fun(cost: number): string
local function describer(objective)
  local figure, is_inverted = recorded_space.figure_of(objective)
  return function(cost)
    if not figure then return output.speed(nil, cost) end
    return output.number(is_inverted and 1 / cost or cost) .. " " .. figure
  end
end

---@param recording Recording
---@param loop Loop
---@param objective string?
---@return Report
local function report(recording, loop, objective)
  local describe, goal = describer(objective), recorded_space.figure_of(objective) and "optimum" or "optimum's speed"
  local fraction, statuses = replay.fraction(recording, loop, loop.evaluations), {}
  for _, point in ipairs(loop.history) do statuses[point.status] = (statuses[point.status] or 0) + 1 end
  return {
    text = recording.name .. "\n" .. output.columns {
      { "tried", ("%d of %d"):format(loop.evaluations, #loop.space) },
      { "optimum", describe(recording.best_ms) },
      loop.best and { "found", ("%s (%.3f of the %s)"):format(describe(loop.best_ms), fraction, goal) },
      loop.best and { "winner", tostring(loop.best) },
    },
    data = {
      objective = objective,
      replay = recording.name, configurations = #loop.space, evaluations = loop.evaluations,
      statuses = output.object(statuses), optimum_ms = recording.best_ms, fraction = fraction,
      best = loop.best and { time_ms = loop.best_ms, parameters = output.object(loop.best) },
    },
  }
end

---@param given table
---@return Report
return function(given)
  if given[1] and not t1.is(given[1]) then
    errors.usage("--replay takes the place of a KERNEL; leave out '%s'", given[1])
  end
  for _, name in ipairs(FOR_DEVICES) do
    if given[name] then errors.usage("--%s has no meaning with --replay", (name:gsub("_", "-"))) end
  end
  local strategy = strategies.load(given.strategy or strategies.DEFAULT, given.option)
  local recording = recorded_space.read(given.replay, given.set, given[1] and t1.space(given[1]), given.objective)
  output.remarks(recording.remarks)
  local found = priors.all(recording.space, recorded_space.read_priors(given.prior, given.objective), function(text)
    output.remarks { text }
  end)
  local log <close> = evaluation_log.open(given.log, collections.append({ given.replay, given[1] }, given.prior or {}))
  local shown <close> = progress.new { cost = describer(given.objective), values = forms.describe }
  system.catch_interrupt()
  local loop, problem = replay.run(recording, {
    strategy = strategy, seed = given.seed or 1, evaluations = given.evals or math.huge, seconds = given.time,
    width = given.jobs, log = log, priors = found,
  }, shown)
  local made = report(recording, loop, given.objective)
  made.failure = problem or not loop.best and "no configuration passed" or nil
  return made
end
