-- Recorded spaces: every valid configuration with its time, from CSV, T4, a Kernel Tuner cache or the store.
local csv = require "runtime.tune.csv"
local files = require "gen.files"
local form = require "gen.form"
local json = require "native.json"
local mistake = require "gen.mistake"
local spaces = require "gen.space"
local stores = require "runtime.tune.store"
local tables = require "gen.tables"

local recorded = {}

local MAX_BYTES = 1 << 30

---@class Record
---@field where string for messages
---@field values Values
---@field ms number? absent for a failure
---@field status string? why, if the file says

---@type table<string, number>
local MILLISECONDS_IN = {
  [""] = 1, ms = 1, millisecond = 1, milisecond = 1, -- the last is how T4 files spell it
  s = 1e3, second = 1e3, us = 1e-3, ["µs"] = 1e-3, microsecond = 1e-3, ns = 1e-6, nanosecond = 1e-6,
}

---@param unit string
---@return number?
local function milliseconds_in(unit)
  return MILLISECONDS_IN[unit:lower()] or MILLISECONDS_IN[unit:lower():match("^(.*)s$")]
end

-- What stands in place of a failure's time, in lower case.
local FAILURES = { "^%-*$", "^#?n/?a$", "^nan$", "^null$", "^none$", "^inf", "fail", "error", "invalid", "timeout" }

---@param where string
---@param time any
---@param scale number
---@return number? ms
local function time_of(where, time, scale)
  local amount, unit = tostring(time):match("^([%d.]+) *([^%d. ]+)$")
  if amount and milliseconds_in(unit) then time, scale = amount, milliseconds_in(unit) end
  local number = tonumber(time)
  if number and number >= 0 then return number > 0 and number < math.huge and number * scale or nil end
  local word = tostring(time or ""):lower()
  if #tables.filter(FAILURES, function(pattern) return word:find(pattern) end) == 0 then
    mistake.fail("%s: '%s' is not a time; write a number, or nothing for a failure", where, time)
  end
  return nil
end

