-- A report pools the experiments on one problem and device into a group, because an experiment that resumed another
-- holds only the points that were new.
local collections = require "gen.base.collections"
local stores = require "runtime.tune.store.store"
local tallies = require "runtime.cli.report.tally"

local groups = {}

---@class ReportGroup
---@field experiments StoredExperiment[] oldest first
---@field latest StoredExperiment
---@field objectives string[] one or two, from the latest experiment
---@field tally Tally
---@field curves ExperimentCurve[] one for each experiment

---@param experiment StoredExperiment
---@return string
function groups.tool(experiment)
  return experiment.origin == "" and "Hone" or experiment.origin:match("^[^:]*")
end

---What is minimised. Another tool's objective may be a rate, which is best where the time is least.
---@param experiment StoredExperiment
---@return string[]
function groups.objectives(experiment)
  local names = {}
  for _, stored in ipairs(stores.list(experiment.objectives)) do
    local name = tostring(stored)
    if groups.tool(experiment) ~= "Hone" and (name:lower():find("flop") or name:find("/s")) then name = "time_ms" end
    names[#names + 1] = #names < 2 and name ~= names[1] and name or nil
  end
  return names[1] and names or { "time_ms" }
end

---@param experiment StoredExperiment
---@return string
function groups.problem(experiment)
  return table.concat({ experiment.kernel, experiment.precision, experiment.sizes, experiment.modes }, "\0")
end

---Experiments with the same key are pooled. One that names no device gets a key of its own, as its device is unknown.
---@param experiment StoredExperiment
---@return string
local function group_key(experiment)
  return table.concat({
    groups.problem(experiment), experiment.vendor, experiment.device ~= "" and experiment.device or experiment.id,
    experiment.driver, groups.tool(experiment), experiment.spec_hash,
  }, "\0")
end

---@param experiments StoredExperiment[] oldest first
---@return ReportGroup[]
local function pool(experiments)
  local list, by_key = {}, {}
  for _, experiment in ipairs(experiments) do
    local key = group_key(experiment)
    local group = by_key[key] or { experiments = {}, curves = {}, tally = tallies.new() }
    list[#list + 1], by_key[key] = not by_key[key] and group or nil, group
    group.latest, group.objectives = experiment, groups.objectives(experiment)
    table.insert(group.experiments, experiment)
    table.insert(group.curves, group.tally:curve())
  end
  return list
end

---Where an objective is among a point's figures: nil for the time, and "" if there is no such objective.
---@param name string?
---@return string?
local function path_of(name)
  if name == "time_ms" then return nil end
  return name and not name:find('"') and '$."' .. name .. '"' or ""
end

---@param path string a column of `reported`
---@return string SQL
local function objective(path)
  return (("CASE WHEN ? ISNULL THEN time_ms WHEN ? != '' THEN json_extract(figures, ?) END"):gsub("%?", path))
end

---Makes the temporary SQL table `reported`, which numbers the experiments and gives each its group's objectives.
---@param store Store
---@param list ReportGroup[]
---@return ExperimentCurve[] indexed by that number
local function register(store, list)
  local curves = {}
  store:run("CREATE TEMP TABLE reported (id TEXT PRIMARY KEY, number, first, second) WITHOUT ROWID")
  for _, group in ipairs(list) do
    for index, experiment in ipairs(group.experiments) do
      curves[#curves + 1] = group.curves[index]
      store:run("INSERT INTO reported VALUES (:id, :number, :first, :second)", {
        id = experiment.id, number = #curves, first = path_of(group.objectives[1]),
        second = path_of(group.objectives[2]),
      })
    end
  end
  return curves
end

local POINTS = ([[SELECT number, points.rowid, seconds, nullif(status, 'ok') AS failure, %s AS cost, %s
  FROM points CROSS JOIN reported ON experiment = reported.id]]):format(objective "first", objective "second")

---Tallies the points in one pass, in the table's own order, which is the order of measuring and the quickest to read.
---@param query Query
---@param experiments StoredExperiment[] oldest first
---@param condition string on points
---@return ReportGroup[] those that have points
function groups.gather(query, experiments, condition)
  local list = pool(experiments)
  local curves = register(query.store, list)
  query:run(("%s WHERE %s ORDER BY points.rowid"):format(POINTS, condition), tallies.adder(curves))
  for _, group in ipairs(list) do group.tally:finish() end
  return collections.filter(list, function(group) return group.tally.count > 0 end)
end

---@param store Store
---@param id string
---@return number? cost
---@return string? failure
function groups.outcome(store, id)
  local point = store:run(POINTS .. " WHERE points.id = :id", { id = id })[1] or {}
  return not point.failure and math.type(point.cost) and point.cost >= 0 and point.cost or nil, point.failure
end

return groups
