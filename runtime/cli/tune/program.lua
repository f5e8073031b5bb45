-- `hone tune` for a host program.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local evaluation_log = require "runtime.tune.search.evaluation_log"
local figure = require("runtime.tune.program.experiment").figure
local native = require "native.host_os"
local output = require "runtime.cli.output"
local progress = require "runtime.cli.progress"
local races = require "runtime.tune.program.race"
local stores = require "runtime.tune.store.store"
local system = require "native.system"
local tuning = require "runtime.tune.program.tuning"

local FOR_KERNELS = { "precision", "size", "mode", "device", "workload", "verbose", "launcher", "shard", "no_verify" }

---A figure with the unit that its name ends in, or else with its name.
---@param name string
---@param value number
---@return string
local function amount(name, value)
  local number = value == math.floor(value) and ("%.0f"):format(value) or output.number(value)
  return number .. " " .. (name == "time_ms" and "ms" or name == "binary_bytes" and "bytes" or name)
end

---@param program Program
---@param values Values
---@return string
local function options_text(program, values)
  local options = program:options(values)
  return #options > 0 and table.concat(options, " ") or "(no options)"
end

---The point, with the figures of its last race in place of those of all its runs.
---@param entry RaceEntry
---@return ProgramPoint
local function as_raced(entry)
  local figures = {}
  for name in pairs(entry.samples[1]) do figures[name] = races.figure(entry, name) end
  local ms = figures.time_ms
  figures.time_ms = nil
  return collections.merge(entry.point, { ms = ms, figures = figures })
end

---@param result ProgramResult
---@return table<string, integer> statuses
---@return integer twins
local function tally(result)
  local statuses, twins = {}, 0
  for _, point in ipairs(result.experiment.points) do
    statuses[point.status], twins = (statuses[point.status] or 0) + 1, twins + (point.twin and 1 or 0)
  end
  return statuses, twins
end

---@param result ProgramResult
---@param point ProgramPoint
---@return string
local function place(result, point)
  local names = assert(result.experiment.method.objectives)
  return table.concat(collections.map(names, function(name) return amount(name, figure(point, name) or 0) end), ", ")
end

---A line for each change that pruning had to leave.
---@param result ProgramResult
---@return string[][]
local function effects(result)
  local pruning, objective = result.pruning, result.experiment.objective
  if result.winner == result.baseline then return {} end
  if not pruning then return { { "not pruned", "what was left did not beat the baseline" } } end
  local lines = collections.map(collections.keys(pruning.losses), function(name)
    local loss, value = pruning.losses[name], pruning.point.values[name]
    local change = value and result.experiment.program:options { [name] = value } or {}
    return {
      "matters", ("%s: %s"):format(#change > 0 and table.concat(change, " ") or name .. "=false",
        loss == math.huge and "essential" or ("%.2f times the %s without it"):format(loss, objective)),
    }
  end)
  return collections.append(lines, { not pruning.finished and { "not pruned", "to the end, for lack of time" } or nil })
end

---@param result ProgramResult
---@return string
local function describe(result)
  local experiment, statuses, twins = result.experiment, tally(result)
  local program, before, after = experiment.program, as_raced(result.baseline), as_raced(result.winner)
  local counts = collections.map(collections.keys(statuses), function(status)
    return statuses[status] .. " " .. status
  end)
  local gain = result.winner == result.baseline and "nothing beat the baseline"
    or ("%.2f times better"):format(figure(before, experiment.objective) / figure(after, experiment.objective))
  local lines = collections.append({
    { "tried", ("%d, and %d in all (%s); %d gave a binary that was already measured"):format(
      result.evaluations, #experiment.points, table.concat(counts, ", "), twins) },
    { "baseline", options_text(program, before.values) },
    { "before", place(result, before) },
    { "after", ("%s (%s)"):format(place(result, after), gain) },
    { "winner", options_text(program, after.values) },
  }, effects(result))
  local front = collections.map(result.front, function(point)
    return { "  " .. place(result, point), options_text(program, point.values) }
  end)
  return ("%s on %s\n%s\nThe Pareto front of %s:\n%s"):format(program.name, experiment.device.identity.name,
    output.columns(collections.append(lines, { { "experiment", experiment.id } })),
    table.concat(experiment.method.objectives, " and "), output.columns(front))
end

---What --json says.
---@param result ProgramResult
---@return table
local function summarise(result)
  local experiment, statuses, twins = result.experiment, tally(result)
  local function measurement(point)
    return {
      point = point.id, time_ms = point.ms, figures = output.object(point.figures),
      parameters = output.object(point.values), options = experiment.program:options(point.values),
    }
  end
  return {
    program = experiment.program.name, device = experiment.device.identity.name, compiler = experiment.device.driver,
    objective = experiment.objective, experiment = experiment.id, evaluations = result.evaluations,
    resumed = #collections.filter(experiment.points, function(point) return point.resumed end), same_binary = twins,
    statuses = output.object(statuses), interrupted = system.interrupted(), replaced = result.winner ~= result.baseline,
    incumbent = measurement(as_raced(result.baseline)), best = measurement(as_raced(result.winner)),
    pruned = result.pruning ~= nil and result.pruning.finished,
    matters = output.object(result.pruning and result.pruning.losses or {}),
    front = collections.map(result.front, measurement),
  }
end

---@param program Program
---@param given table
---@param request Request
---@return Report
return function(program, given, request)
  for _, name in ipairs(FOR_KERNELS) do
    if given[name] then errors.usage("--%s has no meaning for a program", (name:gsub("_", "-"))) end
  end
  local objective = given.objective or "time_ms"
  local log <close> = evaluation_log.open(given.log, collections.append({ given[1] }, given.prior or {}))
  local shown <close> = progress.new {
    cost = function(value) return amount(objective, value) end,
    values = function(values) return options_text(program, values) end,
  }
  system.catch_interrupt()
  local result = tuning.run(program, stores.open(), collections.merge(request, {
    objective = objective, jobs = given.jobs or native.cores(), log = log,
  }), shown)
  return { text = describe(result), data = summarise(result), failure = result.strategy_error }
end
