-- Measuring the energy of a variant's calls, for `--objective`. These functions run within a worker's job.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local stats = require "runtime.tune.base.stats"

local energy = {}

energy.FIGURES = { "energy_mj", "power_w" }

-- A challenger must win every round, which happens by chance in one race of 32, and by this factor at the median.
local ROUNDS, WINNING_RATIO = 5, 0.99

---@param worker Worker
---@param runner Runner
---@param trial Trial prepared
---@param variant Variant? or else whatever selection returns
---@return table<string, number>? figures
---@return string? failure
function energy.measure(worker, runner, trial, variant)
  local reply = worker:ask({ "energy", trial.slot, runner:batch { variant } }, runner:limits(trial, 4))
  if reply.no_meter then errors.fail("energy cannot be measured on this device: %s", reply.text) end
  if reply.status == "failed" and reply.text == "an argument is invalid" then
    errors.fail("energy cannot be measured by this worker, which is of an older version")
  end
  if reply.status ~= "ok" then
    worker:stop()
    return nil, ("%s while its energy was measured: %s"):format(reply.status, reply.text)
  end
  local watts, ms = tonumber(reply.energy[1]), tonumber(reply.energy[2])
  return { power_w = watts, energy_mj = watts * ms }
end

---Measures the racers of a race again, in turn, and decides it by an objective in place of the time.
---@param worker Worker
---@param experiment Experiment
---@param variants (Variant|false)[] false for selection
---@param racers RaceResult[] which gain their `cost`
---@return RaceResult[]? racers
---@return string? failure
function energy.race(worker, experiment, variants, racers)
  local costs = collections.map(racers, function() return {} end)
  for round = 1, ROUNDS do
    for index, variant in ipairs(variants) do
      local figures, failure = energy.measure(worker, experiment.runner, experiment.trial, variant or nil)
      if not figures then return nil, failure end
      costs[index][round] = figures[experiment.objective]
    end
  end
  local ratios = collections.map(costs, function(own)
    return collections.map(own, function(cost, round) return cost / costs[1][round] end)
  end)
  for index, racer in ipairs(racers) do
    racer.wins = math.max(table.unpack(ratios[index])) < 1 and stats.median(ratios[index]) < WINNING_RATIO
    racer.cost = stats.median(costs[index])
  end
  return racers
end

return energy
