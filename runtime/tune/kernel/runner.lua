-- A runner runs one spec's variants on one device. It brings any worker, even one just restarted, to the state
-- that a request needs. Its methods take a worker, and run within that worker's job.
local baseline = require "runtime.tune.kernel.baseline"
local bundle = require "runtime.tune.store.bundle"
local collections = require "gen.base.collections"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local forms = require "gen.spec.form"
local interface = require "gen.emit.interface"
local oclgrind = require "runtime.tune.workers.oclgrind"
local own_rows = require "runtime.tune.store.own_rows"
local plan = require "gen.plan.plan"
local references = require "gen.spec.reference"
local sexpr = require "gen.base.sexpr"
local spec_files = require "gen.spec.spec"
local stats = require "runtime.tune.base.stats"
local table_entries = require "gen.emit.table_entries"
local test_data = require "gen.emit.test_data"
local variants = require "gen.emit.variant"
local winners = require "runtime.tune.store.winners"

local runners = {}

local BUILD_SECONDS, LEAST_RUN_SECONDS = 60, 10
local MAIN_SLOT, PROBE_SLOT = 0, 1

---@class TrialOptions: DataOptions
---@field offset integer?
---@field padding integer?
---@field increment integer?
---@field cold boolean? whether timed calls must find no data in the cache

---@class Trial
---@field problem Problem
---@field conditions TrialOptions
---@field slot integer a worker holds one trial in each
---@field data Data
---@field checked table<string, true|table> by digest of the baseline's output; see `baseline.check`
---@field fallback_ms number?
---@field is_optional boolean? a probe that may be far larger than the problem that the user's time limit is for
---@field doubt string? about the type of a buffer, which may explain a failure
---@field left_out string? why the baseline cannot pass it, where that is no error

---@class Runner
---@field spec Spec
---@field device Device
---@field time_limit number? the user's, for each build and each run
---@field use_cache boolean?
---@field unverified boolean? whether outputs go unchecked
---@field tables string[] requests
---@field trials table<string, Trial>
---@field baselines table<string, Baseline> by modes
---@field has_older_worker boolean? one that times lone calls, and does not restore their data
local Runner = {}
Runner.__index = Runner

---@param spec Spec
---@param device Device
---@param options { time_limit: number?, use_cache: boolean?, unverified: boolean? }
---@return Runner
function runners.new(spec, device, options)
  if options.unverified and spec.source.shipped then errors.usage("--no-verify is only for kernels of your own") end
  local all = spec_files.with_callees({ spec })
  local requests = collections.map(all, function(each)
    local rows = own_rows.for_worker(each, device)
    local entries = table_entries.entries(each, rows, devices.suited_type(device))
    local request = bundle.tree(each, entries, interface.write(each, {}))
    local places = collections.map(collections.keys(each.callees), function(name)
      return collections.index_of(all, each.callees[name]) - 1
    end)
    return sexpr.write(collections.append(request, { sexpr.list("callees", places) }))
  end)
  return setmetatable(collections.merge(options, {
    spec = spec, device = device, tables = requests, trials = {}, baselines = {},
  }), Runner)
end

---@param trial Trial?
---@param runs integer? how many calls a request may make
---@return TimeLimits
function Runner:limits(trial, runs)
  local usual = LEAST_RUN_SECONDS + (trial and trial.fallback_ms or 0) / 100
  -- Some drivers compile a kernel again when it is first launched on a larger grid.
  local run = math.max(self.time_limit or usual, trial and trial.is_optional and usual + BUILD_SECONDS or 0)
  return { build = math.max(self.time_limit or 0, BUILD_SECONDS), run = run * (runs or 1) }
end

---@param worker Worker
function Runner:attach(worker)
  if worker.state.runner == self then return end
  -- A template's signatures are generated from its plan, and need no check.
  local is_plain = self.spec.reference_form ~= nil
    or #collections.filter(self.spec.forms, function(form) return form.plain end) > 0
  worker:ask_or_fail({ "open", worker.location.index, self.use_cache or false, not self.device.launcher, is_plain },
    self:limits())
  for _, request in ipairs(self.tables) do worker:ask_or_fail(request, self:limits()) end
  worker.state = { runner = self }
end

---@param problem Problem
---@param conditions TrialOptions
---@param slot integer
---@return Trial
function Runner:trial(problem, conditions, slot)
  if not self.unverified then references.check_verifiable(self.spec) end
  local key = problem:text() .. " " .. collections.assignments(conditions)
  self.trials[key] = self.trials[key] or {
    problem = problem, conditions = conditions, slot = slot, checked = {},
    data = test_data.make(self.spec, problem.sizes, problem.modes, plan.symbolic_problem(self.spec, problem.modes),
      collections.merge(conditions, { unverified = self.unverified, unguarded = oclgrind.is(self.device) })),
  }
  return self.trials[key]
end

---The trial that a problem is timed on. What moves data and computes little must not find it in the cache. Nor
---must what reads quantised weights, since a model has far more of them than any cache holds.
---@param problem Problem
---@return Trial
function Runner:timing_trial(problem)
  local has_blocks = collections.filter(self.spec.arguments, function(each) return each.blocks end)[1] ~= nil
  return self:trial(problem, { cold = has_blocks or self.spec.elements ~= nil and not self.spec.flops }, MAIN_SLOT)
end

---A trial that only checks.
---@param problem Problem
---@param conditions TrialOptions?
---@return Trial
function Runner:plain_trial(problem, conditions)
  return self:trial(problem, conditions or {}, PROBE_SLOT)
end

---Has a worker make a trial's data and the output to expect.
---@param worker Worker
---@param trial Trial
function Runner:prepare(worker, trial)
  baseline.prepare(worker, self, trial)
end

