local collections = require "gen.base.collections"
local energy = require "runtime.tune.kernel.energy"
local errors = require "gen.base.errors"
local evaluation_log = require "runtime.tune.search.evaluation_log"
local everything = require "runtime.cli.tune.everything"
local list_tasks = require "runtime.cli.tune.tasks"
local many = require "runtime.cli.tune.many"
local one = require "runtime.cli.tune.one"
local options = require "runtime.cli.options"
local pools = require "runtime.tune.workers.pool"
local programs = require "runtime.tune.program.spec"
local progress = require "runtime.cli.progress"
local recorded_space = require "runtime.tune.search.recorded_space"
local replay = require "runtime.cli.tune.replay"
local stores = require "runtime.tune.store.store"
local strategies = require "runtime.tune.search.strategy"
local system = require "native.system"
local t1 = require "gen.spec.t1"
local target = require "runtime.cli.target"
local tune_program = require "runtime.cli.tune.program"
local workload = require "runtime.cli.tune.workload"

local common = options.common
local SECONDS_FOR_EACH, WORKLOAD_SECONDS = 60, 600

---@param given table
---@param usual_seconds number
---@return Request
local function read_request(given, usual_seconds)
  local strategy = strategies.load(given.strategy or strategies.DEFAULT, given.option)
  local ends_by_itself = given.evals or strategy.name == "exhaustive"
  return {
    strategy = strategy, seed = given.seed or 1, pinned = given.set or {}, siblings = not given.mode, cold = given.cold,
    evaluations = given.evals or math.huge, seconds = given.time or ends_by_itself and math.huge or usual_seconds,
    time_limit = given.time_limit, tags = given.tag, unverified = given.no_verify,
    priors = recorded_space.read_priors(given.prior, given.objective),
    covers_all = given[1] == "all" and not given.workload,
    -- A strategy of the user's alone decides what is measured.
    may_respell = strategy.name ~= "exhaustive" and not (given.strategy or ""):find("[./]")
      and not (given.log or given.objective),
  }
end

---@param given table
---@return string? figure unless it is the time
local function kernel_objective(given)
  if (given.objective or "time_ms") == "time_ms" then return nil end
  if given.workload then errors.usage("--workload shares out time; leave out --objective") end
  if not collections.index_of(energy.FIGURES, given.objective) then
    errors.usage("a kernel's --objective is one of time_ms, %s", table.concat(energy.FIGURES, ", "))
  end
  return given.objective
end

---Of several tasks, a shard takes every N-th. Of a single one, it takes a part of the space.
---@param tasks Task[]
---@param shard Shard?
---@return Task[]
---@return Shard?
local function share_out(tasks, shard)
  if not shard or #tasks == 1 then return tasks, shard end
  return collections.map(tasks, function(task, index) return (index - shard.index) % shard.count == 0 and task end), nil
end

---@param tasks Task[]
---@param device Device
---@return Task[] copies for the results on that device
local function on_device(tasks, device)
  return collections.map(tasks, function(task)
    return collections.merge(task, { skipped = task.skipped or target.obstacle(task.problem.spec, device) })
  end)
end

---@param reports Report[] one for each kind of device
---@param kinds Device[]
---@return Report
local function joined(reports, kinds)
  local evaluations, texts = 0, {}
  for index, report in ipairs(reports) do
    evaluations = evaluations + report.data.evaluations
    texts[index] = ("== %s\n%s"):format(kinds[index].reported_name, report.text)
  end
  local failures = collections.map(reports, function(report) return report.failure and tostring(report.failure) end)
  return {
    text = table.concat(texts, "\n"), failure = #failures > 0 and table.concat(failures, "\n") or nil,
    data = { evaluations = evaluations, devices = collections.map(reports, function(report) return report.data end) },
  }
end

