-- Pruning a winner: each flag and parameter goes back to the baseline's value, unless that makes it worse.
local candidates = require "runtime.tune.program.candidate"
local collections = require "gen.base.collections"
local races = require "runtime.tune.program.race"

local prune = {}

-- A loss counts if it is beyond the noise and SLIGHT, or PLAIN whatever the noise. A GROSS one shows in FEW_ROUNDS.
local SLIGHT, PLAIN, GROSS, FEW_ROUNDS = 1.01, 1.03, 1.3, 3

---The names in which a configuration differs from the baseline.
---@param values Values
---@param baseline Values
---@return string[]
function prune.changes(values, baseline)
  return collections.filter(collections.keys(values), function(name) return values[name] ~= baseline[name] end)
end

---@param experiment ProgramExperiment
---@param entry RaceEntry
---@param other RaceEntry
---@return boolean
local function is_worse(experiment, entry, other)
  local ratio = races.ratio(entry, other)
  local least = candidates.BUILD_FIGURES[experiment.objective] == "exact" and 1 or SLIGHT
  return ratio > PLAIN or ratio > least and races.beats(experiment, other, entry)
end

---@class Pruning
---@field point ProgramPoint the simplest so far
---@field candidate Candidate its build
---@field losses table<string, number> for each change that matters; infinite if the program fails without it
---@field finished boolean

---What a step multiplies the cost by, if that is a loss that counts. The winner runs too, so that small losses
---cannot add up.
---@param experiment ProgramExperiment
---@param step RaceEntry
---@param pruning Pruning
---@param winner RaceEntry
---@return number? infinite if the program failed
local function loss(experiment, step, pruning, winner)
  local current = races.entry(pruning.point, pruning.candidate)
  local first = winner.point ~= current.point and races.entry(winner.point, winner.candidate) or nil
  races.run(experiment, { step, current, first }, function(rounds)
    return rounds >= FEW_ROUNDS and math.min(table.unpack(step.costs)) > GROSS * math.max(table.unpack(current.costs))
  end)
  if not (step.point.ms and current.point.ms and winner.point.ms) then return math.huge end
  local ratio = races.ratio(step, current)
  local counts = is_worse(experiment, step, current) or first and ratio > 1 and is_worse(experiment, step, first)
  return counts and ratio or nil
end

---@param experiment ProgramExperiment
---@param pruning Pruning
---@param name string
---@param values Values with that name at the baseline's value
---@param winner RaceEntry
---@return boolean dropped
local function try_without(experiment, pruning, name, values, winner)
  local batch <close> = assert(experiment:build { values })
  local same = batch[1].hash == pruning.candidate.hash and not candidates.BUILD_FIGURES[experiment.objective]
  if pruning.losses[name] and not same then return false end
  local point = experiment:recall(values) or experiment:keep(assert(experiment:measure(batch[1])))
  pruning.losses[name] = not point.ms and math.huge
    or not same and loss(experiment, races.entry(point, batch[1]), pruning, winner) or nil
  if pruning.losses[name] then return false end
  pruning.point, pruning.candidate = point, table.remove(batch)
  return true
end

---Goes round until nothing more can be dropped, since one flag may matter only while another is there.
---@param experiment ProgramExperiment
---@param space Space
---@param winner RaceEntry
---@param baseline Values
---@param has_time fun(): boolean
---@return Pruning
function prune.run(experiment, space, winner, baseline, has_time)
  local pruning, tried_at = { point = winner.point, candidate = winner.candidate, losses = {}, finished = false }, {}
  repeat
    local dropped = false
    for _, name in ipairs(prune.changes(pruning.point.values, baseline)) do
      local values = collections.merge(pruning.point.values, { [name] = baseline[name] })
      if tried_at[name] ~= pruning.point and space:find(values) then
        if not (has_time() and winner.point.ms and pruning.point.ms) then return pruning end
        tried_at[name] = pruning.point
        dropped = try_without(experiment, pruning, name, values, winner) or dropped
      end
    end
  until not dropped
  pruning.finished = true
  return pruning
end

return prune
