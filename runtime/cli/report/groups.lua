-- A report pools the experiments on one problem and device, as one that resumed another holds only its new points.
local collections = require "gen.base.collections"
local stores = require "runtime.tune.store.store"
local tallies = require "runtime.cli.report.tally"

local groups = {}

---@class Group
---@field experiments StoredExperiment[] oldest first
---@field latest StoredExperiment
---@field objectives string[] the latest's; one or two
---@field tally Tally
---@field courses ExperimentCurve[] one for each experiment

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

---Two files that name no device may well be of different ones.
---@param experiment StoredExperiment
---@return string
local function subject(experiment)
  return table.concat({
    groups.problem(experiment), experiment.vendor, experiment.device ~= "" and experiment.device or experiment.id,
    experiment.driver, groups.tool(experiment), experiment.spec_hash,
  }, "\0")
end

---@param experiments StoredExperiment[] oldest first
---@return Group[]
local function pool(experiments)
  local list, by_subject = {}, {}
  for _, experiment in ipairs(experiments) do
    local key = subject(experiment)
    local group = by_subject[key] or { experiments = {}, courses = {}, tally = tallies.new() }
    list[#list + 1], by_subject[key] = not by_subject[key] and group or nil, group
    group.latest, group.objectives = experiment, groups.objectives(experiment)
    table.insert(group.experiments, experiment)
    table.insert(group.courses, group.tally:course())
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

---Makes the table `reported`, of the experiments with their groups' objectives.
---@param store Store
---@param list Group[]
---@return ExperimentCurve[] by the table's `number`
local function register(store, list)
  local courses = {}
  store:run("CREATE TEMP TABLE reported (id TEXT PRIMARY KEY, number, first, second) WITHOUT ROWID")
  for _, group in ipairs(list) do
    for index, experiment in ipairs(group.experiments) do
      courses[#courses + 1] = group.courses[index]
      store:run("INSERT INTO reported VALUES (:id, :number, :first, :second)", {
        id = experiment.id, number = #courses, first = path_of(group.objectives[1]),
        second = path_of(group.objectives[2]),
      })
    end
  end
  return courses
end

local POINTS = ([[SELECT number, points.rowid, seconds, nullif(status, 'ok') AS failure, %s AS cost, %s
  FROM points CROSS JOIN reported ON experiment = reported.id]]):format(objective "first", objective "second")

---Tallies the points in one pass, in the table's own order, which is the order of measuring and the quickest to read.
---@param query Query
---@param experiments StoredExperiment[] oldest first
---@param condition string on points
---@return Group[] those that have points
function groups.gather(query, experiments, condition)
  local list = pool(experiments)
  local courses = register(query.store, list)
  query:run(("%s WHERE %s ORDER BY points.rowid"):format(POINTS, condition), tallies.adder(courses))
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
