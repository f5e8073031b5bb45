-- Choosing a program's winner: the baseline stays unless a finalist, built afresh, beats it by more than the noise;
-- and what is left of that after pruning must beat it again.
local candidates = require "runtime.tune.program.candidate"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local experiments = require "runtime.tune.program.experiment"
local prune = require "runtime.tune.program.prune"
local races = require "runtime.tune.program.race"

local finals = {}

finals.FINALISTS = 4

---@class FinalsResult
---@field baseline RaceEntry
---@field winner RaceEntry the baseline, if nothing beat it
---@field pruning Pruning? if the winner is its result

---The points that passed, the best first, and of equals the simplest.
---@param experiment ProgramExperiment
---@param baseline ProgramPoint
---@return ProgramPoint[]
local function ranked(experiment, baseline)
  local keyed = collections.map(experiment.points, function(point, index)
    local cost = experiment:cost(point)
    return cost and { cost, #prune.changes(point.values, baseline.values), index }
  end)
  table.sort(keyed, function(a, b)
    local place = a[1] ~= b[1] and 1 or a[2] ~= b[2] and 2 or 3
    return a[place] < b[place]
  end)
  return collections.map(keyed, function(key) return experiment.points[key[3]] end)
end

---@param experiment ProgramExperiment
---@param baseline ProgramPoint
---@return ProgramPoint[]
local function finalists(experiment, baseline)
  local of_the_build = candidates.BUILD_FIGURES[experiment.objective]
  local function identity(point) return of_the_build and point or point.source_hash end
  local chosen, seen = {}, { [identity(baseline)] = true }
  for _, point in ipairs(ranked(experiment, baseline)) do
    if #chosen < finals.FINALISTS and not seen[identity(point)] then chosen[#chosen + 1] = point end
    seen[identity(point)] = true
  end
  return chosen
end

---Builds points and races them. Their folders go when the build area closes.
---@param experiment ProgramExperiment
---@param baseline ProgramPoint
---@param challengers ProgramPoint[]
---@return FinalsResult
local function challenge(experiment, baseline, challengers)
  local entries, points = {}, collections.append({ baseline }, challengers)
  for first = 1, #points, experiment.width do
    local some = table.move(points, first, first + experiment.width - 1, 1, {})
    local batch = assert(experiment:build(collections.map(some, function(point) return point.values end)))
    for index, candidate in ipairs(batch) do entries[#entries + 1] = races.entry(some[index], candidate) end
  end
  races.run(experiment, entries)
  if not baseline.ms then
    errors.fail("the baseline passed at first, but is now %s: %s", baseline.status, baseline.message)
  end
  local incumbent = table.remove(entries, 1)
  local winner = incumbent
  for _, entry in ipairs(entries) do
    if races.beats(experiment, entry, incumbent) and races.ratio(entry, winner) < 1 then winner = entry end
  end
  return { baseline = incumbent, winner = winner }
end

---Each round either decides the finals or disqualifies a point.
---@param experiment ProgramExperiment
---@param baseline ProgramPoint
---@return FinalsResult
local function final(experiment, baseline)
  local chosen = finalists(experiment, baseline)
  local outcome = challenge(experiment, baseline, chosen)
  local all_passed = #collections.filter(chosen, function(point) return point.ms end) == #chosen
  return (all_passed or outcome.winner ~= outcome.baseline) and outcome or final(experiment, baseline)
end

---@param experiment ProgramExperiment
---@param space Space
---@param baseline ProgramPoint
---@param observer Observer
---@param has_time fun(): boolean for pruning
---@return FinalsResult
function finals.decide(experiment, space, baseline, observer, has_time)
  observer:stage("racing the finalists")
  local outcome = final(experiment, baseline)
  local winner = outcome.winner
  if winner == outcome.baseline then return outcome end
  observer:stage("pruning the winner")
  local pruning = prune.run(experiment, space, winner, baseline.values, has_time)
  if pruning.point == baseline then return { baseline = outcome.baseline, winner = outcome.baseline } end
  local confirmed = pruning.point == winner.point and outcome or challenge(experiment, baseline, { pruning.point })
  if not winner.point.ms then return finals.decide(experiment, space, baseline, observer, has_time) end
  return confirmed.winner ~= confirmed.baseline and collections.merge(confirmed, { pruning = pruning }) or outcome
end

---The points that no other beats in both the objective and what it is traded against, by the first.
---@param experiment ProgramExperiment
---@param baseline ProgramPoint
---@return ProgramPoint[]
function finals.front(experiment, baseline)
  local front, least = {}, math.huge
  for _, point in ipairs(ranked(experiment, baseline)) do
    local other = experiments.figure(point, experiment.method.objectives[2]) or math.huge
    if other < least then
      local is_tie = #front > 0 and experiment:cost(front[#front]) == experiment:cost(point)
      front[is_tie and #front or #front + 1], least = point, other
    end
  end
  return front
end

return finals
