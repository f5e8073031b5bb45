-- The check that a variant must pass before it may serve programs. The library lists the probes, so that they are the
-- same for hone_search; see runtime/lib/measure/probes.c.
local baseline = require "runtime.tune.kernel.baseline"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local list_probes = require "native.probes"
local oclgrind = require "runtime.tune.workers.oclgrind"
local problems = require "runtime.tune.kernel.problem"
local references = require "gen.spec.reference"
local sexpr = require "gen.base.sexpr"
local simulate = require "runtime.tune.kernel.simulate"
local test_data = require "gen.emit.test_data"
local test_values = require "gen.emit.test_values"
local winners = require "runtime.tune.store.winners"

local probes = {}

-- Above this many terms for one element, an optional probe asks the reference only when there is a disagreement.
local MOST_TERMS = 1 << 18
local LEAST_BASELINE_SECONDS = 10

---@class Probe as in probes.h
---@field problem Problem
---@field conditions TrialOptions
---@field is_basic boolean
---@field tests_sizes boolean
---@field follows boolean
---@field simulated boolean

---@class CheckResult
---@field status string "ok"; "unfit" if no probe applied; or the status of the failure, as of a point
---@field message string? why it is not ok
---@field error number? of the failure
---@field passed integer the probes that applied, and that it passed
---@field probes string[] a description of each of those
---@field left_out string[] what could not be checked, each with the reason
---@field oclgrind string "passed", or why it did not run
---@field summary string what was checked, in one line

---@return boolean
local function only_basic()
  local given = os.getenv("HONE_PROBES") or ""
  if given ~= "" and given ~= "basic" and given ~= "all" then
    errors.usage("HONE_PROBES is '%s', but must be basic or all", given)
  end
  return given == "basic"
end

