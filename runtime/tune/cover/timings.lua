-- The times of some variants at the problems of a group. A worker takes one problem and times all its variants there,
-- since making a problem's data and its expected output takes far longer than a timing.
local collections = require "gen.base.collections"
local cost = require "gen.plan.cost"
local experiments = require "runtime.tune.kernel.experiment"
local finals = require "runtime.tune.kernel.finals"
local forms = require "gen.spec.form"
local screen = require "runtime.tune.cover.screen"
local subset = require "runtime.tune.search.subset"
local system = require "native.system"
local variants = require "gen.emit.variant"
local winners = require "runtime.tune.store.winners"

local timings = {}

local HOPELESS = 1.4 -- times the best; a variant that is slower than that by a hopeful prediction is not timed
local COMPETITIVE = 1.6 -- times the best; a cost need only be accurate where its variant is faster than that
local FEWEST_TO_PREDICT, FEWEST_TO_FIT = 6, 8 -- timings of a variant
local FALLBACK_RUNS, TIMED_RUNS = 4, 100 -- about how many a problem gets in all

---@class Demand: Case a problem, with what has been measured at it
---@field problem Problem
---@field calls number?
---@field experiment Experiment
---@field incumbent Point
---@field samples table<string, number[]> by variant, for all that have been tried here
---@field points table<string, Point> for those whose output has been compared too
---@field terms table<string, table<string, number>> of their costs

---@class Timings variants go by the text of their parameters
---@field session Session
---@field runner Runner
---@field group Group
---@field pinned Values
---@field demands Demand[]
---@field variants table<string, Variant> all that have been met
---@field contenders string[] those that may be chosen
---@field built table<string, boolean> those that have been tried somewhere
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
    built = {}, banned = {},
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
  demand.points[name], demand.times[name], demand.samples[name] = point, point.ms, point.ms and point.timings or {}
  self.built[name] = true
  if winners.shows_wrong(point) or point.status == "unbuilt" then self.banned[name] = true end
end

---@return string[]
function Timings:standing()
  return collections.filter(self.contenders, function(name) return not self.banned[name] end)
end

---@param demand Demand
---@return Point the fastest there, or else the incumbent's, which has no time if it was found wrong
function Timings:best_at(demand)
  local best = demand.incumbent
  if self.banned[forms.describe(best.values)] then
    best = collections.merge(best)
    best.status, best.ms = "wrong", nil
  end
  for name, point in collections.sorted(demand.points) do
    if point.ms and point.ms < (best.ms or math.huge) and not self.banned[name] then best = point end
  end
  return best
end

---A variant's times, each with the terms of its cost there.
---@param name string
---@param most number? times the fastest at each problem, above which they are left out
---@return ProblemsTerms[] samples none if it has no cost
function Timings:samples(name, most)
  local rivals = most and self:standing() or {}
  return collections.map(self.demands, function(demand)
    local ms = demand.times[name]
    local terms = ms and (not most or ms <= most * (demand.times[subset.fastest(demand, rivals)] or ms))
      and self:terms_at(demand, name)
    return terms and { ms = ms, terms = terms, problem = demand.problem }
  end)
end

---@return table<string, ProblemsTerms[]> samples to fit the costs to, by variant
function Timings:samples_to_fit()
  local all = {}
  for name in pairs(self.variants) do
    local samples = self:samples(name, COMPETITIVE)
    if #samples < FEWEST_TO_FIT then samples = self:samples(name) end
    all[name] = samples[2] and not self.banned[name] and samples or nil
  end
  return all
end

---@param demand Demand
---@param name string
---@return table<string, number>?
function Timings:terms_at(demand, name)
  local terms, problem = self.variants[name].cost, demand.problem
  if terms and not demand.terms[name] then
    local known = cost.as_timed(problem.spec, problem.modes, problem.sizes, self.session.device.facts.units)
    demand.terms[name] = {}
    for term, formula in pairs(terms) do demand.terms[name][term] = cost.evaluate(formula, known) or 0 end
  end
  return demand.terms[name]
end

---@param terms table<string, number>
---@return number
local function total(terms)
  local sum = 0
  for _, value in pairs(terms) do sum = sum + value end
  return math.max(sum, 1)
end

