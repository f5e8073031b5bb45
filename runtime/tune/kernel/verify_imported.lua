-- An imported row for a device of this machine reaches programs only after it has passed a winner's check, and has
-- been raced against what it would replace.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local imported_rows = require "runtime.tune.store.imported_rows"
local probes = require "runtime.tune.kernel.probes"
local problems = require "runtime.tune.kernel.problem"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local variants = require "gen.emit.variant"
local winners = require "runtime.tune.store.winners"

local verify_imported = {}

---@param session Session
---@param problem Problem
---@return Row?
local function present_row(session, problem)
  local key = db_rows.key {
    device = session.device.identity, kernel = problem.spec.name, precision = problem.spec.precision.name,
    modes = problem.modes, sizes = problem.sizes, parameters = {},
  }
  return table.remove(collections.filter(winners.of(problem.spec), function(row)
    return winners.key(problem.spec, row) == key and row.status == "verified"
  end))
end

---@param worker Worker
---@param runner Runner
---@param problem Problem
---@param variant Variant
---@param has_the_tie boolean
---@return boolean?
---@return string? failure
local function prevails(worker, runner, problem, variant, has_the_tie)
  local incumbent = runner:selected(worker, problem)
  if incumbent.parameters == variant.parameters then return has_the_tie end
  local racers, failure = runner:race(worker, runner:timing_trial(problem),
    has_the_tie and { variant, incumbent } or { incumbent, variant }, false)
  return racers and racers[2].wins ~= has_the_tie, failure
end

---@param worker Worker
---@param session Session
---@param spec Spec
---@param row ImportedRow fitted to the spec
---@return string verdict
---@return string? why
local function try(worker, session, spec, row)
  local problem = problems.new(spec, row.sizes, row.modes)
  local lacking = devices.lacks(session.device, spec.precision.extensions)
  if lacking or not problem:is_legal() then return "unfit", lacking and "it needs " .. lacking or "it is not legal" end
  -- A new runner has the worker read the bundle again.
  local runner, variant = runners.new(spec, session.device, {}), variants.expand(spec, row.modes, row.parameters)
  local check = probes.check(worker, runner, problem, variant)
  if check.status ~= "ok" then return check.status, check.message end
  local present = present_row(session, problem)
  -- Within the noise, a row that was measured here stays, and else the one that promises more with Hone's kernel.
  local has_the_tie = imported_rows.is_hones(row.origin)
    and (not present or present.origin ~= nil and imported_rows.precedes(row, present))
  local wins, failure = prevails(worker, runner, problem, variant, has_the_tie)
  if not wins then return failure and "crashed" or "slower", failure end
  local adopted = collections.merge(row, { device = session.device.identity, precision = spec.precision.name })
  local refusal = winners.put(spec, adopted, check.summary)
  return refusal and "wrong" or "adopted", refusal
end

---Tries an imported row in each of its modes, and records how it fared.
---@param session Session
---@param spec Spec
---@param offer ImportedRow
---@return string verdict "untried" if the problem could not be run at all, which may be different another time
---@return string? why
function verify_imported.try(session, spec, offer)
  local overall, why = "slower", nil
  recheck_rows.on_device(session, spec)
  for _, row in ipairs(imported_rows.fitted(spec, offer)) do
    local outcome, message = errors.attempt(session.pool.run, session.pool, function(worker)
      return { try(worker, session, spec, row) }
    end)
    if not outcome then return "untried", message end
    if outcome[1] ~= "slower" then overall, why = outcome[1], outcome[2] end
    if overall ~= "slower" and overall ~= "adopted" then break end
  end
  session.store:put_verdict(offer.rowid, overall)
  return overall, why
end

return verify_imported
