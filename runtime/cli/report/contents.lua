-- The data of a report's page. Its counts, extremes and curves are computed from every point, but only a limited
-- number of points are listed one by one.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local find_spec = require "runtime.tune.store.find_spec"
local forms = require "gen.spec.form"
local groups = require "runtime.cli.report.groups"
local output = require "runtime.cli.output"
local problems = require "runtime.tune.kernel.problem"
local queries = require "runtime.cli.query"
local stores = require "runtime.tune.store.store"

local MOST_EXPERIMENTS, MOST_LISTED, MOST_COMPARED = 2000, 12000, 8
-- The usual size of a point's parameters and figures. Where points are larger, fewer of them are listed.
local USUAL_BYTES = 400
local NEAR = 1.1

local text = output.printable

---@param stored string a map
---@return string
local function assignments(stored)
  return text(forms.describe(stores.map(stored)))
end

---@param store Store
---@param group ReportGroup
---@param index integer
---@return table a line of `points`
local function stored_point(store, group, index)
  return store:run([[SELECT id, status, substr(message, 1, 400) AS message, time_ms, parameters, figures,
    (SELECT nullif(max(value) - min(value), 0) / time_ms FROM json_each(timings_ms)) AS spread
    FROM points WHERE rowid = :rowid]], { rowid = group.tally.rowids[index] })[1]
end

---A point as the page gets it. Its parameters and figures stay as JSON text, which the page decodes.
---@param store Store
---@param group ReportGroup
---@param index integer
---@param reasons Reasons
---@return table
local function listed_point(store, group, index, reasons)
  local point, tally = stored_point(store, group, index), group.tally
  point.place, point.cost, point.other = tally.places[index], tally.costs[index] or nil, tally.others[index]
  point.sampled, point.front, point.message = reasons.sampled, reasons.front, point.message and text(point.message)
  return point
end

---How many points each group may list. What a small one does not need goes to the larger ones.
---@param list ReportGroup[]
---@return table<ReportGroup, integer>
local function allowances(list)
  local by_size, left, allowed = collections.merge(list), MOST_LISTED, {}
  table.sort(by_size, function(a, b) return a.tally.count < b.tally.count end)
  for index, group in ipairs(by_size) do
    allowed[group] = left // (#by_size - index + 1)
    left = left - math.min(allowed[group], group.tally.count)
  end
  return allowed
end

---@param store Store
---@param group ReportGroup
---@param allowance integer
---@param front integer[]
---@return table[]
local function listed_points(store, group, allowance, front)
  local example = stored_point(store, group, group.tally.best or 1)
  allowance = allowance * USUAL_BYTES // math.max(#example.parameters + #example.figures, USUAL_BYTES)
  local chosen = group.tally:choose(math.max(allowance, 4), front)
  return collections.map(collections.keys(chosen), function(index)
    return listed_point(store, group, index, chosen[index])
  end)
end

---What only a spec can tell: the order of the sizes, and the speed of a call that takes 1 ms.
---@param spec Spec
---@param experiment StoredExperiment
---@return table?
local function facts_from_spec(spec, experiment)
  if experiment.shipped == 0 and spec.hash ~= experiment.spec_hash then return nil end
  local sizes = spec:complete_sizes(stores.map(experiment.sizes))
  local modes = spec:complete_modes(stores.map(experiment.modes))
  if not (sizes and modes) then return nil end
  local rate, unit = problems.new(spec, sizes, modes):rate(1)
  local has_rate = rate and rate > 0 and groups.objectives(experiment)[1] == "time_ms"
  return {
    sizes = collections.assignments(sizes, spec.size_names), rate = has_rate and { at_1_ms = rate, unit = unit } or nil,
  }
end

---Makes a function that returns `facts_from_spec` for an experiment, or nil if its spec is missing or broken.
---@param store Store
---@return fun(experiment: StoredExperiment): table?
local function spec_fact_finder(store)
  local specs = {}
  return function(experiment)
    if groups.tool(experiment) ~= "Hone" or experiment.device_type == "host" then return nil end
    local key = table.concat({ experiment.shipped, experiment.kernel, experiment.precision, experiment.spec_file }, " ")
    if specs[key] == nil then
      local loaded, spec = pcall(find_spec.spec, store, experiment)
      specs[key] = loaded and spec or false
    end
    if not specs[key] then return nil end
    local answered, answer = pcall(facts_from_spec, specs[key], experiment)
    return answered and answer or nil
  end
end

---The cost before and after tuning: that of the incumbent in the first race, and that of the fastest winner of any
---race, which among several shards need not be the last. If there was no race, the best point is compared with the
---first, which in Hone's experiments is the incumbent; for other tools it is compared with the median.
---@param group ReportGroup
---@return { basis: string, before: number?, after: number? }
local function gain(group)
  local tally = group.tally
  local raced = collections.filter(group.experiments, function(each)
    return each.after_ms and groups.objectives(each)[1] == "time_ms"
  end)
  if group.objectives[1] == "time_ms" and raced[1] and raced[1].before_ms then
    local after = math.min(table.unpack(collections.map(raced, function(each) return each.after_ms end)))
    return { basis = "race", before = raced[1].before_ms, after = after }
  end
  local first = groups.tool(group.latest) == "Hone" and tally.costs[1]
  return { basis = first and "first" or "median", before = first or tally:median(), after = tally.ranked[1] }
