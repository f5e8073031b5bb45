-- Replay: the search loop, with a recorded space in place of a device.
local collections = require "gen.base.collections"
local new_random = require "gen.base.random"
local search_loop = require "runtime.tune.search.loop"
local strategies = require "runtime.tune.search.strategy"
local system = require "native.system"

local replay = {}

---Results come back in the order of asking, so that a run can be repeated.
---@param recording Recording
---@param width integer
---@return Evaluator
local function evaluator(recording, width)
  local queue = {}
  return {
    width = width,
    submit = function(_, configuration) queue[#queue + 1] = configuration end,
    collect = function()
      local configuration = table.remove(queue, 1)
      local ms, status = recording.time(configuration)
      return configuration, { values = collections.merge(configuration), ms = ms, status = status }
    end,
    cancel = function() end,
  }
end

---@class ReplayRequest
---@field strategy Strategy
---@field seed integer
---@field evaluations number
---@field seconds number?
---@field width integer? how many workers to imitate
---@field priors Prior[]?
---@field log Log?
---@field labels Values? for the log

---@param recording Recording
---@param request ReplayRequest
---@param observer Observer?
---@return Loop loop finished
---@return UserError? problem in the strategy
function replay.run(recording, request, observer)
  local random, about = new_random(request.seed), recording.about
  recording.space.draw = random
  local budget = { evaluations = request.evaluations, deadline = system.seconds() + (request.seconds or math.huge) }
  local loop = search_loop.new(recording.space, evaluator(recording, request.width or 1), budget, function(point)
    if observer then observer:point(point) end
  end)
  if observer then observer:watch(loop, nil) end
  if request.log then request.log:watch(loop, request.labels or {}) end
  return loop, strategies.run(request.strategy, loop, {
    random = random, known = {}, priors = request.priors or {}, device = collections.merge(about.device),
    problem = {
      kernel = about.kernel, precision = about.precision, sizes = collections.merge(about.sizes),
      modes = collections.merge(about.modes),
    },
  })
end

---The best time in the space over the best among the first evaluations; 0 if they all failed.
---@param recording Recording
---@param loop Loop
---@param evaluations integer
---@return number
function replay.fraction(recording, loop, evaluations)
  local best_ms = math.huge
  for index = 1, math.min(evaluations, loop.evaluations) do
    best_ms = math.min(best_ms, recording.time(loop.tried[index]) or best_ms)
  end
  return recording.best_ms / best_ms
end

---@param recording Recording
---@param request ReplayRequest
---@return Loop
local function run_labelled(recording, request)
  request.labels = {
    space = recording.name, strategy = request.strategy.name, seed = request.seed, budget = request.evaluations,
  }
  local loop, problem = replay.run(recording, request)
  if problem then error(problem, 0) end
  return loop
end

---@class Score
---@field fractions number[] the mean over the seeds, for each budget
---@field deviations number[] their standard deviation
---@field thinking_ms number for each evaluation

---Scores a strategy on one space. A single run serves for all budgets, unless the strategy looks at the budget.
---@param recording Recording
---@param request ReplayRequest with the first seed
---@param seeds integer
---@param budgets integer[] in rising order
---@return Score
function replay.score(recording, request, seeds, budgets)
  local fractions, evaluations, started = collections.map(budgets, function() return 0 end), 0, os.clock()
  local squares = collections.merge(fractions)
  for seed = request.seed, request.seed + seeds - 1 do
    local loop
    for index = #budgets, 1, -1 do
      if not loop or loop.progress_was_read then
        loop = run_labelled(recording, collections.merge(request, { seed = seed, evaluations = budgets[index] }))
        evaluations = evaluations + loop.evaluations
      end
      local fraction = replay.fraction(recording, loop, budgets[index])
      fractions[index], squares[index] = fractions[index] + fraction / seeds, squares[index] + fraction ^ 2 / seeds
    end
  end
  return {
    fractions = fractions, thinking_ms = (os.clock() - started) * 1000 / math.max(evaluations, 1),
    deviations = collections.map(fractions, function(mean, index)
      return math.sqrt(math.max(squares[index] - mean ^ 2, 0) * seeds / math.max(seeds - 1, 1))
    end),
  }
end

return replay