---The place of the column of times, and the milliseconds in its unit.
---@param header string[]
---@return integer?
---@return number?
local function time_column(header)
  for column, heading in ipairs(#header > 1 and header or {}) do
    local unit = heading:lower():match("^time[%s_(%[-]*(.-)[)%]]?$")
    local scale = unit and heading:lower() ~= "times" and milliseconds_in(unit)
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
  for _, row in ipairs(sheet.rows) do
    local key = table.concat(tables.map(columns, function(column) return row[column] end), "\n")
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
  local all = tables.map(sheet.header, function(heading, column)
    return column ~= timed and not tables.index_of(RESULTS, heading:lower()) and column
  end)
  local before = tables.filter(all, function(column) return column < timed end)
  return #before < #all and settle_the_time(sheet, before, timed) and before or all
end

---@param sheet Sheet
---@param column integer
---@param records Record[]
local function read_parameter(sheet, column, records)
  local heading, switch = sheet.header[column], { ["true"] = true, ["false"] = false }
  if tables.index_of(sheet.header, heading) ~= column then
    mistake.fail("%s:%d: two columns are called %s", sheet.path, sheet.line, heading)
  end
  local name = heading:upper() == "FORM" and "FORM" or heading
  for index, cell in ipairs(csv.column(sheet, column)) do
    local value = switch[type(cell) == "string" and cell:lower()]
    if value ~= nil or cell ~= "" then records[index].values[name] = value == nil and cell or value end
  end
end

---@param source Source
---@return Record[]
local function from_csv(source)
  local sheet = csv.read(source, time_column)
  if not sheet then mistake.fail("%s:1: expected a header with the parameters and a column time_ms", source.path) end
  ---@cast sheet Sheet
  local timed, scale = time_column(sheet.header)
  ---@cast timed -?
  ---@cast scale -?
  local records = tables.map(csv.column(sheet, timed), function(time, index)
    local where = source.path .. ":" .. sheet.rows[index].line
    return { where = where, values = {}, ms = time_of(where, time, scale) }
  end)
  for _, column in ipairs(parameter_columns(sheet, timed)) do read_parameter(sheet, column, records) end
  return records
end

---@param where string
---@param value any
---@param what string
---@return table
local function expect_table(where, value, what)
  if type(value) ~= "table" then mistake.fail("%s: expected %s", where, what) end
  return value
end

---@param where string
---@param names any[]
---@param fields table
---@return Values
local function values_in(where, names, fields)
  local values = {}
  for _, name in ipairs(names) do
    local value = fields[name]
    if type(name) ~= "string" or value == nil then mistake.fail("%s: no value for the parameter %s", where, name) end
    if type(value) == "table" then value = json.encode(value) end
    values[name] = math.type(value) and math.tointeger(value) or value
  end
  return values
end

local T4_STATUSES = { timeout = "timeout", correctness = "wrong" }

---@param path string
---@param document table
---@return Record[]
local function from_t4(path, document)
  local file_unit = type(document.metadata) == "table" and document.metadata.timeunit or ""
  return tables.map(expect_table(path, document.results, "a list of results"), function(result, index)
    local where = ("%s: result %d"):format(path, index)
    local fields = expect_table(where, expect_table(where, result, "an object").configuration, "a configuration")
    local record = { where = where, values = values_in(where, tables.keys(fields), fields) }
    local verdict = tostring(result.invalidity or "correct"):lower()
    record.status = T4_STATUSES[verdict]
    if verdict ~= "correct" then return verdict ~= "constraints" and record end
    local time = tables.filter(expect_table(where, result.measurements, "measurements"), function(measurement)
      return type(measurement) == "table" and tostring(measurement.name):lower() == "time"
    end)[1]
    local unit = tostring(expect_table(where, time, "a measurement named time").unit ~= "" and time.unit or file_unit)
    local scale = mistake.check(milliseconds_in(unit), ("%s: '%s' is not a unit of time"):format(where, unit))
    record.ms = time_of(where, time.value, scale)
    return record
  end)
end

---@param path string
---@param document table
---@return Record[]
local function from_kernel_tuner(path, document)
  local names, records = expect_table(path, document.tune_params_keys, "a list tune_params_keys"), {}
  for key, entry in tables.sorted(expect_table(path, document.cache, "a cache")) do
    local where = ("%s: entry %s"):format(path, key)
    if expect_table(where, entry, "an object").time == nil then mistake.fail("%s: expected a time", where) end
    if entry.time ~= "InvalidConfig" then
      local values = values_in(where, names, entry)
      records[#records + 1] = { where = where, values = values, ms = time_of(where, entry.time, 1) }
    end
  end
  return records
end

---@param source Source
---@return Record[]
local function from_json(source)
  local document, message, line = json.decode(source.text)
  -- Kernel Tuner closes its cache only when it finishes.
  if not document and source.text:find('"tune_params_keys"', 1, true) then
    document = json.decode(source.text:gsub(",%s*$", "") .. "}}")
  end
  if not document then mistake.fail("%s:%d: %s", source.path, line, message) end
  if document.cache then return from_kernel_tuner(source.path, document) end
  if not document.results then mistake.fail("%s:1: expected T4's 'results' or Kernel Tuner's 'cache'", source.path) end
  return from_t4(source.path, document)
end

---@param record Record
---@param first Record of the same form
local function check_parameters(record, first)
  for _, pair in ipairs { { record, first }, { first, record } } do
    for name in pairs(pair[1].values) do
      if pair[2].values[name] == nil then
        mistake.fail("%s: no value for %s, which %s has", pair[2].where, name, pair[1].where)
      end
    end
  end
end

---@param source Source
---@param records Record[]
---@return Form[]
local function forms_of(source, records)
  local groups, forms = {}, {}
  for _, record in ipairs(records) do
    local name = record.values.FORM or false
    if (not name) ~= (not records[1].values.FORM) then check_parameters(record, records[1]) end
    groups[name] = groups[name] or { first = record }
    check_parameters(record, groups[name].first)
    table.insert(groups[name], record.values)
  end
  for name, group in tables.sorted(groups) do
    forms[#forms + 1] = form.of_configurations(source, name or nil, group)
  end
  return forms
end

---An experiment's points, and the others of its problem, device and spec: it will have resumed some of those.
---@param id string or the start of one
---@return Record[]
local function from_store(id)
  local store = stores.exists() and stores.open()
  local found = store and store:run("SELECT id FROM experiments WHERE instr(id, :id) = 1", { id = id:lower() }) or {}
  if #found > 1 then mistake.fail("%s starts the ids of %d experiments; give more of it", id, #found) end
  if #found == 0 then mistake.fail("%s: there is no such file, and no such experiment in the store", id) end
  ---@cast store Store
  return tables.map(store:run([[
    SELECT points.id, parameters, status, time_ms, max(points.rowid)
    FROM experiments AS chosen JOIN experiments
      USING (kernel, precision, modes, sizes, spec_hash, device_type, vendor, architecture, device, driver)
    JOIN points ON experiment = experiments.id
    WHERE chosen.id = :id GROUP BY parameters]], found[1]), function(row)
    return { where = "point " .. row.id, values = json.decode(row.parameters), ms = row.time_ms, status = row.status }
  end)
end

---@param name string
---@return Record[]
local function read_records(name)
  if name:find("^%x+$") and not files.absolute(name) then return from_store(name) end
  local source = mistake.check(files.on_disk(name, MAX_BYTES))
  return (source.text:find("^%s*{") or name:lower():find("%.json$")) and from_json(source) or from_csv(source)
end

---@class Recording
---@field name string
---@field best_ms number
---@field space Space
---@field time fun(configuration: Configuration): number?, string

---@param name string a path, or an experiment's id
---@param pinned Values?
---@return Recording
function recorded.read(name, pinned)
  local records = read_records(name)
  if #records == 0 then mistake.fail("%s: there are no configurations in it", name) end
  local forms = forms_of({ path = name, text = "", shipped = false }, records)
  local wanted = pinned and pinned.FORM
  forms = tables.filter(forms, function(each) return not wanted or tostring(each.name):lower() == wanted:lower() end)
  local space, reason = spaces.new(forms, {}, { pinned = pinned })
  if not space then return mistake.usage("%s", reason or "there is no form " .. wanted) --[[@as Recording]] end
  local by_code, best_ms = {}, math.huge
  for _, record in ipairs(records) do
    local code = space:code_for(record.values)
    local earlier = by_code[code]
    if earlier and earlier.ms ~= record.ms then
      mistake.fail("%s: this configuration has another time at %s", record.where, earlier.where)
    end
    if code then by_code[code], best_ms = record, math.min(best_ms, record.ms or math.huge) end
  end
  if best_ms == math.huge then mistake.fail("%s: no configuration in it has a time", name) end
  return {
    name = name,
    best_ms = best_ms,
    space = space,
    time = function(configuration)
      local record = by_code[space:code(configuration)]
      return record.ms, record.ms and "ok" or record.status or "failed"
    end,
  }
end

return recorded