---Prepares a trial, and checks the expected output against the reference.
---@param worker Worker
---@param trial Trial
function Runner:prepare_and_check(worker, trial)
  baseline.prepare(worker, self, trial)
  baseline.check(worker, self, trial, {})
end

---@param candidates Variant[]
---@return any[]
function Runner:batch(candidates)
  return bundle.tree(self.spec, collections.map(candidates, function(variant)
    return collections.merge(table_entries.BARE_ENTRY, { variant = variant })
  end), "")
end

---@param variant Variant
---@return string
function runners.source_hash(variant)
  return files.hash(variant.source .. variant.plan)
end

---Compares a variant's output with that of a prepared trial, and times it if `best_ms` is given.
---@param worker Worker
---@param trial Trial
---@param variant Variant
---@param best_ms number?
---@return Point
---@return Reply
function Runner:compare(worker, trial, variant, best_ms)
  local request = { "measure", trial.slot, best_ms ~= nil, math.floor((best_ms or 0) * 1e6), self:batch { variant } }
  local reply = worker:ask(request, self:limits(trial))
  local point = {
    values = variant.values, source_hash = runners.source_hash(variant), status = reply.status,
    timings = collections.map(reply.samples or {}, function(text) return tonumber(text) end),
    message = reply.text and variants.trace_log(variant, reply.text),
    error = reply.error and (tonumber(reply.error[1]) or math.huge),
  }
  if reply.strayed and reply.strayed[1] == 1 then point.status = "overrun" end
  local report = oclgrind.is(self.device) and oclgrind.report(worker.noise, variant)
  if report then point.status, point.message = "wrong", report end
  if self.unverified and point.status == "ok" then point.message, point.error = "unverified", nil end
  -- A stray write or a fault may have damaged the process or its context. Oclgrind stops reporting after a while.
  if point.status == "overrun" or point.status == "failed" or report then worker:stop() end
  if point.status == "ok" and best_ms then
    point.ms = stats.median(point.timings)
    if point.ms <= 0 then point.status, point.ms, point.message = "failed", nil, "its time was measured as zero" end
  end
  return point, reply
end

---Checks a variant, and times it if `best_ms` is given: 0 where there is no best yet. If it is wrong, the rows
---that use it are withdrawn.
---@param worker Worker
---@param trial Trial
---@param variant Variant
---@param best_ms number?
---@return Point
function Runner:measure(worker, trial, variant, best_ms)
  self:prepare_and_check(worker, trial)
  local point = self:compare(worker, trial, variant, best_ms)
  winners.withdraw(self.device.identity, trial.problem, variant.values, point)
  return point
end

---@class RaceResult
---@field ms number
---@field timings number[]
---@field cost number? the objective, which is usually `ms`
---@field wins boolean whether it beat the first by more than the noise

---Times variants in turn; with `selection`, whatever selection returns goes first.
---@param worker Worker
---@param trial Trial
---@param candidates Variant[]
---@param selection boolean
---@return RaceResult[]?
---@return string? failure
function Runner:race(worker, trial, candidates, selection)
  self:prepare_and_check(worker, trial)
  local reply = worker:ask({ "race", trial.slot, selection, self:batch(candidates) },
    self:limits(trial, 2 * (#candidates + 1)))
  if reply.status ~= "ok" then
    worker:stop()
    return nil, reply.status .. " in a race: " .. reply.text
  end
  return collections.map(reply.racers, function(racer)
    local timings = collections.map(racer.samples, function(text) return tonumber(text) end)
    return { ms = stats.median(timings), timings = timings, wins = racer[1] == 1 }
  end)
end

---@class SelectionStep one row in selection's walk
---@field tier string
---@field origin string
---@field device string
---@field sizes string
---@field parameters string
---@field note string
---@field verdict string "chosen", why it was skipped, or "" if it was not reached
---@field distance number
---@field far boolean
---@field predicted_ms number?
---@field other_driver boolean?
---@field unverified boolean?

---@param worker Worker
---@param problem Problem
---@return SelectionStep[] walk
---@return SelectionStep? chosen
function Runner:explain(worker, problem)
  self:attach(worker)
  local walk = collections.map(worker:ask_or_fail({ "explain", problem:text() }, self:limits()).rows, function(row)
    return {
      tier = row[1], origin = row[2], device = row[3], sizes = row[4], parameters = row[5], note = row[6],
      verdict = row[7],
      distance = math.log(tonumber(row[8]) or math.huge), far = row[9] == 1,
      predicted_ms = row[10] ~= "0" and tonumber(row[10] or "") or nil,
    }
  end)
  return walk, collections.filter(walk, function(step) return step.verdict == "chosen" end)[1]
end

---The variant that selection returns, or the fallback if none can run.
---@param worker Worker
---@param problem Problem
---@return Variant
function Runner:selected(worker, problem)
  local _, chosen = self:explain(worker, problem)
  local values = chosen and self.spec:configuration(forms.parse(chosen.parameters), problem.modes)
    or variants.fallback_values(self.spec, problem.modes)
  return variants.expand(self.spec, problem.modes, values)
end

---How many workers the device's memory and the host's have room for.
---@param problem Problem
---@return integer
function Runner:room_for_workers(problem)
  -- Each has two trials, spares, scratch and a context on the device, and three copies of each trial on the host.
  local bytes, overhead = problem:bytes(), 768 << 20
  local on_device = self.device.memory_bytes * 0.8 / (4 * bytes + overhead)
  local on_host = self.device.host.memory_bytes * 0.8 / (
    (self.device.identity.type == "gpu" and 4 or 8) * bytes + overhead)
  local function in_all(room, places) return math.max(math.floor(room), 1) * #places end
  return math.min(in_all(on_device, self.device.twins), in_all(on_host, devices.hosts(self.device.twins)))
end

return runners
