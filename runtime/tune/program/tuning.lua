-- Tuning a host program from start to end: the baseline, the search, the winner and the front.
local build_areas = require "runtime.tune.program.build_area"
local candidates = require "runtime.tune.program.candidate"
local collections = require "gen.base.collections"
local describe_host = require "runtime.tune.program.host"
local errors = require "gen.base.errors"
local experiments = require "runtime.tune.program.experiment"
local finals = require "runtime.tune.program.finals"
local library = require "native.library"
local method_of_request = require "runtime.tune.store.method"
local new_random = require "gen.base.random"
local races = require "runtime.tune.program.race"
local system = require "native.system"

local tuning = {}

local GRACE_SECONDS = 60 -- past the time, in which pruning goes on
local KNOWN = 3 -- stored configurations that a strategy is told of

---The best that were stored, and then the baseline.
---@param experiment ProgramExperiment
---@param space Space
---@param baseline Configuration
---@return Configuration[]
local function known_good(experiment, space, baseline)
  local passed = collections.filter(experiment.earlier, function(point)
    return experiment:cost(point) and (space:find(point.values) or baseline) ~= baseline
  end)
  table.sort(passed, function(a, b) return experiment:cost(a) < experiment:cost(b) end)
  local best = collections.map(table.move(passed, 1, KNOWN, 1, {}), function(point) return space:find(point.values) end)
  return collections.append(best, { baseline })
end

---About what the final and the pruning will take, if half the parameters change.
---@param baseline ProgramPoint
---@param space Space
---@return number seconds
local function closing_time(baseline, space)
  local builds = finals.FINALISTS + 3 + #space.parameters
  return builds * (baseline.figures.compile_s + library.FEWEST_ROUNDS * baseline.ms / 1000)
end

---@class ProgramRequest: Request
---@field objective string
---@field jobs integer

---@class ProgramResult: FinalsResult
---@field experiment ProgramExperiment
---@field evaluations integer
---@field front ProgramPoint[]
---@field strategy_error UserError?

---@param request ProgramRequest
---@return Method
local function method_of(request)
  local method, objective = method_of_request(request), request.objective
  method.settings.objective = objective
  method.objectives = { objective, candidates.BUILD_FIGURES[objective] == "exact" and "time_ms" or "binary_bytes" }
  return method
end

---@param program Program
---@param store Store
---@param request ProgramRequest
---@param observer Progress
---@return ProgramResult
function tuning.run(program, store, request, observer)
  local started, space = system.seconds(), program:space(request.pinned, new_random(request.seed))
  local start = space:nearest {} or errors.fail("%s: no configuration meets the constraints", program.source.path)
  local build_area <close> = build_areas.open(function() observer:tick() end,
    function(text) observer:say("hone: " .. text) end)
  local experiment = experiments.new {
    program = program, build_area = build_area, store = store, method = method_of(request), width = request.jobs,
    device = describe_host(program, build_area, collections.merge(start)),
  }

  observer:stage("measuring the baseline")
  local baseline = experiment:prepare_and_check(collections.merge(start))
  local budget = experiment.budget(request, started, closing_time(baseline, space))
  build_area.deadline = budget.deadline
  local evaluations, strategy_error = experiment:search(request, observer, {
    space = space, budget = budget, incumbent = experiment:view(baseline), labels = { objective = request.objective },
    known = function() return known_good(experiment, space, start) end,
  })

  build_area.must_finish = true
  local outcome = finals.decide(experiment, space, baseline, observer, function()
    return not system.interrupted() and system.seconds() < started + request.seconds + GRACE_SECONDS
  end)
  if not system.interrupted() then
    store:put_ending(experiment.id, {
      problem = experiment.problem,
      before_ms = races.figure(outcome.baseline, "time_ms"), after_ms = races.figure(outcome.winner, "time_ms"),
    })
  end
  return collections.merge(outcome, {
    experiment = experiment, evaluations = evaluations, front = finals.front(experiment, baseline),
    strategy_error = strategy_error,
  })
end

return tuning
