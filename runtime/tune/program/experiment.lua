-- An experiment on a host program: builds configurations side by side, runs them one at a time, stores each point at
-- once, and runs no binary that has been measured already. It is the search loop's evaluator.
local Base = require "runtime.tune.search.experiment"
local candidates = require "runtime.tune.program.candidate"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local library = require "native.library"
local stats = require "runtime.tune.base.stats"
local system = require "native.system"

local experiment = {}

---@class ProgramPoint: Point its `source_hash` is its candidate's hash
---@field figures Figures
---@field same_method boolean? if it is resumed
---@field twin boolean? whether another point's runs stand for its own

---@class ProgramExperiment: BaseExperiment
---@field program Program
---@field build_area BuildArea
---@field objective string
---@field limits ProgramTimeLimits
---@field earlier ProgramPoint[]
---@field by_values table<string, ProgramPoint>
---@field by_hash table<string, ProgramPoint[]>
---@field points ProgramPoint[] measured or resumed
---@field kept table<ProgramPoint, boolean> the same
---@field waiting Configuration[]
---@field finished { [1]: Configuration, [2]: ProgramPoint }[]
---@field best number? the least cost so far
local Experiment = setmetatable({}, Base)
Experiment.__index = Experiment

---@param fields table its program, build_area, store (if any), device (the host), method and width
---@return ProgramExperiment
function experiment.new(fields)
  local settings = fields.method.settings
  local spec = collections.merge(fields.program, { precision = { name = "", source = { shipped = true } } })
  local self = setmetatable(collections.merge(fields, {
    problem = { spec = spec, modes = {}, sizes = {} }, objective = settings.objective,
    limits = { build = math.huge, run = settings.time_limit or math.huge, check = math.huge },
    by_values = {}, by_hash = {}, points = {}, kept = {}, waiting = {}, finished = {},
  }), Experiment)
  self:start(function(point) return point.same_spec end)
  for _, point in ipairs(self.earlier) do self:index(point) end
  return self
end

---@param point ProgramPoint
function Experiment:index(point)
  self.by_values[forms.describe(point.values)] = point
  self.by_hash[point.source_hash] = collections.append(self.by_hash[point.source_hash] or {}, { point })
end

---Counts and sizes stay whole.
---@param numbers number[]
---@return number
local function median(numbers)
  local middle = stats.median(numbers)
  return math.tointeger(middle) or middle
end
experiment.median = median

---@param point ProgramPoint
---@param name string
---@return number? nothing if the point failed
function experiment.figure(point, name)
  return point.ms and (name == "time_ms" and point.ms or point.figures[name])
end

---The objective's value, if the point passed and has one that can be ranked.
---@param point ProgramPoint
---@return number?
function Experiment:cost(point)
  local cost = experiment.figure(point, self.objective)
  return cost and cost >= 0 and cost or nil
end

---A point as the search loop sees it, with the objective for its time.
---@param point ProgramPoint
---@return Point
function Experiment:view(point)
  local view = collections.merge(point)
  view.ms = self:cost(point)
  if point.ms and not view.ms then view.status, view.message = "failed", self.objective .. " is absent or negative" end
  return view
end

---Gives a point the outcome of another's runs.
---@param point ProgramPoint
---@param twin ProgramPoint with the same binary
local function inherit(point, twin)
  local figures = collections.merge(twin.figures)
  for name in pairs(candidates.BUILD_FIGURES) do figures[name] = point.figures[name] end
  point.status, point.message, point.figures = twin.status, twin.message, figures
  point.ms, point.timings = twin.ms, twin.timings
end

---Adds samples to a point, or fails it.
---@param point ProgramPoint
---@param samples Figures[]
---@param failure Failure?
local function absorb(point, samples, failure)
  local columns = {}
  for _, sample in ipairs(samples) do
    for name, value in pairs(sample) do columns[name] = collections.append(columns[name] or {}, { value }) end
  end
  point.timings, columns.time_ms = collections.append(collections.merge(point.timings), columns.time_ms or {}), nil
  for name, column in pairs(columns) do point.figures[name] = median(column) end
  if failure then point.status, point.message = failure.status, failure.message end
  point.ms = point.status == "ok" and median(point.timings) or nil
end

---Stores what more has been learnt of a point, for it and for all with its binary.
---@param point ProgramPoint
---@param samples Figures[]
---@param failure Failure?
function Experiment:amend(point, samples, failure)
  absorb(point, samples, failure)
  for _, twin in ipairs(self.by_hash[point.source_hash]) do
    inherit(twin, point)
    self:save(twin)
  end
end

