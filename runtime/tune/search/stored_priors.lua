-- The store's points of a spec on other devices, problems and precisions, as priors for a new search.
local collections = require "gen.base.collections"
local priors = require "runtime.tune.search.prior"
local stores = require "runtime.tune.store.store"

local MOST_USED, MOST_READ, MOST_POINTS = 8, 16, 20000
-- How unlike another search is, beside the natural logarithm of the distance between the problems.
local OTHER_MODES, OTHER_PRECISION, OTHER_DEVICE, OTHER_VENDOR, OTHER_TYPE = 0.5, 2, 2, 2, 8

local SUBJECT = "precision, modes, sizes, device_type, vendor, architecture, device"
local SAME_KERNEL = [[kernel = :kernel AND (json_extract(objectives, '$[0]') = :objective
  OR :objective = 'time_ms' AND origin != '')]]

---@param line table of experiments
---@param device Device
---@param problem Problem
---@return number 0 for the search's own subject
local function unlikeness(line, device, problem)
  local own, sizes = device.identity, stores.map(line.sizes)
  local total = (line.modes ~= stores.object(problem.modes) and OTHER_MODES or 0)
    + (line.precision ~= problem.spec.precision.name and OTHER_PRECISION or 0)
    + (line.device ~= own.name and OTHER_DEVICE or 0) + (line.vendor ~= own.vendor and OTHER_VENDOR or 0)
    + (line.device_type ~= own.type and OTHER_TYPE or 0)
  for name, size in collections.sorted(problem.sizes) do
    total = total + math.abs(math.log((math.abs(tonumber(sizes[name]) or 0) + 1) / (size + 1)))
  end
  return total
end

---@param store Store
---@param line table with a subject, a kernel and an objective
---@return PriorSource
local function read(store, line)
  local sql = [[SELECT parameters, time_ms, figures FROM experiments JOIN points ON experiment = experiments.id
    WHERE %s AND (%s) = (%s) AND status != 'unfit' ORDER BY points.rowid DESC LIMIT %d]]
  local points = store:run(sql:format(SAME_KERNEL, SUBJECT, SUBJECT:gsub("[%w_]+", ":%0"), MOST_POINTS), line)
  local about = {
    precision = line.precision, sizes = stores.map(line.sizes), modes = stores.map(line.modes),
    device = stores.identity_of(line),
  }
  return {
    name = ("%s %s on %s"):format(line.precision, collections.assignments(collections.merge(about.sizes, about.modes)),
      line.device),
    about = about,
    points = collections.map(points, function(point)
      local cost = line.objective == "time_ms" and point.time_ms or stores.map(point.figures)[line.objective]
      return { values = stores.map(point.parameters), ms = point.time_ms and math.type(cost) and cost or nil }
    end),
  }
end

---@param experiment BaseExperiment
---@param space Space
---@return Prior[] the likeliest to help first
return function(experiment, space)
  local store, problem = experiment.store, experiment.problem
  local wanted = { kernel = problem.spec.name, objective = (experiment.method.objectives or { "time_ms" })[1] }
  local sql = [[SELECT %s, max(rowid) AS latest FROM experiments WHERE %s GROUP BY %s HAVING %d <= sum(
    (SELECT count(*) FROM points WHERE experiment = experiments.id AND time_ms NOTNULL))]]
  local lines = collections.map(store:run(sql:format(SUBJECT, SAME_KERNEL, SUBJECT, priors.FEWEST_TIMES), wanted),
    function(line)
      line.unlikeness = unlikeness(line, experiment.device, problem)
      return line.unlikeness > 0 and collections.merge(line, wanted)
    end)
  table.sort(lines, function(a, b)
    return a.unlikeness < b.unlikeness or a.unlikeness == b.unlikeness and a.latest > b.latest
  end)
  local found = {}
  for index = 1, math.min(#lines, MOST_READ) do
    found[#found + 1] = #found < MOST_USED and priors.new(space, read(store, lines[index])) or nil
  end
  return found
end
