-- Tuning one problem from start to end: the incumbent, the search, the winner, and its sibling modes.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local experiments = require "runtime.tune.kernel.experiment"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local finals = require "runtime.tune.kernel.finals"
local forms = require "gen.spec.form"
local method_of_request = require "runtime.tune.store.method"
local multiply_add = require "runtime.tune.kernel.multiply_add"
local new_random = require "gen.base.random"
local problems = require "runtime.tune.kernel.problem"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local starting_points = require "runtime.tune.kernel.starting_points"
local system = require "native.system"
local winners = require "runtime.tune.store.winners"

local tuning = {}

local GRACE_SECONDS = 60 -- past the time, in which siblings are still started

---@class Request
---@field problem Problem
---@field strategy Strategy
---@field seed integer
---@field pinned Values
---@field shard Shard?
---@field evaluations number
---@field seconds number
---@field time_limit number?
---@field runs integer? the fewest timings of a point that comes close to the best
---@field cold boolean? whether to hide earlier results, the incumbent's too, from the strategy
---@field priors PriorSource[]? besides the store's
---@field objective string? a figure to minimise, in place of the time
---@field unverified boolean?
---@field log Log?
---@field tags string[]?
---@field siblings boolean whether to try the winner in the other modes
---@field shares_budget boolean? then time is short, and the siblings are tried only after a win
---@field covers_all boolean? whether a shared budget should reach every task if it can, and else serve the first well
---@field may_respell boolean? whether an evaluation may go to the other spelling of a multiply-add
---@field only_wins boolean? whether an incumbent that stays goes without a row of its own

---@class Observer
---@field say fun(self: Observer, text: string)
---@field stage fun(self: Observer, text: string)
---@field watch fun(self: Observer, loop: Loop, problem: Problem?)
---@field point fun(self: Observer, point: Point)

---@class Result: Outcome
---@field experiment string? its id, unless it measured nothing new
---@field evaluations integer
---@field points Point[]
---@field incumbent Point
---@field siblings Outcome[]
---@field objective string?
---@field strategy_error UserError?

---@param experiment Experiment
---@param outcome Outcome
local function keep(experiment, outcome)
  if not outcome.winner then return end
  local problem = outcome.problem
  local row = winners.measured(experiment.device, problem, outcome.winner.values, outcome.after_ms)
  -- Predictions are of times, so with them a faster variant would displace the winner of another objective.
  if experiment.objective then row.timing = nil end
  local refusal = winners.put(problem.spec, row, outcome.check.summary, experiment.runner.unverified)
  if refusal then io.stderr:write(("hone: programs will not get %s: %s\n"):format(winners.describe(row), refusal)) end
end

