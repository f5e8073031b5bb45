local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local listing = require "runtime.cli.listing"
local options = require "runtime.cli.options"
local queries = require "runtime.cli.query"
local stores = require "runtime.tune.store.store"

local POINTS_IN_A_TABLE = 50

---@param query Query
---@param given table
---@return table
local function experiments(query, given)
  return {
    name = "experiments", source = "summaries", conditions = { query:chosen() }, sort = { "date", "experiment" },
    columns = { "experiment", "date", "kernel", "precision", "sizes", "modes", "device", "points", "best_ms", "tags" },
    limit = given.limit,
  }
end

---@param query Query
---@param given table
---@param points string[] ids
---@return table
local function points_of(query, given, points)
  local conditions = collections.append({ query:chosen(), query:any_of("point", points) },
    query:point_conditions(given))
  local subject = #given == 1 and { "point" } or { "point", "kernel", "precision", "sizes", "device" }
  return {
    name = "points", source = "results", conditions = conditions, sort = { "time_ms", "point" },
    columns = collections.append(subject, { "status", "time_ms", "spread", "repetitions", "parameters" }),
    limit = given.limit or given.format == "table" and POINTS_IN_A_TABLE or nil,
  }
end

---@param query Query
---@param given table
---@return table
local function rows(query, given)
  if given.status or given.points then errors.usage("--points and --status do not go with --rows") end
  query:run([[
    CREATE TEMP VIEW all_rows AS
    SELECT kernel, precision, sizes, modes, device_type, vendor, architecture, device, driver, parameters, time_ms,
      origin, ifnull(verdict, iif(status = 'unverified', status, NULL)) AS verdict, source_hash, checks FROM offers
    UNION ALL SELECT kernel, precision, sizes, modes, device_type, vendor, architecture, device, driver, parameters,
      time_ms, origin, iif(status = 'verified', 'yours', status), source_hash, checks FROM winners
    WHERE origin = '']])
  return {
    name = "rows", source = "all_rows",
    conditions = collections.append(query:members("parameters", given.set), { query:chosen_rows("main") }),
    sort = { "kernel", "precision", "device_type", "vendor", "architecture", "device", "sizes", "modes", "parameters" },
    columns = {
      "kernel", "precision", "sizes", "modes", "device_type", "vendor", "architecture", "device", "time_ms", "verdict",
      "origin", "parameters",
    },
    limit = given.limit,
  }
end

---@param store Store
---@param starts string[]
---@return string[] experiments
---@return string[] points
local function resolve(store, starts)
  local found = { experiments = {}, points = {} }
  for _, start in ipairs(starts) do
    local experiment = store:find("experiments", start)
    table.insert(found[experiment and "experiments" or "points"], experiment or store:find("points", start)
      or errors.fail("there is no experiment or point %s", start))
  end
  if found.experiments[1] and found.points[1] then errors.usage("name experiments or points, but not both") end
  return found.experiments, found.points
end

---@param given table
local function run(given)
  given.format = given.json and "json" or given.format or "table"
  local store = stores.open_to_read()
  local experiment_ids, point_ids = resolve(store, given)
  local query = queries.new(store, given, experiment_ids)
  local list = given.rows and rows(query, given)
    or (given.points or given[1] or given.set or given.status) and points_of(query, given, point_ids)
    or experiments(query, given)
  local format = given.format == "table" and #point_ids == 1 and not given.columns and "record" or given.format
  local columns = given.columns or format ~= "table" and listing.columns_of(query, list.source) or nil
  if list.limit == 0 then list.limit = nil end
  listing.writers[format](collections.merge(list, {
    query = query, columns = columns, sort = collections.append(given.sort or {}, list.sort),
  }))
end

---@type Command
return {
  summary = "List experiments, their points, or rows",
  operand = "[EXPERIMENT|POINT...]",
  examples = {
    { purpose = "List the experiments, one for each problem that was tuned", line = "hone show" },
    {
      purpose = "List the ten fastest measurements of GEMM",
      line = "hone show --points --kernel xgemm --status ok --limit 10",
    },
  },
  options = collections.append(collections.append(collections.merge(queries.options), queries.point_options), {
    { name = "points", help = "list points, the fastest first" },
    { name = "rows", help = "list your rows and the imported ones" },
    {
      name = "columns", value = "A,B", read = options.words,
      help = "the columns to show: any that --format csv has, or a size, mode, parameter, figure or platform feature",
    },
    { name = "sort", value = "A,-B", help = "sort by these; a minus puts the largest first", read = options.words },
    {
      name = "limit", value = "N", read = options.integer(0),
      help = ("at most this many; 0 for all (default: all, but %d in a table of points)"):format(POINTS_IN_A_TABLE),
    },
    {
      name = "format", value = "F", help = "table (default), csv or json",
      choices = { "table", "csv", "json" },
    },
  }),
  run = run,
}
