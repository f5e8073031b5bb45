-- Tuning a workload: find where its time goes, spend the budget there, and see that nothing has got slower.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local probes = require "runtime.tune.kernel.probes"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local shared_budget = require "runtime.tune.kernel.shared_budget"
local system = require "native.system"
local winners = require "runtime.tune.store.winners"

local workload = {}

local MOST_SURVEYED, SURVEY_SHARE, LEAST_SHARE, TUNING_COST = 64, 0.2, 0.02, 8

---@class WeightedProblem: Shape
---@field variant Variant what selection returned at the start
---@field before_ms number
---@field after_ms number
---@field share number of the workload's time at the start
---@field task Task?

---A rough guess in seconds, only to decide which problems are worth timing.
---@param shape Shape
---@return number
local function guess(shape)
  return shape.calls * (1e-5 + (shape.problem:evaluate("flops") or 0) / 1e12 + shape.problem:bytes() / 1e11)
end

---Runs a job for each shape, with a runner that sees the bundles as they are now.
---@param session Session
---@param shapes Shape[]
---@param time_limit number?
---@param job fun(worker: Worker, runner: Runner, shape: any): any
---@return any[] results less the nil ones
local function for_each(session, shapes, time_limit, job)
  local runner_of, room = {}, session.jobs
  for _, shape in ipairs(shapes) do
    local spec = shape.problem.spec
    if not runner_of[spec] then recheck_rows.on_device(session, spec, time_limit) end
    runner_of[spec] = runner_of[spec] or runners.new(spec, session.device, { time_limit = time_limit })
    room = math.min(room, runner_of[spec]:room_for_workers(shape.problem))
  end
  session.pool:resize(room)
  local results = session.pool:map(shapes, function(worker, shape)
    return job(worker, runner_of[shape.problem.spec], shape)
  end)
  return collections.map(shapes, function(_, index) return results[index] end)
end

---@param worker Worker
---@param runner Runner
---@param problem Problem
---@param rivals Variant[]
---@return RaceResult[] selection's first
local function race_selection(worker, runner, problem, rivals)
  local racers, failure = runner:race(worker, runner:timing_trial(problem), rivals, true)
  if not racers then errors.fail("%s: %s", problem, failure) end
  return racers
end

---Times the problems that seem to matter most, for as long as the survey's share of the budget lasts.
---@param session Session
---@param shapes Shape[]
---@param request Request
---@return WeightedProblem[] the costliest first
local function survey(session, shapes, request)
  local deadline, guesses = system.seconds() + SURVEY_SHARE * request.seconds, {}
  for _, shape in ipairs(shapes) do guesses[shape] = guess(shape) end
  table.sort(shapes, function(a, b) return guesses[a] > guesses[b] end)
  local likeliest = { table.unpack(shapes, 1, math.min(#shapes, MOST_SURVEYED)) }
  local demands = for_each(session, likeliest, request.time_limit, function(worker, runner, shape)
    if shape ~= shapes[1] and (system.seconds() > deadline or system.interrupted()) then return nil end
    local ms = race_selection(worker, runner, shape.problem, {})[1].ms
    return collections.merge(shape, { variant = runner:selected(worker, shape.problem), before_ms = ms, after_ms = ms })
  end)
  local total = workload.total_ms(demands, "before_ms")
  for _, demand in ipairs(demands) do demand.share = demand.calls * demand.before_ms / total end
  table.sort(demands, function(a, b) return a.share > b.share end)
  return demands
end

---Races what selection now returns against what it did. A new row also serves its neighbours, and where it
---serves one worse, the old configuration gets a row of its own.
---@param session Session
---@param demands WeightedProblem[]
---@param time_limit number?
local function review(session, demands, time_limit)
  for_each(session, demands, time_limit, function(worker, runner, demand)
    if runner:selected(worker, demand.problem).parameters == demand.variant.parameters then return end
    local now, old = table.unpack(race_selection(worker, runner, demand.problem, { demand.variant }))
    demand.before_ms, demand.after_ms = old.ms, old.wins and old.ms or now.ms
    local check = old.wins and probes.check(worker, runner, demand.problem, demand.variant)
    if check and check.status == "ok" then
      local row = winners.measured(session.device, demand.problem, demand.variant.values, old.ms)
      winners.put(demand.problem.spec, row, check.summary)
    end
  end)
end

---@param demands WeightedProblem[]
---@param field "before_ms"|"after_ms"
---@return number
function workload.total_ms(demands, field)
  local total = 0
  for _, demand in ipairs(demands) do total = total + demand.calls * demand[field] end
  return total
end

---@param session Session
---@param shapes Shape[]
---@param request Request without a problem
---@param observer Observer
---@return WeightedProblem[] those that were timed
function workload.tune(session, shapes, request, observer)
  local started = system.seconds()
  observer:stage("timing the workload")
  local demands = survey(session, shapes, request)
  -- The review takes about as long as the survey did, and a search worth starting as long as several timings.
  local surveying = system.seconds() - started
  local seconds = math.max(request.seconds - 2 * surveying, request.seconds / 4)
  local affordable = seconds / (TUNING_COST * surveying / #demands)
  local tasks = collections.map(demands, function(demand, rank)
    if rank > 1 and (demand.share < LEAST_SHARE or rank > affordable) then return nil end
    local spec = demand.problem.spec
    demand.task = {
      name = spec.name, precision = spec.precision.name, problem = demand.problem, pinned = request.pinned,
      weight = demand.share,
    }
    return demand.task
  end)
  shared_budget.run(session, tasks,
    collections.merge(request, { seconds = seconds, siblings = false, only_wins = true }), observer)
  observer:stage("timing the workload again")
  review(session, demands, request.time_limit)
  return demands
end

return workload
