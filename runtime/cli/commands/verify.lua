local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local forms = require "gen.spec.form"
local new_random = require "gen.base.random"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local own_rows = require "runtime.tune.store.own_rows"
local parts = require "gen.spec.part"
local precisions = require "gen.number.precision"
local probes = require "runtime.tune.kernel.probes"
local problems = require "runtime.tune.kernel.problem"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local table_entries = require "gen.emit.table_entries"
local target = require "runtime.cli.target"
local variants = require "gen.emit.variant"
local winners = require "runtime.tune.store.winners"

local ROOMY_GROUP = 256 -- on a device that allows this, the narrower fallbacks are not worth checking

local common = options.common

local EMULATED_SECONDS = 300 -- the default limit for a run; an emulation is slow to compile and to run

---@class Check
---@field problem Problem
---@field variant Variant
---@field rows Problem[]? the problems of the shipped rows that use this variant
---@field own OwnRow[]? the user's rows that use this variant

---Seeded configurations from each form in turn, each in random modes unless those were given.
---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function sampled(problem, device, given)
  local spec, random, checks = problem.spec, new_random(given.seed or 1), {}
  local all_modes, pinned = given.mode and { problem.modes } or spec:all_modes(), given.set or {}
  local subspaces = feasible_space.space(problem, device, { pinned = pinned }, true).subspaces
  for attempt = 0, given.sample * #subspaces - 1 do
    local own = problems.new(spec, problem.sizes, all_modes[random(#all_modes)])
    local in_form = collections.merge(pinned, { FORM = subspaces[attempt % #subspaces + 1].form.name })
    local space = feasible_space.space(own, device, { pinned = in_form, draw = random })
    if not space.listed or #space > 0 then
      checks[#checks + 1] = {
        problem = own, variant = variants.expand(spec, own.modes, collections.merge(space:random())),
      }
    end
    if #checks == given.sample then break end
  end
  return checks
end

---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function nearest_to_defaults(problem, device, given)
  local spec = problem.spec
  local form = feasible_space.space(problem, device, { pinned = given.set }, true).subspaces[1].form
  return collections.map(given.mode and { problem.modes } or spec:all_modes(), function(modes)
    local own, values = problems.new(spec, problem.sizes, modes), variants.default_values(form, modes, given.set)
    if not values then
      local unfit = target.usable(variants.default_values(assert(spec:form_of { FORM = form.name }), modes, given.set))
      errors.usage("%s %s", forms.describe(unfit),
        feasible_space.unmet_need(own, device, unfit) or "needs an extension that the device lacks")
    end
    return { problem = own, variant = variants.expand(spec, modes, values) }
  end)
end

---Whether an entry is a row of the device's architecture, a default for its type and family, or a fallback.
---@param entry Entry
---@param device Device
---@return boolean
local function may_serve(entry, device)
  local is_for_family = device.family ~= ""
    and (" " .. entry.device.architecture .. " "):find(" " .. device.family .. " ", 1, true) ~= nil
  return (entry.device.type == "" or entry.device.type == devices.suited_type(device))
    and (entry.device.architecture == "" or entry.device.architecture == device.identity.architecture or is_for_family)
    and not (entry.is_narrower and device.facts.group_size >= ROOMY_GROUP)
end

---@param spec Spec
---@param device Device
---@param given table
---@return Entry[]
local function entries_to_check(spec, device, given)
  if given.defaults then
    return collections.filter(table_entries.entries(spec, {}, given.defaults), function(entry)
      return (entry.role == "fallback" and "fallback" or entry.device.type) == given.defaults
    end)
  end
  local rows = collections.filter(own_rows.for_worker(spec, device), function(row)
    local is_borrowed = row.kernel ~= spec.name or row.lender
    return is_borrowed or not (row.kept_in and db_rows.is_on(row, device.identity))
  end)
  return collections.filter(table_entries.entries(spec, rows, devices.suited_type(device)), function(entry)
    return may_serve(entry, device) and not (given.rows and entry.device.name == "")
  end)
end

---Each variant is probed only once, at the largest of its rows' problems: the probes of large problems are much alike,
---and can share references.
---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function built_in(problem, device, given)
  local spec, checks, check_of = problem.spec, {}, {}
  for _, entry in ipairs(entries_to_check(spec, device, given)) do
    if not (given.mode and entry.modes ~= collections.assignments(problem.modes)) then
      local sizes = given.size and problem.sizes or spec:complete_sizes(forms.parse(entry.sizes))
      local own = problems.new(spec, assert(sizes), assert(spec:complete_modes(forms.parse(entry.modes))))
      local check = check_of[entry.variant] or { problem = own, variant = entry.variant, rows = {} }
      if not check_of[entry.variant] then checks[#checks + 1], check_of[entry.variant] = check, check end
      if own:bytes() > check.problem:bytes() then check.problem = own end
      if entry.device.name ~= "" and not given.size then table.insert(check.rows, own) end
    end
  end
  return checks
end

---The user's rows for the device, whatever their state: in the store, beside the spec, and from `hone_search`.
---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function users(problem, device, given)
  local spec, checks, check_of = problem.spec, {}, {}
  for _, row in ipairs(collections.append(own_rows.list(spec), own_rows.searched(spec))) do
    local entry = row.kept_in ~= "import" and db_rows.is_on(row, device.identity) and winners.entry(spec, row)
    local own = entry and problems.new(spec, given.size and problem.sizes or row.sizes, row.modes)
    local has_mode = not given.mode or collections.assignments(row.modes) == collections.assignments(problem.modes)
    if entry and own and own:is_legal() and has_mode then
      local check = check_of[entry.variant] or { problem = own, variant = entry.variant, own = {} }
      if not check_of[entry.variant] then checks[#checks + 1], check_of[entry.variant] = check, check end
      if not given.size then table.insert(check.own, row) end
    end
  end
  return checks
end

---@param problem Problem
---@param device Device
---@param given table
---@return Check[]
local function in_use(problem, device, given)
  return collections.append(users(problem, device, given), built_in(problem, device, given))
end

---Checks a variant, and then at the problem of each shipped row, on data whose sums are exact.
---@param worker Worker
---@param runner Runner
---@param check Check
---@return CheckResult
local function check_built_in(worker, runner, check)
  local result = probes.check(worker, runner, check.problem, check.variant)
  for _, problem in ipairs(result.status == "ok" and check.rows or {}) do
    local point = runner:measure(worker, runner:plain_trial(problem), check.variant)
    if point.status ~= "ok" then
      local message = ("at %s: %s"):format(problem:text(), point.message)
      return collections.merge(result, { status = point.status, message = message })
    end
  end
  return result
end

---Checks each of a variant's rows as a winner is checked. Only if all pass are they recorded as verified.
---@param worker Worker
---@param runner Runner
---@param check Check
---@return CheckResult
local function check_own(worker, runner, check)
  local results = {}
  for index, row in ipairs(check.own) do
    local problem = problems.new(runner.spec, row.sizes, row.modes)
    results[index] = probes.check(worker, runner, problem, check.variant)
    if results[index].status ~= "ok" then return results[index] end
  end
  for index, row in ipairs(check.own) do recheck_rows.record_pass(runner.spec, row, results[index]) end
  return results[1]
end

---@param worker Worker
---@param runner Runner
---@param check Check
---@return table
local function verify(worker, runner, check)
  local result = (check.own and check.own[1] and check_own or check_built_in)(worker, runner, check)
  local details = collections.append({ result.message or result.summary },
    collections.map(result.left_out, function(text) return "left out: " .. text end))
  io.stderr:write(("%-7s %s %s%s\n"):format(result.status, check.problem, check.variant.parameters,
    check.own and " (yours)" or ""), "        ", table.concat(details, "\n        "), "\n")
  return {
    status = result.status, message = result.message, probes = result.passed, checked = result.summary,
    left_out = result.left_out, rows = #(check.rows or check.own or {}), yours = check.own and true,
    parameters = output.object(check.variant.values), modes = output.object(check.problem.modes),
  }
end

---@param reason string
---@return Report
local function skipped(reason)
  return { text = "skipped: " .. reason .. "\n", data = { skipped = reason } }
end

---@type Command
return {
  summary = "Check the rows that a kernel uses on this device, or chosen configurations, as a winner is checked",
  operand = "KERNEL",
  examples = {
    {
      purpose = "Check the configurations of CAXPY that are shipped for this device",
      line = "hone verify xaxpy --precision complex-single",
    },
  },
  options = {
    common.precision, common.size, common.mode, common.set,
    {
      name = "sample", value = "N", help = "check this many configurations at random, from every form",
      read = options.integer(1),
    },
    { name = "rows", help = "check only measured rows, and no defaults or fallbacks" },
    {
      name = "defaults", value = "KIND", choices = { "gpu", "cpu", "fallback" },
      help = "check the defaults of every family of gpu, those of a cpu, or each fallback, whatever this device is",
    },
    { name = "emulate", help = "with --set or --sample, put plain OpenCL in place of matrix instructions" },
    common.seed, common.device, common.launcher, common.jobs, common.time_limit, common.verbose,
  },
  run = function(given)
    if given.emulate and not (given.set or given.sample) then
      errors.usage("an emulation says nothing of a device's rows, so --emulate needs --set or --sample")
    end
    if given.defaults and (given.set or given.sample or given.rows) then
      errors.usage("--defaults chooses what is checked, and so cannot go with --set, --sample or --rows")
    end
    local _, lacking = parts.find(given[1], precisions.load(given.precision or "single"))
    if lacking then return skipped(lacking) end
    local problem, session = target.problem(target.spec(given), given), target.session(given)
    local obstacle = target.obstacle(problem.spec, session.device)
    if obstacle then return skipped(obstacle) end
    local choose = given.sample and sampled or given.set and nearest_to_defaults or given.defaults and built_in
      or in_use
    local checks = choose(problem, session.device, given)
    if given.defaults and #checks == 0 then return skipped("there are no defaults for a " .. given.defaults) end
    if given.rows and #checks == 0 then return skipped("no rows were measured on this architecture") end
    local runner = runners.new(problem.spec, session.device, {
      time_limit = given.time_limit or given.emulate and EMULATED_SECONDS,
    })
    session.pool:resize(math.min(session.jobs, runner:room_for_workers(problem)))
    local results = session.pool:map(checks, function(worker, check) return verify(worker, runner, check) end)
    local function count(status)
      return #collections.filter(results, function(result) return result.status == status end)
    end
    local passed, unfit = count "ok", count "unfit"
    local failed, rows = #results - passed - unfit, 0
    for _, result in ipairs(results) do rows = rows + (result.status == "ok" and result.rows or 0) end
    return {
      text = ("%d right, %d failed, %d not for this device; %d rows right\n"):format(passed, failed, unfit, rows),
      data = { passed = passed, failed = failed, unfit = unfit, rows = rows, results = results },
      failure = failed > 0 and "verification failed" or passed == 0 and "nothing could be verified on this device"
        or nil,
    }
  end,
}
