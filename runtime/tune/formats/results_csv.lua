-- Results as CSV: a row for each configuration, with its parameters and then its time.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local files = require "gen.base.files"
local json = require "native.json"
local stores = require "runtime.tune.store.store"

local results_csv = {}

local VALUES_REMEMBERED = 1000
local SWITCHES = { ["true"] = true, ["false"] = false }

-- What `hone export` writes after the time, and before the figures.
local EXPORTED = {
  "status", "point", "experiment", "kernel", "precision", "sizes", "modes", "device_type", "vendor", "architecture",
  "device", "driver", "timings_ms",
}

---The place of the column of times, and the milliseconds in its unit.
---@param header string[]
---@return integer?
---@return number?
local function time_column(header)
  for column, heading in ipairs(#header > 1 and header or {}) do
    local unit = heading:lower():match("^time[%s_(%[-]*(.-)[)%]]?$")
    local scale = unit and heading:lower() ~= "times" and fields.milliseconds_in(unit)
    if scale then return column, scale end
  end
  return nil
end

-- What Hone and Kernel Tuner write beside a time. A strategy must not see these.
local RESULTS = {
  "", "status", "evaluation", "best_ms", "seconds", "problem",
  "times", "timestamp", "compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time",
}

---@param sheet Sheet
---@param columns integer[]
---@param timed integer
---@return boolean
local function settle_the_time(sheet, columns, timed)
  local seen = {}
  for row in sheet:rows() do
    local key = files.hash(table.concat(collections.map(columns, function(column) return row[column] end), "\n"))
    if (seen[key] or row[timed]) ~= row[timed] then return false end
    seen[key] = row[timed]
  end
  return #columns > 0
end

---Those before the time, if they settle it: what comes after it then is a result too, such as a rate.
---@param sheet Sheet
---@param timed integer
---@return integer[]
local function parameter_columns(sheet, timed)
  local all = collections.map(sheet.header, function(heading, column)
    return column ~= timed and not collections.index_of(RESULTS, heading:lower()) and column
  end)
  local before = collections.filter(all, function(column) return column < timed end)
  return #before < #all and settle_the_time(sheet, before, timed) and before or all
end

---What a column's texts stand for. A parameter has few values, so the first few are remembered.
---@param sheet Sheet
---@param column integer
---@return table<string, Value> known
---@return fun(row: Cells): Value? read for any other
local function column_reader(sheet, column)
  local known, room = {}, VALUES_REMEMBERED
  return known, function(row)
    local text = row[column]
    local value = SWITCHES[text:lower()] ---@type Value?
    if value == nil and text ~= "" then value = sheet:value(row, column) end
    if room > 0 then known[text], room = value, room - 1 end
    return value
  end
end

---@param sheet Sheet
---@param columns integer[]
---@return fun(row: Cells): Values
local function reader_of(sheet, columns)
  local named, known, read = {}, {}, {}
  for _, column in ipairs(columns) do
    local heading = sheet.header[column]
    local name = heading:upper() == "FORM" and "FORM" or heading
    if named[name] then errors.fail("%s:%d: two columns are called %s", sheet.path, sheet.line, heading) end
    named[name], known[column], read[column] = column, column_reader(sheet, column)
  end
  return function(row)
    local values = {}
    for name, column in pairs(named) do values[name] = known[column][row[column]] or read[column](row) end
    return values
  end
end

---@param sheet Sheet
---@param first integer
---@param last integer
---@return integer[]
local function columns_between(sheet, first, last)
  return collections.map(sheet.header, function(_, column) return column >= first and column <= last and column end)
end

---Adds what an exported row says beyond its time, and gives its experiment.
---@param sheet Sheet
---@param timed integer
---@return fun(row: Cells, record: Record): ExperimentInfo
local function exported_reader(sheet, timed)
  local abouts, figures_in = {}, reader_of(sheet, columns_between(sheet, timed + #EXPORTED + 1, #sheet.header))
  local column_of, header = {}, table.concat(sheet.header, ",")
  for offset, name in ipairs(EXPORTED) do column_of[name] = timed + offset end
  return function(row, record)
    if not (utf8.len(header) and utf8.len(table.concat(row, ","))) then
      errors.fail("%s: this is not UTF-8 text; save it as UTF-8", record.where)
    end
    local status, experiment = tostring(row[column_of.status]), row[column_of.experiment]
    record.status = status ~= "" and status or nil
    record.figures = figures_in(row) --[[@as table<string, number>]]
    record.timings = fields.timings(json.decode(row[column_of.timings_ms]), 1)
    if not abouts[experiment] then
      local cells = {}
      for name, column in pairs(column_of) do cells[name] = row[column] end
      abouts[experiment] = {
        kernel = cells.kernel, precision = cells.precision, sizes = stores.map(cells.sizes), driver = cells.driver,
        modes = stores.map(cells.modes), device = stores.identity_of(cells),
      }
    end
    return abouts[experiment]
  end
end

---@param path string
---@param sink Sink
function results_csv.read(path, sink)
  local sheet = csv.open(path, time_column)
  if not sheet then errors.fail("%s:1: expected a header with the parameters and a column time_ms", path) end
  ---@cast sheet Sheet
  local timed, scale = time_column(sheet.header)
  ---@cast timed -?
  ---@cast scale -?
  local is_export = table.concat(sheet.header, ",", timed + 1):find(table.concat(EXPORTED, ","), 1, true) == 1
  local values_in = reader_of(sheet,
    is_export and columns_between(sheet, 1, timed - 1) or parameter_columns(sheet, timed))
  local about, complete = {}, is_export and exported_reader(sheet, timed)
  for row in sheet:rows() do
    local where = path .. ":" .. row.line
    local record = { where = where, values = values_in(row), ms = fields.time(where, sheet:value(row, timed), scale) }
    sink.point(complete and complete(row, record) or about, record)
  end
end

---@param file file*
---@param query Query
function results_csv.write(file, query)
  local function names_in(column)
    local sql = "SELECT DISTINCT key FROM points, json_each(%s) WHERE %s ORDER BY key"
    return collections.map(query:run(sql:format(column,
      query:chosen())), function(line) return line.key end)
  end
  local parameters, figures = names_in "parameters", names_in "figures"
  local function add(cells, names, map)
    for _, name in ipairs(names) do cells[#cells + 1] = map[name] == nil and "" or map[name] end
    return cells
  end
  file:write(csv.line(collections.append(collections.append(collections.append(collections.merge(parameters),
    { "time_ms" }), EXPORTED),
    figures)))
  local sql = "SELECT parameters, figures, ifnull(time_ms, ''), %s FROM results WHERE %s ORDER BY experiment, time_ms"
  query:run(sql:format(table.concat(EXPORTED, ", "), query:chosen()), function(values, numbers, ...)
    file:write(csv.line(add(collections.append(add({}, parameters, stores.map(values)), { ... }), figures,
      stores.map(numbers))))
  end)
end

return results_csv