---@param demand Demand
---@param name string
---@return number? hopeful_ms by the least scale that the variant has shown
---@return number? usual_ms by the median one
function Timings:predict(demand, name)
  local scales = collections.map(self:samples(name), function(each) return each.ms / total(each.terms) end)
  if #scales < FEWEST_TO_PREDICT then return nil end
  table.sort(scales)
  local own = total(self:terms_at(demand, name) --[[@as table]])
  return scales[1] * own, scales[#scales // 2 + 1] * own
end

---@param name string
---@return boolean whether it has run wherever it has been tried
function Timings:always_applies(name)
  return not collections.filter(self.demands, function(each) return each.samples[name] and not each.times[name] end)[1]
end

---@param demand Demand
---@return string[] contenders that are new to the problem, and may be the fastest there
function Timings:hopefuls(demand)
  local hopeful_ms, best_ms = {}, self:best_at(demand).ms or math.huge
  local names = collections.filter(self:standing(), function(name)
    return self.built[name] and not demand.samples[name]
  end)
  for _, name in ipairs(names) do
    local hopeful, usual = self:predict(demand, name)
    hopeful_ms[name] = hopeful or 0
    if usual and usual < best_ms and self:always_applies(name) then best_ms = usual end
  end
  return collections.filter(names, function(name) return hopeful_ms[name] <= HOPELESS * best_ms end)
end

---Compares a variant's output at a problem and times it, unless the store has that already.
---@param worker Worker
---@param demand Demand
---@param name string
function Timings:measure(worker, demand, name)
  local variant, experiment = self.variants[name], demand.experiment
  self:note(demand, experiment:recall(variant) or experiment:measure(worker, variant, self:best_at(demand).ms))
end

---Builds the new contenders side by side, until the deadline, and checks each at the first problem. Those that share
---a source with another come last, and so find its program in the cache.
---@param deadline number
function Timings:build(deadline)
  local first, others, seen = {}, {}, {}
  for _, name in ipairs(self.demands[1] and self:standing() or {}) do
    local source = self.variants[name].source
    if not self.built[name] then table.insert(seen[source] and others or first, name) end
    seen[source] = true
  end
  self.session.pool:map(collections.append(first, others), function(worker, name)
    if system.seconds() <= deadline and not system.interrupted() then self:measure(worker, self.demands[1], name) end
  end)
end

---Times the contenders that are new to a problem, in turn with its incumbent and its best.
---@param worker Worker
---@param demand Demand
function Timings:screen(worker, demand)
  local names = self:hopefuls(demand)
  if #names == 0 then return end
  local best = self:best_at(demand)
  names = table.move(names, 1, math.min(#names, screen.MOST_VARIANTS - 2), 1, {})
  for _, rival in ipairs { demand.incumbent, best ~= demand.incumbent and best or nil } do
    local name = forms.describe(rival.values)
    names[#names + 1] = rival.ms and not self.banned[name] and name or nil
  end
  local results = screen.run(worker, demand.experiment, collections.map(names, function(name)
    return self.variants[name]
  end), best.ms)
  for index, name in ipairs(names) do
    local result = results and results[index]
    if not result then
      if not demand.samples[name] then self:measure(worker, demand, name) end
    elseif result.point and not demand.points[name] then
      table.insert(demand.experiment.points, result.point)
      demand.experiment:save(result.point)
      self:note(demand, result.point)
    end
    if result then
      -- A screening has too few timings for a median, and a busy host only ever adds to one.
      demand.samples[name] = result.timings
      demand.times[name] = result.timings[1] and math.min(table.unpack(result.timings))
    end
  end
end

---Times what selection returns at a problem, which makes it a demand.
---@param worker Worker
---@param shape SampledShape
---@param method Method
---@return Demand
function Timings:open(worker, shape, method)
  local experiment = experiments.new(self.session, self.runner, shape.problem, method)
  local incumbent = finals.incumbent(worker, experiment)
  local demand = collections.merge(shape, {
    experiment = experiment, incumbent = incumbent, samples = {}, points = {}, times = {}, terms = {},
    weight = shape.calls and shape.calls * (incumbent.ms or 1) or 1,
  })
  self:note(demand, incumbent)
  return demand
end

---Opens the first problem, and makes contenders of what selection returns at all of them.
---@param shapes SampledShape[]
---@param method Method
function Timings:start(shapes, method)
  self.demands = { self.session.pool:run(function(worker)
    for _, shape in ipairs(shapes) do self:enter(self.runner:selected(worker, shape.problem).values) end
    return self:open(worker, shapes[1], method)
  end) }
end

---Opens the other problems, and times the contenders there. A problem is left out if the device would take too long
---over it, to judge by the largest so far.
---@param shapes SampledShape[]
---@param method Method
---@param device_seconds number for all the runs, in this step and the later ones
---@param deadline number
function Timings:survey(shapes, method, device_seconds, deadline)
  local largest_work, seconds_per_work = 0, 0
  local function spend(demand)
    local ms = FALLBACK_RUNS * (demand.experiment.trial.fallback_ms or 0) + TIMED_RUNS * (demand.incumbent.ms or 0)
    device_seconds = device_seconds - 1e-3 * ms
    if demand.work > largest_work then largest_work, seconds_per_work = demand.work, 1e-3 * ms / demand.work end
  end
  spend(self.demands[1])
  local found = self.session.pool:map({ table.unpack(shapes, 2) }, function(worker, shape)
    local expected = shape.work * seconds_per_work
    if expected > device_seconds or system.seconds() > deadline or system.interrupted() then return false end
    device_seconds = device_seconds - expected
    local demand = self:open(worker, shape, method)
    device_seconds = device_seconds + expected
    spend(demand)
    self:screen(worker, demand)
    table.insert(self.demands, demand) -- at once, for the predictions at the next problems
    return demand
  end)
  self.demands = collections.append({ self.demands[1] }, collections.filter(found, function(each) return each end))
end

---Times the contenders wherever they have not been timed, until the deadline.
---@param deadline number
function Timings:fill(deadline)
  self:build(deadline)
  self.session.pool:map(self.demands, function(worker, demand)
    if system.seconds() <= deadline and not system.interrupted() then self:screen(worker, demand) end
  end)
end

return timings
