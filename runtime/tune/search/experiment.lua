-- What experiments on kernels and on host programs share: their points in the store, and a search that resumes.
local collections = require "gen.base.collections"
local priors = require "runtime.tune.search.prior"
local search_loop = require "runtime.tune.search.loop"
local stored_priors = require "runtime.tune.search.stored_priors"
local strategies = require "runtime.tune.search.strategy"
local system = require "native.system"

local MOST_CLOSING = 0.4 -- of the time, kept back from the search for what follows it

---@class BaseExperiment: Evaluator
---@field store Store
---@field device Device
---@field problem Problem
---@field method Method
---@field id string? once it has a point
---@field started number
---@field earlier EarlierPoint[] the stored points that need not be measured again
---@field resume fun(self: BaseExperiment, configuration: Configuration): Point? the stored point, if it still holds
local Base = {}
Base.__index = Base

---@param still_holds fun(point: EarlierPoint): any
function Base:start(still_holds)
  local settings = self.method.settings
  local earlier = settings.cold and {} or self.store:earlier_points(self.device, self.problem, self.method)
  self.started = system.seconds()
  self.earlier = collections.filter(earlier, function(point)
    return still_holds(point) and (point.status ~= "timeout" or point.settings.time_limit == settings.time_limit)
  end)
end

---An experiment enters the store with its first point.
function Base:register()
  self.id = self.id or self.store:add_experiment(self.device, self.problem, self.method)
end

---@param point Point
function Base:save(point)
  self:register()
  self.store:put_point(self.id, point, system.seconds() - self.started)
end

---@param request Request
---@param started number
---@param closing_seconds number about how long the steps after the search will take
---@return Budget
function Base.budget(request, started, closing_seconds)
  local seconds = request.seconds - math.min(closing_seconds, MOST_CLOSING * request.seconds)
  return { evaluations = request.evaluations, deadline = started + seconds }
end

---@class SearchStart
---@field space Space
---@field budget Budget
---@field incumbent Point which counts as the first evaluation
---@field hidden boolean? whether the strategy does not see the incumbent
---@field known fun(): Configuration[] good places to start from
---@field labels Values that tell this search from others in a log

---What a strategy is given, besides the means to measure.
---@param request Request
---@param observer Observer
---@param start SearchStart
---@return StrategyInputs
function Base:inputs(request, observer, start)
  local space, problem = start.space, self.problem
  local found = priors.all(space, request.priors or {}, function(text) observer:say(text) end)
  if not request.cold then collections.append(found, stored_priors(self, space)) end
  if #found > 0 then
    observer:say(("learning from %s%s"):format(found[1].name:gsub("%c", "?"),
      #found > 1 and (" and %d more"):format(#found - 1) or ""))
  end
  return {
    random = space.draw, known = start.known(), priors = found,
    device = collections.merge(self.device.facts, self.device.identity),
    problem = {
      kernel = problem.spec.name, precision = problem.spec.precision.name, sizes = collections.merge(problem.sizes),
      modes = collections.merge(problem.modes),
    },
  }
end

---Runs the strategy. Points that the same command measured earlier count, and are the strategy's history.
---@param request Request
---@param observer Observer
---@param start SearchStart
---@return integer evaluations
---@return UserError? problem in the strategy
function Base:search(request, observer, start)
  local space = start.space
  local loop = search_loop.new(space, self, start.budget, function(point) observer:point(point) end)
  observer:watch(loop, request.problem)
  if request.log then request.log:watch(loop, start.labels, true) end
  loop:record(space:find(start.incumbent.values), start.incumbent, start.hidden)
  for _, earlier in ipairs(self.earlier) do
    local configuration = earlier.same_method and loop.evaluations < loop.budget.evaluations
      and space:find(earlier.values)
    local point = configuration and not loop.points[configuration] and self:resume(configuration)
    if point then loop:take(configuration --[[@as Configuration]], point) end
  end
  local problem = strategies.run(request.strategy, loop, self:inputs(request, observer, start))
  if #loop.skipped > 0 then
    observer:say(("configurations left out because they do not fit: %d; the first %s"):format(#loop.skipped,
      loop.skipped[1]))
  end
  return loop.evaluations, problem
end

return Base
