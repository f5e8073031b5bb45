-- Lists of the store's experiments, points or rows with chosen columns, as a table, CSV or JSON.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local errors = require "gen.base.errors"
local json = require "native.json"
local output = require "runtime.cli.output"
local queries = require "runtime.cli.query"
local spool = require "runtime.cli.spool"
local stores = require "runtime.tune.store.store"

local listing = {}

local MAX_ARGUMENTS = 100 -- of a function in SQL; SQLite allows 127

-- Columns of JSON. The members of a map can be columns themselves.
local MAPS, LISTS = { "parameters", "figures", "sizes", "modes", "platform" }, { "tags", "objectives", "timings_ms" }

-- The store's view has these columns too, in plain SQL so that the sqlite3 shell can read them. Hone's own SQL
-- function is up to twenty times as fast.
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

---@param name string of a column
---@return (fun(text: string): table)? decode if the column holds JSON
local function decoder_of(name)
  return collections.index_of(MAPS, name) and stores.map or collections.index_of(LISTS, name) and stores.list or nil
end

---The expressions of the columns, with lists and maps as text such as 1,2 and A=1,B=2.
---@param list Listing
---@return string[]
local function flat_expressions(list)
  return collections.map(list.columns, function(name)
    return (decoder_of(name) and "flatten(%s)" or "%s"):format(expression_of(list, name))
  end)
end

---Calls `visit` with the values of the expressions for each line.
---@param list Listing
---@param expressions string[]
---@param visit fun(...: any)
local function each_line(list, expressions, visit)
  local order = collections.map(list.sort, function(key)
    -- The plus keeps SQLite from walking an index, which would not give this order and would scatter its reads.
    return ("+%s %s NULLS LAST"):format(expression_of(list, (key:gsub("^%-", ""))), key:find("^%-") and "DESC" or "")
  end)
  -- With any LIMIT, even -1, SQLite sorts in a B-tree, which is slow for many lines.
  local limit = list.limit and "LIMIT " .. list.limit or ""
  list.query:run(("SELECT %s FROM %s WHERE %s ORDER BY %s %s"):format(table.concat(expressions, ", "), list.source,
    queries.all(list.conditions), table.concat(order, ", "), limit), visit)
end

---@param cell Value?
---@return string
local function legible(cell)
  local text = math.type(cell) == "float" and output.number(cell --[[@as number]]) or tostring(cell or "")
  return text == "" and "-" or output.printable(text)
end

---@type table<string, fun(list: Listing)>
listing.writers = {}

---The widths are known only after the last line, so the cells wait in a file, with tabs between them.
function listing.writers.table(list)
  local waiting <close>, widths, count, limit = spool.new(), {}, 0, list.limit
  local function add(cells)
    output.widen(widths, cells)
    waiting:write(table.concat(cells, "\t"), "\n")
  end
  add(list.columns)
  each_line(collections.merge(list, { limit = limit and limit + 1 }), flat_expressions(list), function(...)
    local cells = { ... }
    count = count + 1
    if limit and count > limit then return end
    add(collections.map(list.columns, function(_, index) return legible(cells[index]) end))
  end)
  for line in waiting:rewound():lines("L") do
    local cells = {}
    for cell in line:gmatch("([^\t\n]*)[\t\n]") do cells[#cells + 1] = cell end
    io.stdout:write(output.aligned(widths, cells))
  end
  io.stdout:flush()
  if limit and count > limit then io.stderr:write(("These are the first %d; --limit 0 shows all.\n"):format(limit)) end
end

---A line for each column.
function listing.writers.record(list)
  spool.to_standard_output(function(file)
    each_line(list, flat_expressions(list), function(...)
      local cells = { ... }
      file:write(output.columns(collections.map(list.columns, function(name, index)
        return { name, legible(cells[index]) }
      end)))
    end)
  end)
end

function listing.writers.csv(list)
  local expressions, parts = flat_expressions(list), {}
  for first = 1, #expressions, MAX_ARGUMENTS do
    local last = math.min(first + MAX_ARGUMENTS - 1, #expressions)
    parts[#parts + 1] = ("csv_cells(%s)"):format(table.concat(expressions, ", ", first, last))
  end
  spool.to_standard_output(function(file)
    file:write(csv.line(list.columns))
    each_line(list, { table.concat(parts, " || ',' || ") }, function(line) file:write(line, "\n") end)
  end)
end

function listing.writers.json(list)
  local decoders, separator = {}, ""
  for _, name in ipairs(list.columns) do decoders[name] = decoder_of(name) end
  spool.to_standard_output(function(file)
    file:write(('{"%s": ['):format(list.name))
    each_line(list, collections.map(list.columns, function(name) return expression_of(list, name) end), function(...)
      local values, line = { ... }, output.object {}
      for index, name in ipairs(list.columns) do
        line[name] = values[index] and decoders[name] and decoders[name](values[index]) or values[index]
      end
      file:write(separator, "\n", json.encode(line))
      separator = ","
    end)
    file:write("]}\n")
  end)
end

return listing
