-- An experiment on a device: measures configurations of one problem, stores each point at once, and measures
-- nothing that the store already holds. It is the search loop's evaluator.
local collections = require "gen.base.collections"
local forms = require "gen.spec.form"
local runners = require "runtime.tune.kernel.runner"
local stats = require "runtime.tune.base.stats"
local system = require "native.system"
local variants = require "gen.emit.variant"

local experiment = {}

local CLOSE = 1.3 -- times the best time; only such a point gets all the `runs` that were asked for
local CROWD, LONGEST_UNSAVED_SECONDS = 64, 0.1

---@class Session what all the experiments of a command share
---@field pool Pool
---@field device Device
---@field store Store
---@field jobs integer

---@class Experiment: Evaluator
---@field session Session
---@field runner Runner
---@field problem Problem
---@field trial Trial
---@field method Method
---@field id string? once it has a point
---@field started number
---@field earlier EarlierPoint[]
---@field by_source table<string, EarlierPoint>
---@field points Point[] measured or resumed
---@field finished { [1]: Configuration, [2]: Point }[]
---@field unsaved { [1]: Configuration, [2]: Point }[]
---@field saved number when arrivals last were
local Experiment = {}
Experiment.__index = Experiment

---How many candidates wait for a worker. A few workers need none, and their strategy gets fresher news; a crowd
---would stand idle while the tuner expands candidates and commits points.
---@param workers integer
---@return integer
local function backlog(workers)
  return math.min(workers * workers // CROWD, workers)
end

---@param session Session
---@param runner Runner
---@param problem Problem
---@param method Method
---@return Experiment
function experiment.new(session, runner, problem, method)
  local self = {
    session = session, runner = runner, problem = problem, trial = runner:timing_trial(problem), method = method,
    width = session.pool.size + backlog(session.pool.size),
    started = system.seconds(), by_source = {}, points = {}, finished = {}, unsaved = {}, saved = 0,
  }
  local earlier = method.settings.cold and {} or session.store:earlier_points(session.device, problem, method)
  -- A failure may have been the fault of a reference or a time limit that has since been mended.
  self.earlier = collections.filter(earlier, function(point)
    if point.settings.unverified ~= method.settings.unverified then return false end
    return point.status == "ok"
      or point.same_spec and (point.status ~= "timeout" or point.settings.time_limit == method.settings.time_limit)
  end)
  for _, point in ipairs(self.earlier) do self.by_source[forms.describe(point.values) .. point.source_hash] = point end
  return setmetatable(self, Experiment)
end

---@param values Values
---@return Variant
function Experiment:expand(values)
  return variants.expand(self.problem.spec, self.problem.modes, values)
end

---An experiment enters the store with its first point.
function Experiment:register()
  self.id = self.id or self.session.store:add_experiment(self.session.device, self.problem, self.method)
end

---@param point Point
function Experiment:save(point)
  self:register()
  self.session.store:put_point(self.id, point, system.seconds() - self.started)
end

---The stored point for this very source, if there is one.
---@param variant Variant
---@return Point?
function Experiment:recall(variant)
  local point = self.by_source[variant.parameters .. runners.source_hash(variant)]
  self.points[#self.points + 1] = point
  return point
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
---@param best_ms number?
function Experiment:submit(configuration, best_ms)
  local variant = self:expand(collections.merge(configuration))
  local recalled = self:recall(variant)
  if recalled then return table.insert(self.finished, { configuration, recalled }) end
  self.session.pool:add(function(worker)
    local point = self:time(worker, variant, best_ms)
    table.insert(self.unsaved, { configuration, point })
  end)
  self.session.pool:step(0)
end

---Points that arrive together are stored together, as many workers can outrun a disk's commits.
function Experiment:save_arrivals()
  if #self.unsaved == 0 then return end
  self:register()
  self.session.store:atomically(function()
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
  return first[1], first[2]
end

function Experiment:cancel()
  self.session.pool:cancel()
  self:save_arrivals()
end

return experiment
