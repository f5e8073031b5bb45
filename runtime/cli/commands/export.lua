local clblast_tuner = require "runtime.tune.formats.clblast_tuner"
local collections = require "gen.base.collections"
local destination = require "runtime.cli.destination"
local errors = require "gen.base.errors"
local export_rows = require "runtime.cli.export.rows"
local files = require "gen.base.files"
local merge_stores = require "runtime.tune.store.merge_stores"
local precisions = require "gen.number.precision"
local queries = require "runtime.cli.query"
local results_csv = require "runtime.tune.formats.results_csv"
local stores = require "runtime.tune.store.store"
local t4 = require "runtime.tune.formats.t4"

---@param paths string[]
---@return Report
local function written(paths)
  return { text = table.concat(paths, "\n") .. "\n", data = { files = paths } }
end

---@param query Query
---@param given table
---@return Report
local function export_own(query, given)
  local path = given.output or "results.hone"
  local selection = {
    EXPERIMENTS = queries.all(query.conditions), ROWS = query:chosen_rows("other"), fields = query.fields,
  }
  local counts = destination.replace(path, function(temporary)
    local made = stores.exists() and merge_stores.export(query.store, temporary, selection)
    return made and made.experiments + made.rows > 0 and made or errors.fail("there is nothing to export")
  end)
  return {
    text = ("%s: %d experiments, %d points and %d rows\n"):format(path, counts.experiments, counts.points, counts.rows),
    data = collections.merge(counts, { files = { path } }),
  }
end

---@param query Query
---@return StoredExperiment[]
local function some_experiments(query)
  local experiments = query:experiments()
  return #experiments > 0 and experiments or errors.fail("there are no experiments to export") --[[@as table]]
end

---@param query Query
---@param given table
---@return Report?
local function export_csv(query, given)
  some_experiments(query)
  destination.write(given.output, function(file) results_csv.write(file, query) end)
  return given.output and written { given.output }
end

---Experiments on the same problem and device share a file, because a resumed one holds only its new points.
---@param query Query
---@return StoredExperiment[][]
local function group_experiments(query)
  local groups, by_subject = {}, {}
  for _, each in ipairs(some_experiments(query)) do
    local subject = table.concat({
      each.kernel, each.precision, each.sizes, each.modes, each.device, each.driver,
      each.spec_hash ~= "" and each.spec_hash or each.id,
    }, "\0")
    by_subject[subject] = by_subject[subject] or {}
    groups[#groups + 1] = not by_subject[subject][1] and by_subject[subject] or nil
    table.insert(by_subject[subject], each)
  end
  return groups
end

---@param store Store
---@param group StoredExperiment[]
---@return fun(visit: fun(point: table))
local function points_of(store, group)
  local ids = table.concat(collections.map(group, function(each) return '"' .. each.id .. '"' end), ",")
  return function(visit)
    store:run([[
      SELECT parameters, status, message, time_ms, timings_ms, figures, max(rowid) AS place FROM points
      WHERE experiment IN (SELECT value FROM json_each(:ids)) GROUP BY parameters ORDER BY place]],
      { ids = "[" .. ids .. "]" }, function(parameters, status, message, ms, timings, figures)
        visit {
          parameters = parameters, status = status, message = message, time_ms = ms, timings_ms = timings,
          figures = figures,
        }
      end)
  end
end

---Makes the exporter for a format in which each file holds only one problem on one device.
---@param write fun(file: file*, experiment: StoredExperiment, each_point: function)
---@param name_of fun(experiment: StoredExperiment): string
---@return fun(query: Query, given: table): Report?
local function one_file_each(write, name_of)
  return function(query, given)
    local groups, paths = group_experiments(query), {}
    local folder = given.output and (given.output:find("/$") or files.absolute(given.output .. "/."))
      and given.output:gsub("/*$", "/", 1)
    if #groups > 1 and not folder then
      errors.usage("such a file holds one problem on one device, and there are %d; name an experiment, or -o FOLDER/",
        #groups)
    end
    for index, group in ipairs(groups) do
      local stem = folder and folder .. name_of(group[1]):gsub("[^%w_-]+", "-"):sub(1, 100)
      paths[index] = not stem and given.output
        or stem and stem .. (collections.index_of(paths, stem .. ".json") and "_" .. group[1].id or "") .. ".json"
      destination.write(paths[index], function(file) write(file, group[1], points_of(query.store, group)) end)
    end
    return given.output and written(paths)
  end
end

local FORMATS = {
  hone = export_own, db = export_rows, csv = export_csv,
  t4 = one_file_each(t4.write, function(experiment) return experiment.kernel .. "_" .. experiment.id .. "_T4" end),
  clblast = one_file_each(clblast_tuner.write_experiment, function(experiment)
    local precision = precisions.find(experiment.precision)
    return ("clblast_%s_%s"):format(stores.map(experiment.settings).kernel_family or experiment.kernel,
      precision and precision.code or 0)
  end),
}

---@type Command
return {
  summary = "Write your results as one file to send, as rows in db/, or for other tools",
  operand = "[EXPERIMENT...]",
  examples = {
    {
      purpose = "Write all your results to a file that `hone import` reads on another machine",
      line = "hone export -o mine.hone",
    },
    {
      purpose = "Write the measurements of one kernel for a spreadsheet",
      line = "hone export --format csv --kernel xgemm -o xgemm.csv",
    },
    {
      purpose = "Write the rows of your own kernel to smooth.rows.json, for version control",
      line = "hone export --format db --kernel smooth.lua",
    },
  },
  options = collections.append({
    {
      name = "format", value = "F", choices = collections.keys(FORMATS),
      help = "hone, for `hone import` (default); db, which make compiles in; clblast, t4 or csv",
    },
    {
      name = "output", letter = "o", value = "PATH",
      help = "where to (default: results.hone, db/, or for the others standard output)",
    },
    { name = "new-defaults", help = "with --format db, drop all defaults and compute them afresh" },
  }, queries.options),
  run = function(given)
    if given.new_defaults and given.format ~= "db" then errors.usage("--new-defaults goes with --format db") end
    if given.format == "db" and #given == 1 and files.is_path(given[1]) then given.kernel = table.remove(given) end
    return FORMATS[given.format or "hone"](queries.of_operands(stores.open_to_read(), given), given)
  end,
}