---@param given table
---@return Report
local function run(given)
  local program = not given.replay and programs.find(given[1])
  if given.dry_run and (program or given.replay or given.workload) then
    errors.usage("--dry-run is for a kernel or `all`")
  end
  if program then return tune_program(program, given, read_request(given, SECONDS_FOR_EACH)) end
  for _, note in ipairs(t1.is(given[1]) and t1.ignored(given[1]) or {}) do io.stderr:write(note, "\n") end
  if given.replay then return replay(given) end
  if not (given[1] or given.workload) then
    errors.usage("tune needs a KERNEL, `all`, --workload or --replay; see `hone tune --help`")
  end
  local shapes = given.workload and workload.read(given)
  local listed = shapes and {} or list_tasks(given)
  local tasks, shard = share_out(listed, given.shard)
  local request = read_request(given, shapes and WORKLOAD_SECONDS or SECONDS_FOR_EACH * #tasks)
  request.objective = kernel_objective(given)
  local pool = pools.new(given.verbose)
  local kinds = target.devices(given, pool)
  if given.dry_run then return everything.plan(on_device(tasks, kinds[1]), request, given[1] == "all") end

  local log <close> = evaluation_log.open(given.log, collections.append({ given.workload }, given.prior or {}))
  local shown <close> = progress.new()
  local store, reports = stores.open(), {}
  request.log, request.shard = log, shard
  pool.on_tick, pool.on_warning = function() shown:tick() end, function(text) shown:say("hone: " .. text) end
  system.catch_interrupt()
  for index, device in ipairs(kinds) do
    local session = collections.merge(target.session_on(given, pool, device), { store = store })
    reports[index] = shapes and workload.tune(session, shapes, request, shown)
      or #listed == 1 and one.tune(session, on_device(tasks, device)[1], request, shown)
      or many.tune(session, on_device(tasks, device), request, shown)
    if request.covers_all then everything.add_file_to_send(reports[index], tasks, device) end
    if system.interrupted() then break end
  end
  return #kinds == 1 and reports[1] or joined(reports, kinds)
end

---@type Command
return {
  summary = "Search for a kernel's fastest configuration, and have programs use it; or for a program's flags",
  operand = "[KERNEL|all]",
  examples = {
    { purpose = "Tune a kernel of your own, such as one from `hone new`", line = "hone tune smooth.lua --time 30s" },
    {
      purpose = "Tune SGEMM for one problem; programs use the winner from their next run",
      line = "hone tune xgemm --size m=512,n=512,k=4096 --time 90s",
    },
    { purpose = "Tune every kernel in every precision", line = "hone tune all --time 30m" },
  },
  options = {
    collections.merge(common.precision, {
      value = "P,...|all",
      help = "names such as single, codes such as 32, or files (default: single; with `all`, every one)",
    }),
    common.size, common.mode, common.set,
    { name = "strategy", value = "NAME|FILE.lua", help = "how to search (default: " .. strategies.DEFAULT .. ")" },
    common.option,
    {
      name = "evals", value = "N", help = "try at most this many configurations of a problem",
      read = options.integer(1),
    },
    {
      name = "time", value = "T", read = options.duration,
      help = "take about this long on each kind of device (default: 60s a problem; none with --evals or exhaustive)",
    },
    common.objective, common.prior,
    { name = "dry-run", help = "list the problems in order, each with its share of the time, and tune nothing" },
    { name = "cold", help = "hide all earlier results from the strategy, and measure everything afresh" },
    { name = "workload", value = "FILE", help = "tune what a trace or a list of shapes spends its time on (in 10m)" },
    { name = "replay", value = "FILE|ID", help = "search a recorded space or a stored experiment, with no device" },
    { name = "tag", value = "A,B", help = "label the experiments, for `hone show --tag`", read = options.words },
    collections.merge(common.device, {
      value = "D,...|all", help = "indices or parts of names (default: the first GPU)",
    }),
    common.launcher,
    collections.merge(common.shard, {
      help = "take only the I-th of N parts of the space, or of the list of problems",
    }),
    common.log, common.seed, common.jobs, common.time_limit, common.no_verify, common.verbose,
  },
  run = run,
}
