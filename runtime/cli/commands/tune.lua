local forms = require "gen.form"
local logs = require "runtime.tune.log"
local mistake = require "gen.mistake"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local progress = require "runtime.cli.progress"
local replay = require "runtime.cli.replay"
local stores = require "runtime.tune.store"
local strategies = require "runtime.tune.strategy"
local system = require "native.system"
local tables = require "gen.tables"
local target = require "runtime.cli.target"
local tuning = require "runtime.tune.tuning"

local common = options.common
local DEFAULT_SECONDS = 60

---@param points Point[]
---@return table<string, integer>
local function count_statuses(points)
  local counts = {}
  for _, point in ipairs(points) do counts[point.status] = (counts[point.status] or 0) + 1 end
  return counts
end

---@param result Result
---@return string
local function describe(result)
  local problem, lines = result.problem, {}
  local counts = count_statuses(result.points)
  local tally = tables.map(tables.keys(counts), function(status) return counts[status] .. " " .. status end)
  lines[1] = { "tried", ("%d (%s)"):format(result.evaluations, table.concat(tally, ", ")) }
  lines[2] = { "before", result.before_ms and output.speed(problem, result.before_ms) or result.incumbent.status }
  if result.winner then
    local gain = not result.replaced and " (nothing beat the incumbent)" or result.before_ms and (" (%.2f times as fast)"):format(result.before_ms / result.after_ms) or ""
    tables.append(lines, { { "after", output.speed(problem, result.after_ms) .. gain }, { "winner", forms.describe(result.winner.values) } })
  end
  for _, sibling in ipairs(result.siblings) do
    if sibling.replaced then lines[#lines + 1] = { "also", tables.assignments(sibling.problem.modes) .. ": " .. output.speed(sibling.problem, sibling.after_ms) } end
  end
  lines[#lines + 1] = result.experiment and { "experiment", result.experiment }
  return output.columns(lines)
end

---@param result Result
---@param device Device
---@return table
local function summarise(result, device)
  local problem = result.problem
  return tables.merge(output.subject(problem, device), {
    experiment = result.experiment,
    evaluations = result.evaluations, statuses = output.object(count_statuses(result.points)), replaced = result.replaced or false,
    resumed = #tables.filter(result.points, function(point) return point.resumed end), interrupted = system.interrupted(),
    incumbent = result.before_ms and output.measurement(problem, result.before_ms, result.incumbent.values),
    best = result.winner and output.measurement(problem, result.after_ms, result.winner.values),
    siblings = tables.map(result.siblings, function(sibling)
      return { modes = sibling.problem.modes, replaced = sibling.replaced or false, time_ms = sibling.after_ms }
    end),
  })
end

---@param problem Problem
---@param given table
---@return Request
local function request_for(problem, given)
  local strategy = strategies.load(given.strategy or strategies.DEFAULT, given.option)
  local unbounded = given.evals or strategy.name == "exhaustive"
  return {
    problem = problem, strategy = strategy, seed = given.seed or 1, pinned = given.set or {}, siblings = not given.mode,
    evaluations = given.evals or math.huge, seconds = given.time or unbounded and math.huge or DEFAULT_SECONDS, time_limit = given.time_limit,
    cold = given.cold,
  }
end

---@type Command
return {
  summary = "Search for a kernel's fastest configuration, and have programs use it",
  operand = "[KERNEL]",
  options = {
    common.precision, common.size, common.mode, common.set,
    { name = "strategy", value = "NAME|FILE.lua", help = "how to search (default: " .. strategies.DEFAULT .. ")" },
    common.option,
    { name = "evals", value = "N", help = "try at most this many configurations", read = options.integer(1) },
    { name = "time", value = "T", help = "take about this long (default: 60s, unless --evals is given or the search is exhaustive)", read = options.duration },
    { name = "cold", help = "hide all earlier results from the strategy, and measure everything afresh" },
    { name = "replay", value = "FILE|ID", help = "search a recorded space or a stored experiment, with no device" },
    common.log, common.seed, common.device, common.jobs, common.time_limit, common.verbose,
  },
  run = function(given)
    if given.replay then return replay(given) end
    if not given[1] then mistake.usage("tune needs a KERNEL, or --replay; see `hone tune --help`") end
    local request = request_for(target.problem(target.spec(given), given), given)
    local log <close> = logs.open(given.log)
    request.log = log
    local lab = target.lab(given)
    local obstacle = target.obstacle(request.problem.spec, lab.device)
    if obstacle then return { text = "skipped: " .. obstacle .. "\n", data = { evaluations = 0, skipped = obstacle } } end
    local shown <close> = progress.new()
    lab.store, lab.pool.on_tick = stores.open(), function() shown:tick() end
    system.catch_interrupt()
    local result = tuning.run(lab, request, shown)
    return {
      text = ("%s on %s\n"):format(request.problem, lab.device.identity.name) .. describe(result),
      data = summarise(result, lab.device),
      failure = result.strategy_error or not result.after_ms and "no configuration passed" or nil,
    }
  end,
}
