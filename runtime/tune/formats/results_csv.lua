-- Results as CSV: a row for each configuration, with its parameters and then its time.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local csv_numbers = require "runtime.tune.formats.csv_numbers"
local csv_parameters = require "runtime.tune.formats.csv_parameters"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local json = require "native.json"
local stores = require "runtime.tune.store.store"

local results_csv = {}

-- What `hone export` writes after the time, and before the figures.
local EXPORTED = {
  "status", "point", "experiment", "kernel", "precision", "sizes", "modes", "device_type", "vendor", "architecture",
  "device", "driver", "timings_ms",
}

-- What --log writes after the time.
local LOGGED = { "status", "evaluation", "best_ms" }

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

---@param sheet Sheet
---@param first integer
---@param last integer
---@return integer[]
local function columns_between(sheet, first, last)
  return collections.map(sheet.header, function(_, column) return column >= first and column <= last and column end)
end

---Adds what an exported row says beyond its time, and gives its experiment.
---@param numbers SheetNumbers
---@param timed integer
---@return fun(row: Cells, record: Record): ExperimentInfo
local function exported_reader(numbers, timed)
  local sheet, abouts, column_of = numbers.sheet, {}, {}
  for offset, name in ipairs(EXPORTED) do column_of[name] = timed + offset end
  fields.check_text(sheet:where(sheet.line), table.concat(sheet.header, ","))
  return function(row, record)
    fields.check_text(record.where, table.concat(row, ","))
    local status, experiment = tostring(row[column_of.status]), row[column_of.experiment]
    record.status, record.figures = status ~= "" and status or nil, {}
    for column = timed + #EXPORTED + 1, #sheet.header do
      record.figures[sheet.header[column]] = row[column] ~= "" and numbers:at(row, column) or nil
    end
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

---The times show the decimal mark. Spreadsheets put semicolons between cells where it is a comma, so in such a file
---any column may show it, and a point is not presumed.
---@param sheet Sheet
---@param timed integer
---@return SheetNumbers
local function numbers_of(sheet, timed)
  local numbers, all = csv_numbers.new(sheet, { [timed] = false }), {}
  numbers.presumes_point = sheet.separator ~= ";"
  if numbers.mark or numbers.presumes_point then return numbers end
  for column in ipairs(sheet.header) do all[column] = false end
  return csv_numbers.new(sheet, all)
end

---@param path string
---@return Sheet
function results_csv.open(path)
  return csv.open(path, time_column)
    or errors.fail("%s:1: expected a header with the parameters and a column time_ms", path) --[[@as Sheet]]
end

---@param sheet Sheet
---@param sink Sink
function results_csv.read(sheet, sink)
  local timed, scale = time_column(sheet.header)
  ---@cast timed -?
  ---@cast scale -?
  local function follows(names)
    return table.concat(sheet.header, ",", timed + 1):find(table.concat(names, ","), 1, true) == 1
  end
  local numbers, is_export, is_log = numbers_of(sheet, timed), follows(EXPORTED), follows(LOGGED)
  local figure = not is_export and collections.index_of(sheet.header, sink.figure) or nil
  local columns = is_export and columns_between(sheet, 1, timed - 1)
    or csv_parameters.columns(sheet, timed, sink.account, figure)
  local is_hones = (is_export or is_log) and sheet.separator == ","
  local values_in = csv_parameters.reader(numbers, columns, not is_hones and sink.account or nil)
  local about, complete = {}, is_export and exported_reader(numbers, timed)
  local problem_column = is_log and collections.index_of(sheet.header, "problem")
  for row in sheet:rows(sink.account) do
    local where = sheet:where(row.line)
    local record = {
      where = where, values = values_in(row), ms = fields.time(where, numbers:at(row, timed) or row[timed], scale),
      problem = problem_column and row[problem_column] or nil,
      figures = figure and { [sink.figure] = numbers:at(row, figure) },
    }
    sink.point(complete and complete(row, record) or about, record)
  end
end

---@param file file*
---@param query Query
function results_csv.write(file, query)
  local function names_in(column)
    local sql = "SELECT DISTINCT key FROM points, json_each(%s) WHERE %s ORDER BY key"
    return collections.map(query:run(sql:format(column, query:chosen())), function(line) return line.key end)
  end
  local parameters, figures = names_in "parameters", names_in "figures"
  local function add(cells, names, map)
    for _, name in ipairs(names) do cells[#cells + 1] = map[name] == nil and "" or map[name] end
    return cells
  end
  local header = {}
  for _, names in ipairs { parameters, { "time_ms" }, EXPORTED, figures } do collections.append(header, names) end
  file:write(csv.line(header))
  local sql = "SELECT parameters, figures, ifnull(time_ms, ''), %s FROM results WHERE %s ORDER BY experiment, time_ms"
  query:run(sql:format(table.concat(EXPORTED, ", "), query:chosen()), function(values, numbers, ...)
    local cells = collections.append(add({}, parameters, stores.map(values)), { ... })
    file:write(csv.line(add(cells, figures, stores.map(numbers))))
  end)
end

return results_csv
