-- Lists of the store's experiments, points or rows with chosen columns, as a table, CSV or JSON.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local json = require "native.json"
local output = require "runtime.cli.output"
local queries = require "runtime.cli.query"
local stores = require "runtime.tune.store.store"

local listing = {}

-- Columns of JSON. The members of a map can be columns themselves.
local MAPS, LISTS = { "parameters", "figures", "sizes", "modes", "platform" }, { "tags", "objectives", "timings_ms" }

-- The view computes these in plain SQL, so that sqlite3 can, which takes up to twenty times as long.
local STATISTICS = {
  min_ms = "statistic(timings_ms, 'min')", median_ms = "statistic(timings_ms, 'median')",
  mean_ms = "statistic(timings_ms, 'mean')", max_ms = "statistic(timings_ms, 'max')",
  spread = "statistic(timings_ms, 'range') / time_ms",
}

---@class Listing
---@field name string of what it lists
---@field query Query
---@field source string a view
---@field conditions string[]
---@field columns string[]
---@field sort string[] columns; one that starts with a minus is descending
---@field limit integer?

---@param query Query
---@param source string
---@return string[]
function listing.columns_of(query, source)
  return collections.map(query.store:run("SELECT name FROM pragma_table_info(:source)", { source = source }),
    function(column) return column.name end)
end

---@param list Listing
---@param name string
---@return string expression
local function expression_of(list, name)
  local own, query = listing.columns_of(list.query, list.source), list.query
  if collections.index_of(own, name) then return STATISTICS[name] or name end
  local where = queries.all(list.conditions)
  local function exists(condition)
    return query:run(("SELECT 1 FROM %s WHERE %s AND %s LIMIT 1"):format(list.source, where, condition))[1]
  end
  local members = collections.map(MAPS, function(map)
    return collections.index_of(own, map) and query:member(map, name)
  end)
  local expression = ("coalesce(%s)"):format(table.concat(members, ", "))
  if name:find('"') or exists("1") and not exists(expression .. " NOTNULL") then
    errors.usage("there is no column %s; there are %s, and each size, mode, parameter, figure and platform feature",
      name, table.concat(own, ", "))
  end
  return expression
end

---Calls `visit` with the values of each line, by column.
---@param list Listing
---@param visit fun(line: table)
local function each_line(list, visit)
  local expressions = collections.map(list.columns, function(name) return expression_of(list, name) end)
  local order = collections.map(list.sort, function(key)
    -- The plus keeps SQLite from walking an index, which would not give this order and would scatter its reads.
    return ("+%s %s NULLS LAST"):format(expression_of(list, (key:gsub("^%-", ""))), key:find("^%-") and "DESC" or "")
  end)
  local readers = {}
  for _, name in ipairs(MAPS) do readers[name] = stores.map end
  for _, name in ipairs(LISTS) do readers[name] = stores.list end
  list.query:run(("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d"):format(table.concat(expressions, ", "),
    list.source, queries.all(list.conditions), table.concat(order, ", "), list.limit or -1), function(...)
    local values, line = { ... }, {}
    for index, name in ipairs(list.columns) do
      line[name] = readers[name] and readers[name](values[index]) or values[index]
    end
    visit(line)
  end)
end

---@param value any
---@return Value
local function flat(value)
  if type(value) ~= "table" then return value or "" end
  return value[1] and table.concat(value, ",") or forms.describe(value)
end

---@param value any
---@return string
local function legible(value)
  local text = math.type(value) == "float" and output.number(value) or tostring(flat(value))
  return text == "" and "-" or output.printable(text)
end

---@type table<string, fun(list: Listing)>
listing.writers = {}

function listing.writers.table(list)
  local rows, limit = { list.columns }, list.limit
  each_line(collections.merge(list, { limit = limit and limit + 1 }), function(line)
    rows[#rows + 1] = collections.map(list.columns, function(name) return legible(line[name]) end)
  end)
  local more = limit and table.remove(rows, math.min(limit + 2, #rows + 1))
  io.stdout:write(output.columns(rows)):flush()
  if more then io.stderr:write(("These are the first %d; --limit 0 shows all.\n"):format(limit)) end
end

---A line for each column.
function listing.writers.record(list)
  each_line(list, function(line)
    io.stdout:write(output.columns(collections.map(list.columns, function(name)
      return { name, legible(line[name]) }
    end)))
  end)
end

function listing.writers.csv(list)
  local header = csv.line(list.columns)
  each_line(list, function(line)
    io.stdout:write(header, csv.line(collections.map(list.columns, function(name) return flat(line[name]) end)))
    header = ""
  end)
  io.stdout:write(header)
end

function listing.writers.json(list)
  local opening, separator = ('{"%s": ['):format(list.name), ""
  each_line(list, function(line)
    io.stdout:write(opening, separator, "\n", json.encode(setmetatable(line, {})))
    opening, separator = "", ","
  end)
  io.stdout:write(opening, "]}\n")
end

return listing