end

---@param group ReportGroup
---@return table[]
local function experiments_of(group)
  return collections.map(group.experiments, function(each, index)
    local curve = group.curves[index]
    return curve.count > 0 and {
      id = each.id, date = each.started, origin = each.origin, tags = stores.list(each.tags),
      strategy = text(each.strategy), seed = each.seed and tostring(each.seed),
      has_seconds = curve.has_seconds ~= nil, count = curve.count, length = group.tally.places[curve.last],
      steps = group.tally:steps(curve),
    }
  end)
end

---@param group ReportGroup
---@return table
local function summary(group)
  local latest, tally = group.latest, group.tally
  local causes, failed = tally:causes()
  return {
    kernel = text(latest.kernel), precision = text(latest.precision), sizes = assignments(latest.sizes),
    modes = assignments(latest.modes), vendor = text(latest.vendor), device = text(latest.device),
    driver = text(latest.driver), platform = stores.map(latest.platform), tool = groups.tool(latest),
    objectives = group.objectives, experiments = experiments_of(group),
    count = tally.count, ranked = #tally.ranked, failed = failed, causes = causes, gain = gain(group),
    best = tally.ranked[1], median = tally:median(), near = tally:within(NEAR), histogram = tally:histogram(),
  }
end

---@param store Store
---@param group ReportGroup
---@param parameters string as they are stored
---@return number|string the configuration's least cost in the group, or its failure, or "" if it was not measured
local function outcome_on(store, group, parameters)
  local least, failure = nil, nil
  for _, experiment in ipairs(group.experiments) do
    local cost, status = groups.outcome(store, files.hash(experiment.id .. parameters))
    least, failure = cost and math.min(least or cost, cost) or least, status or failure
  end
  return least or failure or ""
end

---The row that a group's tunings left. It need not be the best point, which may lead by less than the noise.
---@param store Store
---@param group ReportGroup
---@return string? parameters as they are stored
local function winner_of(store, group)
  if groups.tool(group.latest) ~= "Hone" then return nil end
  local row = store:run([[SELECT parameters FROM winners WHERE status != 'withdrawn'
    AND (device, driver, kernel, precision, modes, sizes, spec_file)
      = (:device, :driver, :kernel, :precision, :modes, :sizes, :spec_file)]], group.latest)[1]
  return row and row.parameters
end

---Compares devices. For each problem and objective, it lists the groups from the fastest, and for the first few it
---looks up how each one's best configuration did on the others' devices.
---@param store Store
---@param list ReportGroup[]
---@return { groups: integer[], outcomes: (number|string)[][] }[] with groups numbered from 0
local function comparisons(store, list)
  local by_problem = {}
  for index, group in ipairs(list) do
    local key = groups.problem(group.latest) .. "\0" .. group.objectives[1]
    by_problem[key] = collections.append(by_problem[key] or {}, { group.tally.ranked[1] and index })
  end
  return collections.map(collections.keys(by_problem), function(key)
    local ranking = by_problem[key]
    table.sort(ranking, function(a, b)
      local cost_a, cost_b = list[a].tally.ranked[1], list[b].tally.ranked[1]
      return cost_a < cost_b or cost_a == cost_b and a < b
    end)
    local leaders = collections.map(ranking, function(index, place) return place <= MOST_COMPARED and list[index] end)
    if not ranking[2] then return nil end
    local winners = collections.map(leaders, function(from)
      return stored_point(store, from, assert(from.tally.best))
    end)
    return {
      groups = collections.map(ranking, function(index) return index - 1 end),
      outcomes = collections.map(winners, function(winner)
        return collections.map(leaders, function(on) return outcome_on(store, on, winner.parameters) end)
      end),
    }
  end)
end

---@param query Query
---@return StoredExperiment[] the newest, oldest first
---@return integer left_out
local function newest_experiments(query)
  local chosen = "FROM experiments WHERE " .. queries.all(query.conditions)
  local newest = query:run(([[SELECT * FROM experiments WHERE rowid IN
    (SELECT rowid %s ORDER BY started DESC, rowid DESC LIMIT %d) ORDER BY started, rowid]]):format(chosen,
    MOST_EXPERIMENTS))
  return newest, query:run("SELECT count(*) AS count " .. chosen)[1].count - #newest
end

---@param query Query
---@param condition string on points
---@return table
return function(query, condition)
  local store = query.store
  -- Each page of the store is read once, so a large cache would only take memory.
  store:run("PRAGMA cache_size = -16384")
  local experiments, left_out = newest_experiments(query)
  local list = groups.gather(query, experiments, condition)
  if #list == 0 then errors.fail("there are no points to report; see `hone show`") end
  local data = { version = HONE_VERSION, left_out = left_out, experiments = 0, points = 0, listed = 0, near = NEAR }
  local allowed, spec_facts_of = allowances(list), spec_fact_finder(store)
  data.groups = collections.map(list, function(group)
    local shown = collections.merge(summary(group), spec_facts_of(group.latest))
    shown.winner = winner_of(store, group)
    local front = group.objectives[2] and group.tally:front() or {}
    shown.points, shown.front = listed_points(store, group, allowed[group], front), #front
    data.experiments, data.points = data.experiments + #shown.experiments, data.points + shown.count
    data.listed = data.listed + #shown.points
    return shown
  end)
  data.comparisons = comparisons(store, list)
  return data
end
