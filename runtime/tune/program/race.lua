-- Races between builds of a program: they run in turn, round after round, so that drift affects all alike.
local candidates = require "runtime.tune.program.candidate"
local collections = require "gen.base.collections"
local library = require "native.library"
local median = require("runtime.tune.program.experiment").median
local system = require "native.system"

local race = {}

---@class RaceEntry
---@field point ProgramPoint it loses its time if it fails in the race
---@field candidate Candidate
---@field samples Figures[]
---@field costs number[]

---@param point ProgramPoint
---@param candidate Candidate
---@return RaceEntry
function race.entry(point, candidate)
  return { point = point, candidate = candidate, samples = {}, costs = {} }
end

---@param experiment ProgramExperiment
---@return boolean
local function is_exact(experiment)
  return candidates.BUILD_FIGURES[experiment.objective] == "exact"
end

---@param experiment ProgramExperiment
---@param candidate Candidate
---@return Figures?
---@return Failure?
local function take_sample(experiment, candidate)
  local rebuilt <close> = candidates.BUILD_FIGURES[experiment.objective] == "noisy"
    and experiment:build { candidate.values }
  candidate = rebuilt and rebuilt[1] or candidate
  if candidate.failure then return nil, candidate.failure end
  local sample, failure = candidate:sample(experiment.limits)
  sample = sample and collections.merge(candidate.figures, sample)
  if sample and (sample[experiment.objective] or -1) < 0 then
    return nil, { status = "failed", message = experiment.objective .. " is absent or negative" }
  end
  return sample, failure
end

---@param experiment ProgramExperiment
---@param entries RaceEntry[]
---@param round integer
local function run_round(experiment, entries, round)
  for turn = 1, #entries do
    local entry = entries[(round + turn) % #entries + 1]
    local sample, failure
    if entry.point.ms then sample, failure = take_sample(experiment, entry.candidate) end
    if failure then experiment:amend(entry.point, {}, failure) end
    entry.samples[round], entry.costs[round] = sample, sample and sample[experiment.objective]
  end
end

---Every run is checked, and adds to its point.
---@param experiment ProgramExperiment
---@param entries RaceEntry[]
---@param is_over? fun(rounds: integer): boolean asked after each round that all have survived
function race.run(experiment, entries, is_over)
  local _ <close> = experiment.build_area:take_turn("alone")
  local started = system.seconds()
  local function surviving() return collections.filter(entries, function(entry) return entry.point.ms end) end
  for round = 1, math.maxinteger do
    run_round(experiment, entries, round)
    if is_over and (#surviving() < #entries or is_over(round)) then break end
    if is_exact(experiment) or library.has_enough_rounds(round, system.seconds() - started) then break end
  end
  for _, entry in ipairs(surviving()) do experiment:amend(entry.point, entry.samples) end
end

---Whether one entry was better than another by more than the noise.
---@param experiment ProgramExperiment
---@param challenger RaceEntry
---@param incumbent RaceEntry
---@return boolean
function race.beats(experiment, challenger, incumbent)
  if not (challenger.point.ms and incumbent.point.ms) then return challenger.point.ms ~= nil end
  if is_exact(experiment) then return challenger.costs[1] < incumbent.costs[1] end
  return library.beats(challenger.costs, incumbent.costs)
end

---The median, over the rounds, of one entry's cost as a multiple of another's.
---@param entry RaceEntry
---@param other RaceEntry
---@return number
function race.ratio(entry, other)
  return median(collections.map(entry.costs, function(cost, round)
    return cost == other.costs[round] and 1 or cost / other.costs[round]
  end))
end

---A figure's median in the race.
---@param entry RaceEntry
---@param name string
---@return number
function race.figure(entry, name)
  return median(collections.map(entry.samples, function(sample) return sample[name] end))
end

return race
