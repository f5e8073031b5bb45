local list_tasks = require "runtime.cli.tune.tasks"
local logs = require "runtime.tune.log"
local many = require "runtime.cli.tune.many"
local mistake = require "gen.mistake"
local one = require "runtime.cli.tune.one"
local options = require "runtime.cli.options"
local progress = require "runtime.cli.progress"
local replay = require "runtime.cli.tune.replay"
local stores = require "runtime.tune.store"
local strategies = require "runtime.tune.strategy"
local system = require "native.system"
local tables = require "gen.tables"
local target = require "runtime.cli.target"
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
  }
end

---@param given table
---@return Report
local function run(given)
  if given.replay then return replay(given) end
  if not (given[1] or given.workload) then
    mistake.usage("tune needs a KERNEL, `all`, --workload or --replay; see `hone tune --help`")
  end
  local shapes = given.workload and workload.read(given)
  local tasks = shapes and {} or list_tasks(given)
  local request = read_request(given, shapes and WORKLOAD_SECONDS or SECONDS_FOR_EACH * #tasks)
  local lab = target.lab(given)
  for _, task in ipairs(tasks) do task.skipped = task.skipped or target.obstacle(task.problem.spec, lab.device) end

  local log <close> = logs.open(given.log, { given.workload })
  local shown <close> = progress.new()
  request.log, lab.store, lab.pool.on_tick = log, stores.open(), function() shown:tick() end
  system.catch_interrupt()
  if shapes then return workload.tune(lab, shapes, request, shown) end
  if #tasks == 1 then return one.tune(lab, tasks[1], request, shown) end
  return many.tune(lab, tasks, request, shown)
end

---@type Command
return {
  summary = "Search for a kernel's fastest configuration, and have programs use it",
  operand = "[KERNEL|all]",
  options = {
    tables.merge(common.precision, {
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
      help = "take about this long in all (default: 60s a problem, or no limit with --evals or exhaustive)",
    },
    { name = "cold", help = "hide all earlier results from the strategy, and measure everything afresh" },
    { name = "workload", value = "FILE", help = "tune what a trace or a list of shapes spends its time on (in 10m)" },
    { name = "replay", value = "FILE|ID", help = "search a recorded space or a stored experiment, with no device" },
    { name = "tag", value = "A,B", help = "label the experiments, for `hone show --tag`", read = options.words },
    common.log, common.seed, common.device, common.jobs, common.time_limit, common.no_verify, common.verbose,
  },
  run = run,
}
