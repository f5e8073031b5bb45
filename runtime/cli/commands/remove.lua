local bundle = require "runtime.tune.store.bundle"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local output = require "runtime.cli.output"
local queries = require "runtime.cli.query"
local refresh_bundles = require "runtime.tune.store.refresh_bundles"
local stores = require "runtime.tune.store.store"
local winners = require "runtime.tune.store.winners"

---With a path as --kernel, what was tuned from a shipped spec or from another file that still exists is spared.
---@param lines table[] of `experiments`, `winners` or `offers`
---@param given table
---@return table[]
local function of_named_file(lines, given)
  if not (given.kernel and files.is_path(given.kernel)) then return lines end
  local path = files.absolute(given.kernel)
  return collections.filter(lines, function(line)
    if (line.spec_file or "") == "" then return line.shipped == 0 end
    return line.spec_file == path or not files.absolute(line.spec_file)
  end)
end

---The lines of a table of rows that the options choose. An experiment's rows are those that are among its points.
---@param query Query
---@param name string
---@param given table
---@return table[]
local function chosen_rows(query, name, given)
  local conditions = collections.append({ query:chosen_rows("main") }, query:members("parameters", given.set))
  if query.needs_experiments then
    conditions[#conditions + 1] = ([[(device, kernel, precision, modes, sizes, parameters) IN (
      SELECT device, kernel, precision, modes, sizes, parameters FROM points
      JOIN (SELECT * FROM experiments WHERE %s) AS chosen ON experiment = chosen.id)]])
      :format(queries.all(query.conditions))
  end
  return query:run(("SELECT rowid, * FROM %s WHERE %s"):format(name, queries.all(conditions)))
end

---The chosen winners of `hone_search`. Each has a bundle to itself, and is not in the store.
---@param query Query
---@param given table
---@return { bundle: Bundle, row: Row }[]
local function chosen_searches(query, given)
  if query.needs_experiments then return {} end
  local sql = ([[SELECT 1 FROM (SELECT :device_type AS device_type, :vendor AS vendor, :device AS device,
    :kernel AS kernel, :precision AS precision, :modes AS modes, :sizes AS sizes, :parameters AS parameters) WHERE %s]])
    :format(queries.all(collections.append(query:members("parameters", given.set), query.conditions)))
  return collections.map(bundle.list(), function(each)
    local row = bundle.is_searched(each) and each.entries[1] and bundle.row_of(each, each.entries[1])
    return row and query.store:run(sql, collections.merge(stores.line_of(row), query.fields))[1]
      and { bundle = each, row = row }
  end)
end

---@class Removal
---@field experiments table[]
---@field winners table[]
---@field offers table[]
---@field searches { bundle: Bundle, row: Row }[]

---@param query Query
---@param given table
---@return Removal
local function choose(query, given)
  local with_rows = not given.experiments
  return {
    experiments = given.rows and {} or of_named_file(query:experiments(), given),
    winners = with_rows and of_named_file(chosen_rows(query, "winners", given), given) or {},
    offers = with_rows and of_named_file(chosen_rows(query, "offers", given), given) or {},
    searches = with_rows and chosen_searches(query, given) or {},
  }
end

---@param store Store
---@param removal Removal
local function carry_out(store, removal)
  for _, experiment in ipairs(removal.experiments) do
    store:run("DELETE FROM points WHERE experiment = :id; DELETE FROM experiments WHERE id = :id", experiment)
  end
  for _, name in ipairs { "winners", "offers" } do
    for _, line in ipairs(removal[name]) do store:run(("DELETE FROM %s WHERE rowid = :rowid"):format(name), line) end
  end
  for _, search in ipairs(removal.searches) do bundle.filter(search.bundle, function() return false end) end
end

---@param removal Removal
---@param dry_run boolean?
---@return Report
local function report(removal, dry_run)
  local rows = collections.map(collections.append(collections.merge(removal.winners), removal.offers), stores.row_of)
  collections.append(rows, collections.map(removal.searches, function(search) return search.row end))
  local lines = collections.map(removal.experiments, function(each)
    return output.printable(("experiment %s: %s %s on %s"):format(each.id, each.kernel, each.precision, each.device))
  end)
  for _, row in ipairs(rows) do lines[#lines + 1] = output.printable("row: " .. winners.describe(row)) end
  if #lines == 0 then errors.fail("nothing in the store matches; see `hone show` and `hone show --rows`") end
  lines[#lines + 1] = ("%d experiments and %d rows %s removed"):format(#removal.experiments, #rows,
    dry_run and "would be" or "were")
  return { text = table.concat(lines, "\n") .. "\n", data = { experiments = #removal.experiments, rows = #rows } }
end

---@param given table
---@return Report
local function run(given)
  if given.rows and given.experiments then errors.usage("without --rows and --experiments, both are removed") end
  if given.set and not given.rows then errors.usage("--set chooses rows, so it goes with --rows") end
  local store = stores.open_to_read()
  local query = queries.of_operands(store, given)
  if (#query.conditions > 0 or given.set ~= nil) == (given.all ~= nil) then
    errors.usage("name experiments, choose with options such as --kernel, or else give --all")
  end
  if given.dry_run then return report(choose(query, given), true) end
  local removal = store:atomically(function()
    local chosen = choose(query, given)
    carry_out(store, chosen)
    return chosen
  end)
  if stores.exists() then refresh_bundles() end
  return report(removal)
end

---@type Command
return {
  summary = "Remove experiments and rows from the store, and those rows from the bundles",
  operand = "[EXPERIMENT...]",
  examples = {
    { purpose = "See what would be removed for one kernel", line = "hone remove --kernel xgemm --dry-run" },
    {
      purpose = "Go back to the shipped rows of SGEMM, but keep the measurements",
      line = "hone remove --rows --kernel xgemm --precision single",
    },
  },
  options = collections.append(collections.merge(queries.options), {
    collections.merge(queries.point_options[1], { help = "with --rows, only rows with these parameters" }),
    { name = "rows", help = "remove only rows, and keep the experiments" },
    { name = "experiments", help = "remove only experiments, and keep the rows" },
    { name = "all", help = "choose everything" },
    { name = "dry-run", letter = "n", help = "list what would be removed, and remove nothing" },
  }),
  run = run,
}
