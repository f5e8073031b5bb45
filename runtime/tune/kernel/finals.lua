-- Choosing a winner: the incumbent stays unless a finalist beats it by more than the noise, in a race of their
-- own, and then passes every probe. These functions run within a worker's job.
local collections = require "gen.base.collections"
local energy = require "runtime.tune.kernel.energy"
local probes = require "runtime.tune.kernel.probes"
local stats = require "runtime.tune.base.stats"
local winners = require "runtime.tune.store.winners"

local finals = {}

local FINALISTS = 4
local HOPELESS = 8 -- times the best, which is far more than noise explains

---What selection returns now, measured.
---@param worker Worker
---@param experiment Experiment
---@return Point
function finals.incumbent(worker, experiment)
  experiment.runner:prepare_and_check(worker, experiment.trial)
  local variant = experiment.runner:selected(worker, experiment.problem)
  return experiment:recall(variant) or experiment:measure(worker, variant)
end

---@param experiment Experiment
---@param point Point
---@param failure { status: string, message: string?, error: number? }
local function disqualify(experiment, point, failure)
  point.status, point.message, point.error, point.ms = failure.status, failure.message, failure.error, nil
  winners.withdraw(experiment.runner.device.identity, experiment.problem, point.values, failure)
  experiment:save(point)
end

---@param worker Worker
---@param experiment Experiment
---@param point Point
---@return CheckResult? check unless the point failed it, and so is disqualified
local function check_winner(worker, experiment, point)
  local check = probes.check(worker, experiment.runner, experiment.problem, experiment:expand(point.values))
  if experiment.runner.has_older_worker then
    table.insert(check.left_out, "timing back to back, on restored data: a worker is of an older version")
  end
  if check.status == "ok" then return check end
  disqualify(experiment, point, check)
  return nil
end

---@class Outcome
---@field problem Problem
---@field winner Point?
---@field check CheckResult? the winner's
---@field before_ms number? the incumbent's time, unless it failed
---@field after_ms number?
---@field replaced boolean?
---@field challenger_ms number? the fastest challenger's time, in the same race if it was a finalist, won or lost

---@class Finalist
---@field point Point
---@field racer RaceResult

---Races the finalists, and adds the timings to their points.
---@param worker Worker
---@param experiment Experiment
---@param finalists Point[]
---@param incumbent Point? if selection can run
---@return Finalist[]? standings the incumbent's first
---@return string? failure
local function race(worker, experiment, finalists, incumbent)
  local candidates = collections.map(finalists, function(point) return experiment:expand(point.values) end)
  local racers, failure = experiment.runner:race(worker, experiment.trial, candidates, incumbent ~= nil)
  if racers and experiment.objective then
    racers, failure = energy.race(worker, experiment, collections.append({ incumbent and false }, candidates), racers)
  end
  if not racers then return nil, failure end
  return collections.map(collections.append({ incumbent }, finalists), function(point, index)
    racers[index].cost = racers[index].cost or racers[index].ms
    if point.ms then
      if experiment.objective then point.figures[experiment.objective] = racers[index].cost end
      point.ms = stats.median(collections.append(point.timings, racers[index].timings))
      experiment:save(point)
    end
    return { point = point, racer = racers[index] }
  end)
end

---@param experiment Experiment
---@param incumbent Point
---@return Point[] the best first
local function challengers(experiment, incumbent)
  local timed = collections.filter(experiment.points, function(point) return point.ms and point ~= incumbent end)
  table.sort(timed, function(a, b)
    return experiment:cost(a) < experiment:cost(b) or experiment:cost(a) == experiment:cost(b) and a.id < b.id
  end)
  return timed
end

---@param experiment Experiment
---@param ranked Point[] the challengers
---@param incumbent Point
---@param count integer
---@return Point[]
local function shortlist(experiment, ranked, incumbent, count)
  local fastest = { table.unpack(ranked, 1, math.min(count, #ranked)) }
  return collections.filter(fastest, function(point)
    local best = math.min(experiment:cost(ranked[1]) or math.huge, experiment:cost(incumbent) or math.huge)
    return experiment:cost(point) <= HOPELESS * best
  end)
end

---The outcome of a race, unless those that should have won it fail their probes.
---@param worker Worker
---@param experiment Experiment
---@param standings Finalist[] of the finalists
---@param defender Finalist? the incumbent's
---@return Outcome?
local function outcome_of_race(worker, experiment, standings, defender)
  table.sort(standings, function(a, b) return a.racer.cost < b.racer.cost end)
  local before_ms, challenger_ms = defender and defender.racer.ms, standings[1] and standings[1].racer.ms
  local held = {
    problem = experiment.problem, before_ms = before_ms, after_ms = before_ms, challenger_ms = challenger_ms,
  }
  local faster = collections.filter(standings, function(standing) return standing.racer.wins or not defender end)
  for _, standing in ipairs(faster) do
    local check = check_winner(worker, experiment, standing.point)
    if check then
      return collections.merge(held,
        { winner = standing.point, check = check, after_ms = standing.racer.ms, replaced = true })
    end
  end
  if #faster > 0 or not defender then return nil end
  if not defender.point.ms then return held end
  local check = check_winner(worker, experiment, defender.point)
  return check and collections.merge(held, { winner = defender.point, check = check })
end

---Each round either decides the winner, or disqualifies a point, or narrows the race to find whom to disqualify.
---@param worker Worker
---@param experiment Experiment
---@param incumbent Point
---@return Outcome
function finals.decide(worker, experiment, incumbent)
  local count = FINALISTS
  while true do
    -- Past a variant that will not launch, selection goes on to the next row, which is then the one to beat.
    local defender = (incumbent.status == "ok" or incumbent.status == "failed") and incumbent or nil
    local ranked = challengers(experiment, incumbent)
    local finalists = shortlist(experiment, ranked, incumbent, count)
    if #finalists == 0 and not defender then return { problem = experiment.problem } end
    local standings, failure = race(worker, experiment, finalists, defender)
    if standings then
      local outcome = outcome_of_race(worker, experiment, standings, defender and table.remove(standings, 1))
      if outcome then return collections.merge({ challenger_ms = ranked[1] and ranked[1].ms }, outcome) end
    elseif #finalists > 1 then
      count = 1
    else
      local incumbent_at_fault = defender and (#finalists == 0 or not race(worker, experiment, {}, defender))
      disqualify(experiment, incumbent_at_fault and incumbent or finalists[1], {
        status = "crashed", message = failure,
      })
    end
  end
end

return finals
