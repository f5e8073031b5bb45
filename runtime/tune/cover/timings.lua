-- The times of some variants at the problems of a group. A worker takes one problem and times all its variants there,
-- since making a problem's data and its expected output takes far longer than a timing.
local collections = require "gen.base.collections"
local cost = require "gen.plan.cost"
local experiments = require "runtime.tune.kernel.experiment"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local finals = require "runtime.tune.kernel.finals"
local forms = require "gen.spec.form"
local system = require "native.system"
local variants = require "gen.emit.variant"
local winners = require "runtime.tune.store.winners"

local timings = {}

local HOPELESS = 2.5 -- times the best; a variant that is predicted to be slower than that is not timed
local FALLBACK_RUNS, TIMED_RUNS = 4, 100 -- about how many a problem gets in all

---@class Demand: Case a problem, with what has been measured at it
---@field problem Problem
---@field calls number?
---@field experiment Experiment
---@field incumbent Point
---@field points table<string, Point> by variant

---@class Timings variants go by the text of their parameters
---@field session Session
---@field runner Runner
---@field group Group
---@field pinned Values
---@field demands Demand[]
---@field variants table<string, Variant> all that have been met
---@field contenders string[] those that may be chosen
---@field banned table<string, boolean> those that were found wrong, or do not build
local Timings = {}
Timings.__index = Timings

---@param session Session
---@param runner Runner
---@param group Group
---@param pinned Values
---@return Timings
function timings.new(session, runner, group, pinned)
  return setmetatable({
    session = session, runner = runner, group = group, pinned = pinned, demands = {}, variants = {}, contenders = {},
    banned = {},
  }, Timings)
end

---@param values Values a valid configuration
---@return string name
function Timings:meet(values)
  local name = forms.describe(values)
  self.variants[name] = self.variants[name] or variants.expand(self.group.spec, self.group.modes, values)
  return name
end

---Makes a configuration a contender, if it is valid in the group's modes and has the pinned values.
---@param parameters Values
function Timings:enter(parameters)
  local spec, modes = self.group.spec, self.group.modes
  local values = spec:configuration(parameters, modes)
  local held = values and spec:configuration(collections.merge(values, self.pinned), modes)
  local name = values and held and forms.describe(held) == forms.describe(values) and self:meet(held)
  if name and not collections.index_of(self.contenders, name) then table.insert(self.contenders, name) end
end

---@param demand Demand
---@param point Point
function Timings:note(demand, point)
  local name = self:meet(point.values)
  demand.points[name], demand.times[name] = point, point.ms
  if winners.shows_wrong(point) or point.status == "unbuilt" then self.banned[name] = true end
end

---@return string[]
function Timings:standing()
  return collections.filter(self.contenders, function(name) return not self.banned[name] end)
end

---@param demand Demand
---@return Point the fastest there, or else the incumbent's
function Timings:best_at(demand)
  local best = demand.incumbent
  for name, point in collections.sorted(demand.points) do
    if point.ms and point.ms < (best.ms or math.huge) and not self.banned[name] then best = point end
  end
  return best
end

---A variant's times, each with the terms of its cost there.
---@param name string
---@return TimedTerms[] samples none if it has no cost
function Timings:samples(name)
  return collections.map(self.demands, function(demand)
    local terms = demand.times[name] and self:terms_at(demand, name)
    return terms and { ms = demand.times[name], terms = terms }
  end)
end

---@param demand Demand
---@param name string
---@return table<string, number>?
function Timings:terms_at(demand, name)
  local terms, problem, values = self.variants[name].cost, demand.problem, {}
  local known = terms and cost.as_timed(problem.spec, problem.modes, problem.sizes, self.session.device.facts.units)
  for term, formula in pairs(terms or {}) do values[term] = cost.evaluate(formula, known --[[@as table]]) or 0 end
  return terms and values
end

---@param terms table<string, number>
---@return number
local function total(terms)
  local sum = 0
  for _, value in pairs(terms) do sum = sum + value end
  return math.max(sum, 1)
end

---@param name string
---@return number? scale the least that it has shown, in milliseconds for each unit of its cost
function Timings:hopeful_scale(name)
  local least
  for _, each in ipairs(self:samples(name)) do least = math.min(least or math.huge, each.ms / total(each.terms)) end
  return least
end

---Times what selection returns at each problem, and makes those configurations contenders. A problem is left out
---if the device would take too long over it, to judge by the largest so far. Builds do not count, as they are shared.
---@param shapes SampledShape[]
---@param method Method
---@param device_seconds number for all the runs, in this step and the later ones
---@param deadline number
function Timings:survey(shapes, method, device_seconds, deadline)
  local largest_work, seconds_per_work = 0, 0
  local found = self.session.pool:map(shapes, function(worker, shape)
    local expected = shape.work * seconds_per_work
    local is_affordable = expected <= device_seconds and system.seconds() <= deadline and not system.interrupted()
    if shape ~= shapes[1] and not is_affordable then return false end
    device_seconds = device_seconds - expected
    local experiment = experiments.new(self.session, self.runner, shape.problem, method)
    local incumbent = finals.incumbent(worker, experiment)
    local seconds = 1e-3 * (FALLBACK_RUNS * (experiment.trial.fallback_ms or 0) + TIMED_RUNS * (incumbent.ms or 0))
    device_seconds = device_seconds + expected - seconds
    if shape.work > largest_work then largest_work, seconds_per_work = shape.work, seconds / shape.work end
    return collections.merge(shape, { experiment = experiment, incumbent = incumbent })
  end)
  self.demands = collections.filter(found, function(demand) return demand end)
  for _, demand in ipairs(self.demands) do
    demand.points, demand.times = {}, {}
    demand.weight = demand.calls and demand.calls * (demand.incumbent.ms or 1) or 1
    self:note(demand, demand.incumbent)
    self:enter(demand.incumbent.values)
  end
end

---@param demand Demand
---@param name string
---@param scale number?
---@return boolean
function Timings:is_worth_timing(demand, name, scale)
  if demand.points[name] or self.banned[name] then return false end
  local terms = scale and self:terms_at(demand, name)
  if terms and scale * total(terms) > HOPELESS * (self:best_at(demand).ms or math.huge) then return false end
  return not feasible_space.unmet_need(demand.problem, self.session.device, self.variants[name].values)
end

---Times the contenders wherever they have not been timed, until the deadline. Each worker starts with another one, so
---that they build different programs side by side, and then find each other's in the cache.
---@param deadline number
function Timings:fill(deadline)
  local names, scales = self:standing(), {}
  for _, name in ipairs(names) do scales[name] = self:hopeful_scale(name) end
  self.session.pool:map(self.demands, function(worker, demand)
    local first = collections.index_of(self.demands, demand)
    for turn = 1, #names do
      local name, experiment = names[(first + turn) % #names + 1], demand.experiment
      if system.seconds() > deadline or system.interrupted() then return end
      if self:is_worth_timing(demand, name, scales[name]) then
        local variant = self.variants[name]
        self:note(demand, experiment:recall(variant) or experiment:measure(worker, variant, self:best_at(demand).ms))
      end
    end
  end)
end

return timings
