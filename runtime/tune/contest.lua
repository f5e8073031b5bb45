-- Choosing a winner: the incumbent stays unless a finalist beats it by more than the noise, in a race of their
-- own, and then passes every probe. These functions run within a worker's job.
local rigs = require "runtime.tune.rig"
local tables = require "gen.tables"

local contest = {}

local FINALISTS = 4

---What selection returns now, measured.
---@param worker Worker
---@param experiment Experiment
---@return Point
function contest.incumbent(worker, experiment)
  experiment.rig:establish(worker, experiment.trial)
  local variant = experiment.rig:selected(worker, experiment.problem)
  return experiment:recall(variant) or experiment:measure(worker, variant)
end

---@param experiment Experiment
---@param point Point
---@param failure Point|Reply
local function disqualify(experiment, point, failure)
  point.status, point.message, point.error, point.ms = failure.status, failure.text or failure.message, failure.error, nil
  if type(point.error) ~= "number" then point.error = nil end
  experiment:save(point)
end

---@param worker Worker
---@param experiment Experiment
---@param point Point
---@return boolean
local function passes_probes(worker, experiment, point)
  local failure = experiment.rig:probe(worker, experiment.problem, experiment:expand(point.values))
  if failure then disqualify(experiment, point, failure) end
  return not failure
end

---@class Outcome
---@field problem Problem
---@field winner Point?
---@field before_ms number? the incumbent's time, unless it failed
---@field after_ms number?
---@field replaced boolean?

---@class Standing
---@field point Point
---@field racer Racer

---Races the finalists, and adds the timings to their points.
---@param worker Worker
---@param experiment Experiment
---@param finalists Point[]
---@param incumbent Point? if selection can run
---@return Standing[]? standings the incumbent's first
---@return Reply? failure
local function race(worker, experiment, finalists, incumbent)
  local candidates = tables.map(finalists, function(point) return experiment:expand(point.values) end)
  local racers, failure = experiment.rig:race(worker, experiment.trial, candidates, incumbent ~= nil)
  if not racers then return nil, failure end
  return tables.map(tables.append({ incumbent }, finalists), function(point, index)
    if point.ms then
      point.ms = rigs.median(tables.append(point.timings, racers[index].timings))
      experiment:save(point)
    end
    return { point = point, racer = racers[index] }
  end)
end

---@param experiment Experiment
---@param dropped table<Point, boolean>
---@param count integer
---@return Point[]
local function fastest(experiment, dropped, count)
  local timed = tables.filter(experiment.points, function(point) return point.ms and not dropped[point] end)
  table.sort(timed, function(a, b) return a.ms < b.ms or a.ms == b.ms and a.id < b.id end)
  return { table.unpack(timed, 1, math.min(count, #timed)) }
end

---@param worker Worker
---@param experiment Experiment
---@param incumbent Point
---@return Outcome
function contest.decide(worker, experiment, incumbent)
  local dropped, count = { [incumbent] = true }, FINALISTS
  while true do
    -- Past a variant that will not launch, selection goes on to the next row, which is then the one to beat.
    local defends = incumbent.status == "ok" or incumbent.status == "failed"
    local finalists = fastest(experiment, dropped, count)
    if #finalists == 0 and not defends then return { problem = experiment.problem } end
    local standings, failure = race(worker, experiment, finalists, defends and incumbent or nil)
    if standings then
      local held = defends and table.remove(standings, 1).racer.ms or nil
      local winners = tables.filter(standings, function(standing) return standing.racer.wins or not defends end)
      table.sort(winners, function(a, b) return a.racer.ms < b.racer.ms end)
      for _, standing in ipairs(winners) do
        if passes_probes(worker, experiment, standing.point) then
          return { problem = experiment.problem, winner = standing.point, before_ms = held, after_ms = standing.racer.ms, replaced = true }
        end
      end
      if #winners == 0 and (not incumbent.ms or passes_probes(worker, experiment, incumbent)) then
        return { problem = experiment.problem, winner = incumbent.ms and incumbent, before_ms = held, after_ms = held }
      end
    elseif #finalists > 1 then
      count = 1 -- one at a time, to find whose fault it is
    elseif #finalists == 1 and (not defends or race(worker, experiment, {}, incumbent)) then
      disqualify(experiment, finalists[1], failure --[[@as Reply]])
    else
      disqualify(experiment, incumbent, { status = "crashed", text = (failure --[[@as Reply]]).text })
    end
  end
end

return contest
