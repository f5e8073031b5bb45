-- An offer for a device that is here enters the bundle only after it has passed what a winner must pass, and has
-- raced against what it would replace.
local bundle = require "runtime.tune.store.bundle"
local db = require "gen.emit.db_rows"
local devices = require "runtime.tune.workers.devices"
local mistake = require "gen.base.errors"
local offers = require "runtime.tune.store.imported_rows"
local problems = require "runtime.tune.kernel.problem"
local rigs = require "runtime.tune.kernel.runner"
local tables = require "gen.base.collections"
local variants = require "gen.emit.variant"

local adoption = {}

---@param lab Lab
---@param problem Problem
---@return Row?
local function present_row(lab, problem)
  local key = db.key {
    device = lab.device.identity, kernel = problem.spec.name, precision = problem.spec.precision.name,
    modes = problem.modes, sizes = problem.sizes, parameters = {},
  }
  return tables.filter(bundle.rows_of(lab.store:rows(), problem.spec), function(row) return db.key(row) == key end)[1]
end

---@param worker Worker
---@param rig Rig
---@param problem Problem
---@param variant Variant
---@param has_the_tie boolean
---@return boolean?
---@return string? failure
local function prevails(worker, rig, problem, variant, has_the_tie)
  local incumbent = rig:selected(worker, problem)
  if incumbent.parameters == variant.parameters then return has_the_tie end
  local racers, failure = rig:race(worker, rig:timing_trial(problem),
    has_the_tie and { variant, incumbent } or { incumbent, variant }, false)
  return racers and racers[2].wins ~= has_the_tie, failure
end

---@param worker Worker
---@param lab Lab
---@param spec Spec
---@param row Offer fitted to the spec
---@return string verdict
---@return string? why
local function try(worker, lab, spec, row)
  local problem = problems.new(spec, row.sizes, row.modes)
  local lacking = devices.lacks(lab.device, spec.precision.extensions)
  if lacking or not problem:is_legal() then return "unfit", lacking and "it needs " .. lacking or "it is not legal" end
  -- A new rig has the worker read the bundle again.
  local rig, variant = rigs.new(spec, lab.device, {}), variants.expand(spec, row.modes, row.parameters)
  local point = rig:measure(worker, rig:timing_trial(problem), variant)
  point = point.status == "ok" and rig:probe(worker, problem, variant) or point
  if point.status ~= "ok" then return point.status, point.message end
  local present = present_row(lab, problem)
  -- Within the noise, a row that was measured here stays, and else the one that promises more with Hone's kernel.
  local has_the_tie = offers.is_hones(row.origin)
    and (not present or present.origin ~= nil and offers.precedes(row, present))
  local wins, failure = prevails(worker, rig, problem, variant, has_the_tie)
  if not wins then return failure and "crashed" or "slower", failure end
  lab.store:put_row(tables.merge(lab.device, { driver = row.driver or "" }), problem,
    { values = row.parameters, ms = row.time_ms, origin = row.origin })
  bundle.refresh(lab.store, spec)
  return "adopted"
end

---Tries an offer in each of its modes, and records how it fared.
---@param lab Lab
---@param spec Spec
---@param offer Offer
---@return string verdict "untried" if the problem could not be run at all, which may be different another time
---@return string? why
function adoption.try(lab, spec, offer)
  local overall, why = "slower", nil
  for _, row in ipairs(offers.fitted(spec, offer)) do
    local outcome, message = mistake.attempt(lab.pool.run, lab.pool, function(worker)
      return { try(worker, lab, spec, row) }
    end)
    if not outcome then return "untried", message end
    if outcome[1] ~= "slower" then overall, why = outcome[1], outcome[2] end
    if overall ~= "slower" and overall ~= "adopted" then break end
  end
  lab.store:put_verdict(offer.rowid, overall)
  return overall, why
end

return adoption