---@param runner Runner
---@param problem Problem
---@param variant Variant
---@return Probe[]
local function list(runner, problem, variant)
  local spec, device = runner.spec, runner.device
  local listed = list_probes(runner.tables[#runner.tables], sexpr.write(runner:batch { variant }), problem:text(),
    device.facts, table.concat(device.extensions, " "), references.has_files(spec))
  return collections.map(listed, function(probe)
    local sizes = {}
    for index, name in ipairs(spec.size_names) do sizes[name] = probe.sizes[index] end
    return collections.merge(probe, {
      problem = problems.new(spec, sizes, problem.modes),
      conditions = { offset = probe.offset, padding = probe.padding, increment = probe.increment, data = probe.data },
    })
  end)
end

---@param probe Probe
---@return string
local function describe(probe)
  local conditions, parts = probe.conditions, { probe.problem:text() }
  for _, name in ipairs { "offset", "padding", "increment" } do
    local is_usual = conditions[name] == (name == "increment" and 1 or 0)
    parts[#parts + 1] = not is_usual and name .. "=" .. conditions[name] or nil
  end
  return (("%s with %s"):format(table.concat(parts, " "), conditions.data):gsub("^ ", ""))
end

---@class Checking one variant's way through its probes
---@field worker Worker
---@field runner Runner
---@field problem Problem
---@field variant Variant
---@field result CheckResult
---@field seconds number? the baseline's time limit in an optional probe
local Checking = {}
Checking.__index = Checking

---A worker that has timed the problem already holds its first probe.
---@param probe Probe
---@return Trial
function Checking:trial(probe)
  if not self.seconds then
    local timed = self.runner:timing_trial(self.problem)
    local held = self.worker.state[timed.slot]
    if held and held.trial == timed then return timed end
  end
  return self.runner:plain_trial(probe.problem, probe.conditions)
end

---@return boolean
function Checking:has_substitute()
  local own = self.runner.baselines[collections.assignments(self.problem.modes)]
  return own ~= nil and own.failure ~= nil
end

---Only a fallback is bound to run every legal problem.
---@param probe Probe
---@return boolean
function Checking:is_basic(probe)
  return probe.is_basic and not (self.seconds and self:has_substitute())
end

---Every sound fallback passes a basic probe, so one that does not ends the command.
---@param probe Probe
---@return Point
function Checking:run_basic(probe)
  local trial = self:trial(probe)
  baseline.prepare(self.worker, self.runner, trial, { variant = self.variant })
  local point = self.runner:measure(self.worker, trial, self.variant)
  self.seconds = self.seconds or math.max(self.runner:limits(trial).run, LEAST_BASELINE_SECONDS)
  return point
end

---Harsh data or a large problem may be more than the spec was written for, so this fails if the baseline does.
---@param probe Probe
---@param trial Trial
---@return Point
function Checking:run_optional(probe, trial)
  local worker, runner = self.worker, self.runner
  local options, terms = { seconds = self.seconds, variant = self.variant }, probe.problem:evaluate("terms") or 1
  baseline.prepare(worker, runner, trial, options)
  if terms <= MOST_TERMS then baseline.check(worker, runner, trial, { quick = true }) end
  local point, reply = runner:compare(worker, trial, self.variant)
  if point.status == "wrong" then
    baseline.prepare(worker, runner, trial, options)
    baseline.check(worker, runner, trial, { doubted = reply.worst or {} })
  end
  return reply.out_of_memory and collections.merge(point, { status = "unfit" }) or point
end

---@param probe Probe
---@return "passed"|"failed"|"left out"|"not applicable"
function Checking:run(probe)
  local result, trial, point = self.result, nil, nil
  local left_out = not self:is_basic(probe) and baseline.failure_of(function()
    trial = self:trial(probe)
    trial.is_optional = true
    point = not trial.left_out and self:run_optional(probe, trial)
  end) or trial and trial.left_out
  if left_out then
    if trial then trial.left_out = left_out end
    table.insert(result.left_out, ("%s: %s"):format(describe(probe), left_out:match("[^\n]*")))
    return "left out"
  end
  point = point or self:run_basic(probe)
  if point.status == "unfit" then return "not applicable" end
  if point.status == "ok" then
    table.insert(result.probes, describe(probe))
    return "passed"
  end
  result.status, result.error = point.status, point.error
  result.message = ("at %s: %s"):format(describe(probe), point.message)
  return "failed"
end

---@param probe Probe
---@return Probe
local function on_small_integers(probe)
  local conditions = collections.merge(probe.conditions, { data = test_values.SMALL_INTEGERS })
  return collections.merge(probe, { conditions = conditions })
end

---@param listed Probe[]
function Checking:run_on_device(listed)
  local kinds, outcome = test_data.kinds(self.runner.spec), "passed"
  for _, probe in ipairs(listed) do
    local has_data = collections.index_of(kinds, probe.conditions.data)
    if not (has_data or probe.tests_sizes) then
      outcome = "not applicable"
    elseif probe.follows and outcome == "left out" then
      table.insert(self.result.left_out, describe(probe) .. ": the fallback failed on milder data")
    else
      outcome = self:run(has_data and probe or on_small_integers(probe))
      if outcome == "left out" and has_data and probe.tests_sizes then outcome = self:run(on_small_integers(probe)) end
    end
    if outcome == "failed" then return end
  end
end

---@param probe Probe?
function Checking:run_on_oclgrind(probe)
  local result, device = self.result, self.runner.device
  local simulation = oclgrind.is(device) and {} or simulate.run(device, assert(probe).problem, self.variant)
  result.oclgrind = simulation.not_run or "passed"
  if not simulation.report then return end
  result.status, result.oclgrind = "wrong", "failed"
  result.message = ("at %s: %s"):format(describe(assert(probe)), simulation.report)
end

---@return string
function Checking:summary()
  local result = self.result
  local noun = (only_basic() and "basic probe" or "probe") .. (result.passed == 1 and "" or "s")
  local parts = { result.passed .. " " .. noun }
  parts[#parts + 1] = #result.left_out > 0 and #result.left_out .. " left out" or nil
  parts[#parts + 1] = self:has_substitute() and "against a substitute for the default, which cannot run" or nil
  parts[#parts + 1] = result.oclgrind == "passed" and "and under Oclgrind"
    or result.status == "ok" and ("but not under Oclgrind (%s)"):format(result.oclgrind) or nil
  return table.concat(parts, ", ")
end

---Checks a variant for a problem. It runs within a worker's job, and fails if the fallback is at fault.
---@param worker Worker
---@param runner Runner
---@param problem Problem
---@param variant Variant
---@return CheckResult
function probes.check(worker, runner, problem, variant)
  local result = { status = "ok", passed = 0, probes = {}, left_out = {}, oclgrind = "not reached" }
  if runner.unverified then return collections.merge(result, { summary = "unverified" }) end
  local self = setmetatable({ worker = worker, runner = runner, problem = problem, variant = variant, result = result },
    Checking)
  local listed = list(runner, problem, variant)
  local simulated = table.remove(listed)
  if only_basic() then listed = collections.filter(listed, function(probe) return probe.is_basic end) end
  self:run_on_device(collections.filter(listed, function(probe)
    local too_slow = oclgrind.is(runner.device) and not probe.is_basic and probe.problem:bytes() > problem:bytes()
    result.left_out[#result.left_out + 1] = too_slow and describe(probe) .. ": too large for a simulator" or nil
    return not too_slow
  end))
  result.passed = #result.probes
  if result.status == "ok" and result.passed == 0 then
    local need = feasible_space.unmet_need(problem, runner.device, variant.values)
    result.status, result.message = "unfit", "it " .. (need or "needs something that the device or the problem lacks")
  end
  if result.status == "ok" then self:run_on_oclgrind(simulated) end
  result.summary = self:summary()
  winners.withdraw(runner.device.identity, problem, variant.values, result)
  return result
end

return probes
