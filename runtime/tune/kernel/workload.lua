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

---@class WeightedProblem: Shape the costliest of a pool of near problems, with the calls of them all
---@field pooled integer how many problems the pool has
---@field guess number for all its calls
---@field weight number how many calls of this problem would take as long
---@field variant Variant what selection returned at the start
---@field before_ms number
---@field after_ms number
---@field share number of the whole workload's time at the start
---@field task Task?

---@class Survey
---@field demands WeightedProblem[] the pools that were timed, the costliest first
---@field untimed_ms number an estimate for all the others

---A rough guess at a call's seconds. It decides what is worth timing, and scales a time to other problems.
---@param problem Problem
---@return number
local function guess(problem)
  return 1e-5 + (problem:evaluate("flops") or 0) / 1e12 + problem:bytes() / 1e11
end

---Problems are near if each of their sizes has the same nearest power of two.
---@param problem Problem
---@return string
local function pool_name(problem)
  local powers = collections.map(problem.spec.size_names, function(name)
    return ("%.0f"):format(math.log(problem.sizes[name], 2))
  end)
  return ("%s %s %s"):format(problem.spec.hash, collections.assignments(problem.modes), table.concat(powers, " "))
end

---@param shapes Shape[]
---@return WeightedProblem[] pools those that seem costliest first
local function pool(shapes)
  local pools, by_name, largest = {}, {}, {}
  for _, shape in ipairs(shapes) do
    local name, seconds = pool_name(shape.problem), shape.calls * guess(shape.problem)
    if not by_name[name] then
      by_name[name] = { calls = 0, pooled = 0, guess = 0 }
      pools[#pools + 1] = by_name[name]
    end
    local own = by_name[name]
    if seconds > (largest[name] or -1) then largest[name], own.problem = seconds, shape.problem end
    own.calls, own.pooled, own.guess = own.calls + shape.calls, own.pooled + 1, own.guess + seconds
  end
  for _, each in ipairs(pools) do each.weight = each.pooled == 1 and each.calls or each.guess / guess(each.problem) end
  table.sort(pools, function(a, b) return a.guess > b.guess end)
  return pools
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

---The time of the pools that were not timed. Their guesses are taken to be as far out as those of the timed pools of
---the same spec, or else of any.
---@param pools WeightedProblem[]
---@param demands WeightedProblem[]
---@return number ms
local function estimate_rest(pools, demands)
  local guessed, measured, rest = {}, {}, 0
  for _, demand in ipairs(demands) do
    for _, key in ipairs { demand.problem.spec.hash, "any" } do
      guessed[key] = (guessed[key] or 0) + demand.guess
      measured[key] = (measured[key] or 0) + demand.weight * demand.before_ms
    end
  end
  for _, each in ipairs(pools) do
    local key = guessed[each.problem.spec.hash] and each.problem.spec.hash or "any"
    if not each.before_ms then rest = rest + each.guess * measured[key] / guessed[key] end
  end
  return rest
end

---Times the pools that seem to matter most, for as long as the survey's share of the budget lasts.
---@param session Session
---@param shapes Shape[]
---@param request Request
---@return Survey
local function survey(session, shapes, request)
  local pools = pool(shapes)
  local deadline = system.seconds() + SURVEY_SHARE * request.seconds
  local likeliest = { table.unpack(pools, 1, math.min(#pools, MOST_SURVEYED)) }
  local demands = for_each(session, likeliest, request.time_limit, function(worker, runner, each)
    if each ~= pools[1] and (system.seconds() > deadline or system.interrupted()) then return nil end
    each.before_ms = race_selection(worker, runner, each.problem, {})[1].ms
    each.after_ms, each.variant = each.before_ms, runner:selected(worker, each.problem)
    return each
  end)
  local found = { demands = demands, untimed_ms = estimate_rest(pools, demands) }
  local total = workload.total_ms(found, "before_ms")
  for _, demand in ipairs(demands) do demand.share = demand.weight * demand.before_ms / total end
  table.sort(demands, function(a, b) return a.share > b.share end)
  return found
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

---@param found Survey
---@param field "before_ms"|"after_ms"
---@return number
function workload.total_ms(found, field)
  local total = found.untimed_ms
  for _, demand in ipairs(found.demands) do total = total + demand.weight * demand[field] end
  return total
end

---@param session Session
---@param shapes Shape[]
---@param request Request without a problem
---@param observer Observer
---@return Survey
function workload.tune(session, shapes, request, observer)
  local started = system.seconds()
  observer:stage("timing the workload")
  local found = survey(session, shapes, request)
  local demands = found.demands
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
  return found
end

return workload
