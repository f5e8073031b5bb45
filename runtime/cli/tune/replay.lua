-- `hone tune --replay`.
local errors = require "gen.base.errors"
local evaluation_log = require "runtime.tune.search.evaluation_log"
local output = require "runtime.cli.output"
local progress = require "runtime.cli.progress"
local recorded_space = require "runtime.tune.search.recorded_space"
local replay = require "runtime.tune.search.replay"
local strategies = require "runtime.tune.search.strategy"
local system = require "native.system"
local t1 = require "gen.spec.t1"

local FOR_DEVICES = { "precision", "size", "mode", "device", "launcher", "shard", "time_limit", "workload" }

---@param recording Recording
---@param loop Loop
---@return Report
local function report(recording, loop)
  local fraction, statuses = replay.fraction(recording, loop, loop.evaluations), {}
  for _, point in ipairs(loop.history) do statuses[point.status] = (statuses[point.status] or 0) + 1 end
  return {
    text = recording.name .. "\n" .. output.columns {
      { "tried", ("%d of %d"):format(loop.evaluations, #loop.space) },
      { "optimum", output.speed(nil, recording.best_ms) },
      loop.best and { "found", ("%s (%.3f of the optimum's speed)"):format(output.speed(nil, loop.best_ms), fraction) },
      loop.best and { "winner", tostring(loop.best) },
    },
    data = {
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
  local recording = recorded_space.read(given.replay, given.set, given[1] and t1.space(given[1]))
  output.remarks(recording.remarks)
  local log <close> = evaluation_log.open(given.log, { given.replay, given[1] })
  local shown <close> = progress.new()
  system.catch_interrupt()
  local loop, problem = replay.run(recording, {
    strategy = strategy, seed = given.seed or 1, evaluations = given.evals or math.huge, seconds = given.time,
    width = given.jobs, log = log,
  }, shown)
  local made = report(recording, loop)
  made.failure = problem or not loop.best and "no configuration passed" or nil
  return made
end