---Takes a few samples: fewer of a clear loser, and one if the objective does not depend on them.
---@param candidate Candidate
---@return Figures[]? samples nothing if the build area gave up
---@return Failure?
function Experiment:take_samples(candidate)
  local _ <close> = self.build_area:take_turn("alone")
  local samples, spent_ms, least = {}, 0, math.huge
  repeat
    local sample, failure = candidate:sample(self.limits)
    if not sample then return failure and samples, failure end
    samples[#samples + 1], spent_ms = sample, spent_ms + sample.time_ms
    least = math.min(least, sample[self.objective] or least)
  until least == math.huge or library.has_enough_samples(#samples, spent_ms / 1000, least, self.best or -1)
  return samples
end

---A new point, not yet stored.
---@param candidate Candidate
---@return ProgramPoint? nothing if the build area gave up
function Experiment:measure(candidate)
  ---@type ProgramPoint
  local point = {
    values = candidate.values, source_hash = candidate.hash, status = "ok", timings = {},
    figures = collections.merge(candidate.figures),
  }
  local twins = self.by_hash[candidate.hash]
  if candidate.failure then
    absorb(point, {}, candidate.failure)
  elseif twins then
    inherit(point, twins[#twins])
    point.twin = true
  else
    local samples, failure = self:take_samples(candidate)
    if not samples then return nil end
    absorb(point, samples, failure)
  end
  return point
end

---Counts a point among this command's, and stores it if it is new.
---@param point ProgramPoint
---@return ProgramPoint point
function Experiment:keep(point)
  if not point.id then
    self:save(point)
    self:index(point)
  end
  if not self.kept[point] then self.points[#self.points + 1], self.kept[point] = point, true end
  local cost = self:cost(point)
  if cost and cost < (self.best or math.huge) then self.best = cost end
  return point
end

---@param values Values
---@return ProgramPoint?
function Experiment:recall(values)
  local point = self.by_values[forms.describe(values)]
  return point and self:keep(point)
end

---@param configuration Configuration
---@return Point
function Experiment:resume(configuration)
  return self:view(assert(self:recall(collections.merge(configuration))))
end

---@param configurations Values[]
---@return Candidate[]?
function Experiment:build(configurations)
  return candidates.build(self.program, self.build_area, configurations, self.limits.build)
end

---Measures the configuration that the others must beat, and takes the time limits from it. If it fails, the fault
---is most likely the spec's, so nothing is stored.
---@param values Values
---@return ProgramPoint
function Experiment:prepare_and_check(values)
  local started = system.seconds()
  local batch <close> = self:build { values }
  local built = system.seconds()
  local failure = batch and batch[1].failure
  local sample
  if batch and not failure then sample, failure = batch[1]:sample(self.limits) end
  if failure then errors.fail("the baseline is %s: %s", failure.status, failure.message) end
  if not (batch and sample) then return errors.fail("interrupted") --[[@as ProgramPoint]] end
  local figures = collections.merge(batch[1].figures, sample)
  if (figures[self.objective] or -1) < 0 then
    errors.usage("the objective must be a figure that is not negative; the baseline has %s",
      (collections.assignments(figures):gsub(",", ", ")))
  end
  self.limits = {
    build = 60 + 10 * (built - started), run = self.method.settings.time_limit or (10 + sample.time_ms / 100),
    check = 60 + 10 * (system.seconds() - built),
  }
  local stored = self.by_values[forms.describe(values)]
  if stored and stored.ms then return self:keep(stored) end
  -- This binary works, whatever went wrong with it before.
  local passed = collections.filter(self.by_hash[batch[1].hash] or {}, function(point) return point.ms end)
  self.by_hash[batch[1].hash] = passed[1] and passed
  return self:keep(self:measure(batch[1]) or errors.fail("interrupted"))
end

---@param configuration Configuration
function Experiment:submit(configuration)
  local point = self:recall(collections.merge(configuration))
  if point then table.insert(self.finished, { configuration, point }) else table.insert(self.waiting, configuration) end
end

---Measures all that is waiting, or as much as there is time for.
function Experiment:work()
  local waiting = self.waiting
  self.waiting = {}
  local batch <close> = self:build(collections.map(waiting, function(each) return collections.merge(each) end))
  local _ <close> = self.build_area:take_turn("alone")
  for index, candidate in ipairs(batch or {}) do
    local point = self:measure(candidate)
    if point then table.insert(self.finished, { waiting[index], self:keep(point) }) end
  end
end

---@return Configuration?
---@return Point?
function Experiment:collect()
  if #self.finished == 0 then self:work() end
  local first = table.remove(self.finished, 1)
  if not first then return nil end
  return first[1], self:view(first[2])
end

function Experiment:cancel()
  self.waiting = {}
end

return experiment
