local collections = require "gen.base.collections"
local contents = require "runtime.cli.report.contents"
local destination = require "runtime.cli.destination"
local files = require "gen.base.files"
local json = require "native.json"
local output = require "runtime.cli.output"
local queries = require "runtime.cli.query"
local stores = require "runtime.tune.store.store"

local FILTERS = collections.append(collections.merge(queries.options), queries.point_options)

---The filters, much as they were typed.
---@param given table
---@return string
local function describe_filters(given)
  local words = collections.map(FILTERS, function(option)
    local value = given[option.name]
    if type(value) == "table" then value = value[1] and table.concat(value, ",") or collections.assignments(value) end
    return value and ("--%s %s"):format(option.name, value)
  end)
  return output.printable(table.concat(collections.append(words, given), " "))
end

---@param name string
---@return string
local function asset(name)
  return assert(files.shipped("runtime/cli/report/" .. name)).text
end

---The page with its style, scripts and data inside it.
---@param data table
---@return string
local function page(data)
  -- With no "<" in it, the data can neither end its element nor open a comment.
  local text = json.encode(data):gsub("<", "\\u003c")
  return (asset("page.html"):gsub("{{(.-)}}", function(name) return name == "data" and text or asset(name) end))
end

---@param given table
---@return Report
local function run(given)
  local path, query = given.output or "report.html", queries.of_operands(stores.open_to_read(), given)
  local data = contents(query, queries.all(query:point_conditions(given)))
  data.filters = describe_filters(given)
  destination.write(path, function(file) file:write(page(data)) end)
  if data.left_out > 0 then
    io.stderr:write(("%d older experiments were left out; filters choose others.\n"):format(data.left_out))
  end
  return {
    text = ("%s: %d experiments and %d points, of which it lists %d\n"):format(path, data.experiments, data.points,
      data.listed),
    data = { files = { path }, experiments = data.experiments, points = data.points, listed = data.listed },
  }
end

---@type Command
return {
  summary = "Write experiments as one HTML page",
  operand = "[EXPERIMENT...]",
  examples = {
    { purpose = "Chart every tuning of GEMM", line = "hone report --kernel xgemm -o xgemm.html" },
  },
  options = collections.append({
    { name = "output", letter = "o", value = "FILE", help = "where to write it (default: report.html)" },
  }, FILTERS),
  run = run,
}
