-- An experiment on a device: measures configurations of one problem, stores each point at once, and measures
-- nothing that the store already holds. It is the search loop's evaluator.
local Base = require "runtime.tune.search.experiment"
local collections = require "gen.base.collections"
local energy = require "runtime.tune.kernel.energy"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local forms = require "gen.spec.form"
local runners = require "runtime.tune.kernel.runner"
local stats = require "runtime.tune.base.stats"
local system = require "native.system"
local variants = require "gen.emit.variant"

local experiment = {}

local CLOSE = 1.3 -- times the best time; only such a point gets all the `runs` that were asked for
local UNBEATABLE_MS = 1e-6 -- beside this best time, a worker takes one timing and gives up
local MANY_WORKERS, LONGEST_UNSAVED_SECONDS = 64, 0.1

---@class Session what all the experiments of a command share
---@field pool Pool
---@field device Device
---@field store Store
---@field jobs integer

---@class Experiment: BaseExperiment
---@field session Session
---@field runner Runner
---@field trial Trial
---@field objective string? the figure that is minimised, unless that is the time
---@field by_source table<string, EarlierPoint>
---@field points Point[] measured or resumed
---@field finished { [1]: Configuration, [2]: Point }[]
---@field unsaved { [1]: Configuration, [2]: Point }[]
---@field saved number when arrivals last were
local Experiment = setmetatable({}, Base)
Experiment.__index = Experiment

---How many candidates wait for a worker. A few workers need none, and their strategy gets fresher results; many
---would stand idle while the tuner expands candidates and commits points.
---@param workers integer
---@return integer
local function backlog(workers)
  return math.min(workers * workers // MANY_WORKERS, workers)
end

---@param session Session
---@param runner Runner
---@param problem Problem
---@param method Method
---@return Experiment
function experiment.new(session, runner, problem, method)
  local self = setmetatable({
    session = session, store = session.store, device = session.device, problem = problem, method = method,
    runner = runner, trial = runner:timing_trial(problem), width = session.pool.size + backlog(session.pool.size),
    by_source = {}, points = {}, finished = {}, unsaved = {}, saved = 0, objective = method.settings.objective,
  }, Experiment)
  -- A failure may have been the fault of a reference that has since been mended.
  self:start(function(point)
    return point.settings.unverified == method.settings.unverified
      and (point.status == "ok" and self:cost(point) or point.status ~= "ok" and point.same_spec)
  end)
  for _, point in ipairs(self.earlier) do self.by_source[forms.describe(point.values) .. point.source_hash] = point end
  return self
end

---@param point Point
---@return number? nothing for a failure
function Experiment:cost(point)
  if not self.objective then return point.ms end
  return point.ms and (point.figures or {})[self.objective]
end

---A point as the search loop sees it, with the objective for its time.
---@generic P: Point?
---@param point P
---@return P
function Experiment:view(point)
  if not (point and self.objective) then return point end
  return collections.merge(point, { ms = self:cost(point), unit = self.objective })
end

---@param values Values
---@return Variant
function Experiment:expand(values)
  return variants.expand(self.problem.spec, self.problem.modes, values)
end

---The stored point for this very source, if there is one.
---@param variant Variant
---@return Point?
function Experiment:recall(variant)
  local point = self.by_source[variant.parameters .. runners.source_hash(variant)]
  self.points[#self.points + 1] = point
  return point
end

---@param configuration Configuration
---@return Point?
function Experiment:resume(configuration)
  return self:view(self:recall(self:expand(collections.merge(configuration))))
end

---@param worker Worker
---@param variant Variant
---@param best_ms number?
---@return Point
function Experiment:time(worker, variant, best_ms)
  local point = self.runner:measure(worker, self.trial, variant, best_ms or 0)
  while point.ms and #point.timings < (self.method.settings.runs or 0) and point.ms < CLOSE * (best_ms or math.huge) do
    local timings = point.timings
    point = self.runner:measure(worker, self.trial, variant, best_ms or 0)
    point.ms = point.ms and stats.median(collections.append(point.timings, timings))
  end
  if point.ms and self.objective then
    local figures, failure = energy.measure(worker, self.runner, self.trial, variant)
    point.figures = figures
    if not figures then point.status, point.message, point.ms = "failed", failure, nil end
  end
  self.points[#self.points + 1] = point
  return point
end

---@param worker Worker
---@param variant Variant
---@param best_ms number?
---@return Point
function Experiment:measure(worker, variant, best_ms)
  local point = self:time(worker, variant, best_ms)
  self:save(point)
  return point
end

---@param configuration Configuration
---@return string?
function Experiment:unmet_need(configuration)
  return feasible_space.unmet_need(self.problem, self.device, collections.merge(configuration))
end

---@param configuration Configuration
---@param best_ms number?
---@param is_rough boolean?
function Experiment:submit(configuration, best_ms, is_rough)
  best_ms = (is_rough or self.objective) and UNBEATABLE_MS or best_ms
  local variant = self:expand(collections.merge(configuration))
  local recalled = self:recall(variant)
  if recalled then return table.insert(self.finished, { configuration, recalled }) end
  self.session.pool:add(function(worker)
    local point = self:time(worker, variant, best_ms)
    table.insert(self.unsaved, { configuration, point })
  end)
  self.session.pool:step(0)
end

---Pools a new measurement with a configuration's earlier one.
---@param configuration Configuration
function Experiment:remeasure(configuration)
  local variant = self:expand(collections.merge(configuration))
  local point = collections.filter(self.points, function(each)
    return forms.describe(each.values) == variant.parameters
  end)[1]
  self.session.pool:add(function(worker)
    local again = self:time(worker, variant)
    table.remove(self.points, collections.index_of(self.points, again))
    for name, value in pairs(again.figures or {}) do point.figures[name] = (point.figures[name] + value) / 2 end
    point.status, point.message = again.status, again.message
    point.ms = again.ms and stats.median(collections.append(point.timings, again.timings))
    table.insert(self.unsaved, { configuration, point })
  end)
end

---Points that arrive together are stored together, as many workers can outrun a disk's commits.
function Experiment:save_arrivals()
  if #self.unsaved == 0 then return end
  self:register()
  self.store:atomically(function()
    for _, arrival in ipairs(self.unsaved) do self:save(arrival[2]) end
  end)
  self.finished, self.unsaved, self.saved = collections.append(self.finished, self.unsaved), {}, system.seconds()
end

---@return Configuration?
---@return Point?
function Experiment:collect()
  if #self.finished == 0 then
    self.session.pool:step(#self.unsaved > 0 and 0.001 or nil)
    local can_wait = #self.session.pool.waiting > #self.unsaved
    if not can_wait or system.seconds() > self.saved + LONGEST_UNSAVED_SECONDS then self:save_arrivals() end
  end
  local first = table.remove(self.finished, 1) or {}
  return first[1], self:view(first[2])
end

function Experiment:cancel()
  self.session.pool:cancel()
  self:save_arrivals()
end

return experiment
