-- Runs a variant under Oclgrind, on this host. Only a report of a race or an invalid access counts against it: a
-- simulator that crashes, is too slow or computes something else has merely not checked it.
local baseline = require "runtime.tune.kernel.baseline"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local oclgrind = require "runtime.tune.workers.oclgrind"
local pools = require "runtime.tune.workers.pool"
local runners = require "runtime.tune.kernel.runner"

local simulate = {}

local LIMITS = { build = 20, run = 3 }
local MOST_BYTES, MOST_BYTES_FOR_ALL_GROUPS = 16 << 20, 1 << 20

---@class Simulation with neither field, the variant passed
---@field report string? what Oclgrind found
---@field not_run string? why it could not check the variant
---@field is_final boolean? whether a run without optimisation would show no more
---@field is_flooded boolean? whether harmless races used up Oclgrind's reports

---@param pool Pool
---@param launcher string[]
---@param problem Problem
---@param variant Variant
---@return Simulation
local function run_in(pool, launcher, problem, variant)
  local device = devices.list(pool, launcher)[1]
  if not oclgrind.is(device) then return { not_run = "its device was not found", is_final = true } end
  pool:place_workers { device }
  local runner = runners.new(problem.spec, device, {})
  return pool:run(function(worker)
    local reply = baseline.run(worker, runner, runner:plain_trial(problem), variant, LIMITS)
    local report = oclgrind.report(worker.noise, variant)
    if report then return { report = report, is_final = report:find("data race", 1, true) ~= nil } end
    if oclgrind.stopped_reporting(worker.noise) then return { is_flooded = true } end
    local crashed = reply.status == "crashed" or worker.noise:find("FATAL ERROR", 1, true)
    if crashed or reply.status == "wrong" then return { not_run = "it cannot simulate this code" } end
    local reason = reply.status == "unbuilt" and "it cannot build this code"
      or reply.text and "the variant " .. reply.text:match("[^\n]*")
    return { not_run = reason, is_final = true }
  end)
end

---@param program string
---@param device Device
---@param problem Problem
---@param variant Variant
---@param optimised boolean
---@param ignores_races boolean?
---@return Simulation
local function run_once(program, device, problem, variant, optimised, ignores_races)
  local pool, quick = pools.new(), problem:bytes() > MOST_BYTES_FOR_ALL_GROUPS
  local launcher = oclgrind.launcher(program, device,
    { optimised = optimised, quick = quick, ignores_races = ignores_races })
  local simulation, failure = errors.attempt(run_in, pool, launcher, problem, variant)
  for _, worker in ipairs(pool.workers) do worker:stop() end
  return simulation or { not_run = tostring(failure):match("[^\n]*"), is_final = true }
end

---Optimised code runs several times as fast, but Oclgrind 21.10 crashes on some of it, and sees invalid accesses that
---are not there. So those outcomes are put to the test again, without optimisation.
---@param program string
---@param device Device
---@param problem Problem
---@param variant Variant
---@param ignores_races boolean?
---@return Simulation
local function run_until_sure(program, device, problem, variant, ignores_races)
  local first = run_once(program, device, problem, variant, true, ignores_races)
  return (first.is_final or first.is_flooded) and first
    or run_once(program, device, problem, variant, false, ignores_races)
end

---@param device Device the real one
---@param problem Problem a small one
---@param variant Variant
---@return Simulation
function simulate.run(device, problem, variant)
  local program, why_not = oclgrind.program()
  if not program then return { not_run = why_not } end
  if problem:bytes() > MOST_BYTES then return { not_run = "the variant has no problem that is small enough" } end
  local simulation = run_until_sure(program, device, problem, variant)
  if not simulation.is_flooded then return simulation end
  simulation = run_until_sure(program, device, problem, variant, true)
  return (simulation.report or simulation.not_run) and simulation
    or { not_run = "it saw no invalid access, but this code's atomics hide any race from it" }
end

return simulate
