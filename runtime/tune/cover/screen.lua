-- Times many variants at one problem, in one request of a worker. Comparing an output takes far longer than a short
-- timing, so only those of the fastest few are compared.
local collections = require "gen.base.collections"
local runners = require "runtime.tune.kernel.runner"
local stats = require "runtime.tune.base.stats"

local screen = {}

screen.MOST_VARIANTS = 64

---@class Screened
---@field timings number[] none if the variant does not apply
---@field point Point? if its output was compared too

---@param worker Worker
---@param experiment Experiment
---@param candidates Variant[]
---@param best_ms number? the best time so far
---@return Screened[]? results unless one of the variants failed, or the worker is too old for this
function screen.run(worker, experiment, candidates, best_ms)
  local runner, trial = experiment.runner, experiment.trial
  runner:prepare_and_check(worker, trial)
  local request = { "screen", trial.slot, math.floor((best_ms or 0) * 1e6), runner:batch(candidates) }
  local reply = worker:ask(request, runner:limits(trial, #candidates))
  if reply.status ~= "ok" then
    worker:stop() -- nobody knows which variant did what to the data
    return nil
  end
  return collections.map(reply.screened, function(each, index)
    local timings = collections.map(each.samples, function(text) return tonumber(text) end)
    local point = each[1] ~= "" and {
      values = candidates[index].values, source_hash = runners.source_hash(candidates[index]), status = "ok",
      timings = timings, ms = stats.median(timings), error = tonumber(each[1]),
    } or nil
    return { timings = timings, point = point }
  end)
end

return screen