---Configurations that have won elsewhere, or done well here before.
---@param experiment Experiment
---@param space Space
---@param observer Observer
---@return Configuration[]
local function known_good(experiment, space, observer)
  local spec, timed = experiment.problem.spec, collections.filter(experiment.earlier, function(point)
    return point.ms
  end)
  table.sort(timed, function(a, b) return a.ms < b.ms end)
  local found, seen = {}, {}
  local function add(values)
    local configuration = space:find(values)
    if not configuration or seen[configuration] then return false end
    found[#found + 1], seen[configuration] = configuration, true
    return true
  end
  for index = 1, math.min(#timed, 3) do add(timed[index].values) end
  for _, row in ipairs(collections.append(experiment.session.store:rows(), db_rows.shipped())) do
    if row.kernel == spec.name and row.precision == spec.precision.name
      and row.device.type == experiment.session.device.identity.type then
      add(row.parameters)
    end
  end
  starting_points.add_imported(experiment, space, add, observer)
  starting_points.add_defaults(experiment.session.device, space, add)
  return found
end

---@param problem Problem
---@return Problem[]
local function siblings_of(problem)
  return collections.map(problem.spec:all_modes(), function(modes)
    local sibling = problems.new(problem.spec, problem.sizes, modes)
    return sibling:text() ~= problem:text() and sibling:is_legal() and sibling
  end)
end

---@param worker Worker
---@param experiment Experiment of the sibling
---@param values Values the winner's
---@return Outcome
local function try_sibling(worker, experiment, values)
  local incumbent, variant = finals.incumbent(worker, experiment), experiment:expand(values)
  local function is_challenger(point) return forms.describe(point.values) == variant.parameters end
  if not (is_challenger(incumbent) or experiment:recall(variant)) then
    experiment:measure(worker, variant, incumbent.ms)
  end
  local outcome = finals.decide(worker, experiment, incumbent)
  if outcome.winner and is_challenger(outcome.winner) then
    keep(experiment, outcome)
  end
  return outcome
end

---@param experiment Experiment
---@param siblings Problem[]
---@param winner Point
---@param deadline number after which none is started
---@return Outcome[]
local function try_siblings(experiment, siblings, winner, deadline)
  local session, method = experiment.session, collections.merge(experiment.method, { strategy = "sibling" })
  local outcomes = session.pool:map(siblings, function(worker, problem)
    local in_time = not system.interrupted() and system.seconds() < deadline
    return in_time and problem.spec:configuration(winner.values, problem.modes) ~= nil
      and try_sibling(worker, experiments.new(session, experiment.runner, problem, method), winner.values)
  end)
  return collections.filter(outcomes, function(outcome) return outcome end)
end

---Measures the incumbent on the first worker. The others start meanwhile, and join the search when they are ready.
---@param experiment Experiment
---@param workers integer
---@return Point
local function start(experiment, workers)
  local pool, incumbent = experiment.session.pool, nil
  pool:add(function(worker) incumbent = finals.incumbent(worker, experiment) end)
  for _ = 2, workers do
    pool:add(function(worker) experiment.runner:prepare(worker, experiment.trial) end)
  end
  while not incumbent do pool:step() end
  return incumbent
end

---@param experiment Experiment
---@param request Request
---@param incumbent Point
---@return Outcome
local function conclude(experiment, request, incumbent)
  local session = experiment.session
  session.pool:drain()
  local outcome = session.pool:run(function(worker) return finals.decide(worker, experiment, incumbent) end)
  if outcome.replaced or not request.only_wins then keep(experiment, outcome) end
  if experiment.id and not system.interrupted() then session.store:put_ending(experiment.id, outcome) end
  return outcome
end

---@param session Session
---@param request Request
---@param more Values? to hold fixed, besides what the request does
---@return Space
local function space_for(session, request, more)
  return feasible_space.space(request.problem, session.device, {
    pinned = collections.merge(more, request.pinned), draw = new_random(request.seed), shard = request.shard,
  })
end

---@param session Session
---@param request Request
---@param observer Observer
---@return Result
function tuning.run(session, request, observer)
  recheck_rows.on_device(session, request.problem.spec, request.time_limit)
  local problem, started = request.problem, system.seconds()
  local space = space_for(session, request)
  local runner = runners.new(problem.spec, session.device, {
    time_limit = request.time_limit, unverified = request.unverified,
  })
  session.pool:resize(math.min(session.jobs, runner:room_for_workers(problem)))
  local experiment = experiments.new(session, runner, problem, method_of_request(request))
  local siblings = request.siblings and siblings_of(problem) or {}

  observer:stage("measuring the incumbent")
  local incumbent = start(experiment, math.min(session.pool.size, request.evaluations))
  -- The finalists take about as long as the start did, and so does each round of siblings.
  local rounds = 1 + math.ceil(#siblings / session.pool.size)
  local start_seconds, first, respellings = system.seconds() - started, incumbent, 0
  local budget = experiment.budget(request, started, start_seconds * rounds)
  if space:find(incumbent.values) then
    first, respellings = multiply_add.choose(experiment, request, incumbent, start_seconds)
  end
  if assert(problem.spec:form_of(first.values)):is_respelt_by(first.values) then
    space = space_for(session, request, { MUL_ADD = first.values.MUL_ADD })
  end
  local evaluations, strategy_error = experiment:search(request, observer, {
    space = space, budget = collections.merge(budget, { evaluations = budget.evaluations - respellings }),
    incumbent = experiment:view(first), hidden = request.cold, labels = { problem = tostring(problem) },
    known = function() return request.cold and {} or known_good(experiment, space, observer) end,
  })

  observer:stage("racing the finalists, and checking the winner")
  local result = collections.merge(conclude(experiment, request, incumbent), {
    evaluations = evaluations + respellings, points = experiment.points, incumbent = incumbent, siblings = {},
    strategy_error = strategy_error, objective = request.objective,
  })
  result.experiment = experiment.id
  if result.winner and #siblings > 0 and (result.replaced or not request.shares_budget) then
    observer:stage("trying the winner in the other modes")
    local deadline = started + request.seconds + (request.shares_budget and request.seconds / 2 or GRACE_SECONDS)
    result.siblings = try_siblings(experiment, siblings, result.winner, deadline)
    if #result.siblings < #siblings then
      observer:say(("the winner was tried in %d of the %d other modes"):format(#result.siblings, #siblings))
    end
  end
  return result
end

return tuning
