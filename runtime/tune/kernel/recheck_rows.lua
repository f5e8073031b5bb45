-- Checks rows again whose source has changed since they were checked, or that came from a store of version 1.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local own_rows = require "runtime.tune.store.own_rows"
local pools = require "runtime.tune.workers.pool"
local probes = require "runtime.tune.kernel.probes"
local problems = require "runtime.tune.kernel.problem"
local runners = require "runtime.tune.kernel.runner"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local system = require "native.system"
local winners = require "runtime.tune.store.winners"

local recheck_rows = {}

---@type table<Spec, table<string, boolean>>
local tried = {} -- a row that could not be checked is not tried again by the same command

---@type table<Spec, string>
local fallback_faults = {}

---@param row OwnRow
---@return string
local function attempt_key(row)
  return db_rows.key(row) .. collections.assignments(row.parameters)
end

---@param spec Spec
---@param device Identity? by default, any
---@return OwnRow[]
local function due(spec, device)
  tried[spec] = tried[spec] or {}
  return collections.filter(own_rows.list(spec), function(row)
    return row.state == "stale" and row.kept_in ~= "import" and not db_rows.is_default(row)
      and (not device or db_rows.is_on(row, device))
      and not tried[spec][attempt_key(row)]
  end)
end

---Records that a row has passed a check of the source as it is now.
---@param spec Spec
---@param row OwnRow
---@param result CheckResult
---@param unverified boolean?
function recheck_rows.record_pass(spec, row, result, unverified)
  if row.state == "withdrawn" then winners.reinstate(spec, row) end
  if row.kept_in == "search" or row.kept_in == "file" and row.state == "verified" then return end
  winners.put(spec, collections.merge(row, { origin = row.kept_in == "file" and stores.FILE_ORIGIN or nil }),
    result.summary, unverified)
end

---Fails if the row can be neither confirmed nor shown wrong. The check itself withdraws a wrong one.
---@param session Session
---@param runner Runner
---@param row OwnRow
local function check(session, runner, row)
  local spec = runner.spec
  local problem, variant = problems.new(spec, row.sizes, row.modes), assert(winners.entry(spec, row)).variant
  local lacking = devices.lacks(session.device, spec.precision.extensions)
  if lacking or not problem:is_legal() then
    errors.fail("%s", lacking and "it needs " .. lacking or "its problem is no longer legal")
  end
  local result = session.pool:run(function(worker) return probes.check(worker, runner, problem, variant) end)
  if result.status == "ok" then return recheck_rows.record_pass(spec, row, result, runner.unverified) end
  if not winners.shows_wrong(result) then errors.fail("%s: %s", result.status, result.message or result.summary) end
end

---@param session Session
---@param spec Spec
---@param time_limit number?
local function check_due(session, spec, time_limit)
  local rows, runner_for = due(spec, session.device.identity), {}
  if #rows == 0 then return end
  io.stderr:write(("hone: checking %d %s of %s in %s against its present source\n"):format(#rows,
    #rows == 1 and "row" or "rows", spec.name, spec.precision.name))
  for _, row in ipairs(rows) do
    if system.interrupted() then return end
    tried[spec][attempt_key(row)] = true
    -- A row is checked as it was before, so one of --no-verify stays unverified.
    local unverified = row.status == "unverified"
    local _, failure = errors.attempt(function()
      if winners.withdrawal_of(spec, row, winners.of(spec)) then return end
      runner_for[unverified] = runner_for[unverified]
        or runners.new(spec, session.device, { time_limit = time_limit, unverified = unverified })
      check(session, runner_for[unverified], row)
    end)
    if failure then io.stderr:write(("hone: %s could not be checked: %s\n"):format(winners.describe(row), failure)) end
  end
  for _, runner in pairs(runner_for) do
    for _, own in pairs(runner.baselines) do fallback_faults[spec] = own.fault or fallback_faults[spec] end
  end
  -- A withdrawn winner may have uncovered a row of the file beside the spec.
  return check_due(session, spec, time_limit)
end

---Checks the rows that are due, of a spec and those that it calls, on the session's device. Call it before making the
---runner whose workers should see them.
---@param session Session
---@param spec Spec
---@param time_limit number?
function recheck_rows.on_device(session, spec, time_limit)
  for _, each in ipairs(specs.with_callees { spec }) do
    errors.attempt(winners.follow, each)
    -- A store that cannot be read stops only the commands that need it.
    errors.attempt(check_due, session, each, time_limit)
  end
end

---The same on each device of this host, for commands that otherwise need none. Without rows that are due, it starts
---no worker.
---@param all Spec[] with those that they call
function recheck_rows.on_this_host(all)
  local has_work = false
  for _, spec in ipairs(all) do
    errors.attempt(winners.follow, spec)
    has_work = has_work or #due(spec) > 0
  end
  if not has_work then return end
  local pool = pools.new()
  for _, device in ipairs(devices.kinds(errors.attempt(devices.list, pool) or {})) do
    pool:place_workers { device }
    local session = { pool = pool, device = device, jobs = 1, store = stores.open_to_read() }
    for _, spec in ipairs(all) do check_due(session, spec) end
  end
end

---How the spec's fallback was wrong, if checking its rows showed that.
---@param spec Spec
---@return string?
function recheck_rows.fallback_fault(spec)
  return fallback_faults[spec]
end

return recheck_rows
