-- An experiment on a device: measures configurations of one problem, stores each point at once, and measures
-- nothing that the store already holds. It is the search loop's evaluator.
local forms = require "gen.spec.form"
local rigs = require "runtime.tune.kernel.runner"
local system = require "native.system"
local tables = require "gen.base.collections"
local variants = require "gen.emit.variant"

local experiment = {}

local CLOSE = 1.3 -- times the best time; only such a point gets all the `runs` that were asked for
local CROWD, LONGEST_UNSAVED_SECONDS = 64, 0.1

---@class Lab what all the experiments of a command share
---@field pool Pool
---@field device Device
---@field store Store
---@field jobs integer

---@class Experiment: Evaluator
---@field lab Lab
---@field rig Rig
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

---@param lab Lab
---@param rig Rig
---@param problem Problem
---@param method Method
---@return Experiment
function experiment.new(lab, rig, problem, method)
  local self = {
    lab = lab, rig = rig, problem = problem, trial = rig:timing_trial(problem), method = method,
    width = lab.pool.size + backlog(lab.pool.size),
    started = system.seconds(), by_source = {}, points = {}, finished = {}, unsaved = {}, saved = 0,
  }
  local earlier = method.settings.cold and {} or lab.store:earlier_points(lab.device, problem, method)
  -- A failure may have been the fault of a reference or a time limit that has since been mended.
  self.earlier = tables.filter(earlier, function(point)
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
  self.id = self.id or self.lab.store:add_experiment(self.lab.device, self.problem, self.method)
end

---@param point Point
function Experiment:save(point)
  self:register()
  self.lab.store:put_point(self.id, point, system.seconds() - self.started)
end

---The stored point for this very source, if there is one.
---@param variant Variant
---@return Point?
function Experiment:recall(variant)
  local point = self.by_source[variant.parameters .. rigs.source_hash(variant)]
  self.points[#self.points + 1] = point
  return point
end

---@param worker Worker
---@param variant Variant
---@param best_ms number?
---@return Point
function Experiment:time(worker, variant, best_ms)
  local point = self.rig:measure(worker, self.trial, variant, best_ms or 0)
  while point.ms and #point.timings < (self.method.settings.runs or 0) and point.ms < CLOSE * (best_ms or math.huge) do
    local timings = point.timings
    point = self.rig:measure(worker, self.trial, variant, best_ms or 0)
    point.ms = point.ms and rigs.median(tables.append(point.timings, timings))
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
  local variant = self:expand(tables.merge(configuration))
  local recalled = self:recall(variant)
  if recalled then return table.insert(self.finished, { configuration, recalled }) end
  self.lab.pool:add(function(worker)
    local point = self:time(worker, variant, best_ms)
    table.insert(self.unsaved, { configuration, point })
  end)
  self.lab.pool:step(0)
end

---Points that arrive together are stored together, as many workers can outrun a disk's commits.
function Experiment:save_arrivals()
  if #self.unsaved == 0 then return end
  self:register()
  self.lab.store:atomically(function()
    for _, arrival in ipairs(self.unsaved) do self:save(arrival[2]) end
  end)
  self.finished, self.unsaved, self.saved = tables.append(self.finished, self.unsaved), {}, system.seconds()
end

---@return Configuration?
---@return Point?
function Experiment:collect()
  if #self.finished == 0 then
    self.lab.pool:step(#self.unsaved > 0 and 0.001 or nil)
    local can_wait = #self.lab.pool.waiting > #self.unsaved
    if not can_wait or system.seconds() > self.saved + LONGEST_UNSAVED_SECONDS then self:save_arrivals() end
  end
  local first = table.remove(self.finished, 1) or {}
  return first[1], first[2]
end

function Experiment:cancel()
  self.lab.pool:cancel()
  self:save_arrivals()
end

return experiment
