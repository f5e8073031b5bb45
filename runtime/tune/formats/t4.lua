-- T4, the results format of the Autotuning Association.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local json = require "native.json"
local stats = require "runtime.tune.base.stats"
local stores = require "runtime.tune.store.store"

local t4 = {}

local STATUSES = { correct = "ok", timeout = "timeout", compile = "unbuilt", correctness = "wrong" }

-- KTT refuses the schema's other two, `timeout` and `constraints`, so Hone writes its own status beside these.
local INVALIDITIES = { ok = "correct", unbuilt = "compile", wrong = "correctness", overrun = "correctness" }

---@param result table
---@return string
local function invalidity_of(result)
  local invalidity = result.invalidity or "correct"
  return STATUSES[invalidity] and invalidity or tostring(invalidity):lower()
end

---The measurement that is called `time`, or else an objective that is a time by its unit or its name.
---@param result table
---@return table?
local function time_among(result)
  local objectives, found = fields.texts(result.objectives), nil
  for _, each in ipairs(type(result.measurements) == "table" and result.measurements or {}) do
    local name, unit = fields.text(fields.at(each, "name")) or "", fields.text(fields.at(each, "unit")) or ""
    if name:lower() == "time" then return each end
    local is_time = unit ~= "" and fields.milliseconds_in(unit)
      or unit == "" and (name:lower():find("time$") or name:lower():find("duration$"))
    found = found or is_time and collections.index_of(objectives, name) and each or nil
  end
  return found
end

---@class T4Layout what holds for all the results in a file
---@field first table the first that is correct, if any is
---@field started string? the date of the first that was run
---@field time_name string of the measurement
---@field scale number milliseconds in the unit of the times that state none
---@field is_hones boolean

---@param document Document
---@return T4Layout
local function layout_of(document)
  local first, started, metadata = {}, nil, document.fields.metadata
  document:each("results", function(result)
    first = type(result) == "table" and result or first
    started = started or invalidity_of(first) ~= "constraints" and fields.date(first.timestamp) or nil
    return first == result and invalidity_of(first) == "correct"
  end)
  local time = time_among(first) or { name = "time" }
  return {
    first = first, started = started, time_name = tostring(time.name), is_hones = fields.at(metadata, "hone") ~= nil,
    scale = fields.scale(document.path, fields.at(metadata, "timeunit") or time.unit or ""),
  }
end

---The schema has no place for the kernel or the device. Hone's own files name both, and KTT's the device.
---@param document Document
---@param layout T4Layout
---@return ExperimentInfo
local function about_of(document, layout)
  local metadata = document.fields.metadata
  local function own(...) return fields.at(metadata, "hone", ...) end
  local function map(name) return fields.values(document.path, own(name) or {}) end
  return {
    kernel = fields.text(own "kernel"), precision = fields.text(own "precision"), driver = fields.text(own "driver"),
    sizes = map "sizes", modes = map "modes", platform = map "platform",
    device = fields.device(own("device", "type"), own("device", "vendor"), own("device", "architecture"),
      own("device", "name") or fields.at(metadata, "device")),
    started = layout.started,
    objectives = collections.map(fields.texts(layout.first.objectives), function(name)
      return (name == layout.time_name or name:lower() == "time") and "time_ms" or name
    end),
  }
end

---The schema does not require measurements. Without one of the time, the time is the median of the run times.
---@param record Record
---@param measurements any
---@param layout T4Layout
local function add_measurements(record, measurements, layout)
  local where, time = record.where, nil
  for _, each in ipairs(fields.table(where, measurements or {}, "measurements")) do
    local name = type(each) == "table" and each.name
    if name == layout.time_name then
      time = time or each
    elseif type(name) == "string" then
      record.figures[name] = tonumber(each.value)
    end
  end
  if time then
    local scale = (time.unit or "") ~= "" and fields.scale(where, time.unit) or layout.scale
    record.ms = (tonumber(time.value) or 0) >= 0 and fields.time(where, time.value, scale) or nil
    record.status = record.ms and "ok" or "failed"
  elseif record.timings[1] then
    record.ms = fields.time(where, stats.median(record.timings), 1)
  elseif not (next(record.figures) or layout.is_hones) then
    errors.fail("%s: expected a measurement named %s", where, layout.time_name)
  end
end

---@param document Document
---@param sink Sink
function t4.read(document, sink)
  local layout = layout_of(document)
  local about, scale = about_of(document, layout), layout.scale
  document:each("results", function(result, index)
    local where = document.path .. ": result " .. index
    local values = fields.values(where, fields.table(where, result, "an object").configuration, not layout.is_hones)
    local invalidity, times = invalidity_of(result), type(result.times) == "table" and result.times or {}
    if invalidity == "constraints" then return sink.account:skip(where, "it breaks a constraint, and was not run") end
    local record = {
      where = where, values = values, timings = fields.timings(times.runtimes, scale), figures = {},
      status = layout.is_hones and fields.text(result.hone_status) or STATUSES[invalidity] or "failed",
    }
    if invalidity == "correct" then add_measurements(record, result.measurements, layout) end
    local compiling = tonumber(times.compilation or times.compilation_time) or 0
    record.figures.compile_s = record.figures.compile_s or compiling > 0 and compiling * scale / 1000 or nil
    sink.point(about, record)
  end)
end

---KTT requires more than the schema: a timestamp, a first run time, each of these times, and a type for each figure.
---What was not measured is 0. Its versions differ on the name of the compilation's time.
---@param experiment StoredExperiment
---@param point table a line of `points`
---@return table
local function result_of(experiment, point)
  local figures, timings = stores.map(point.figures), stores.list(point.timings_ms)
  local measurements = { point.time_ms and { name = "time", value = point.time_ms, unit = "ms" } }
  for name, value in collections.sorted(figures) do
    if math.type(value) then table.insert(measurements, { name = name, value = value, unit = "", type = "Double" }) end
  end
  local compiling_ms, invalidity = (tonumber(figures.compile_s) or 0) * 1000, INVALIDITIES[point.status] or "runtime"
  return {
    timestamp = experiment.started, configuration = stores.map(point.parameters),
    objectives = collections.map(stores.list(experiment.objectives), function(name)
      return name == "time_ms" and "time" or name
    end),
    times = {
      runtimes = timings[1] and timings or { point.time_ms or 0 },
      compilation = compiling_ms, compilation_time = compiling_ms, framework = 0, validation = 0,
    },
    invalidity = invalidity, correctness = point.status == "ok" and 1 or 0, measurements = measurements,
    hone_status = point.status ~= (STATUSES[invalidity] or "failed") and point.status or nil,
    hone_unverified = point.message == "unverified" or nil,
  }
end

---@param file file*
---@param experiment StoredExperiment
---@param each_point fun(visit: fun(point: table))
function t4.write(file, experiment, each_point)
  local metadata = {
    timeunit = "milliseconds", autotuner = "Hone", autotuner_version = HONE_VERSION, compute_api = "OpenCL",
    platform = experiment.vendor, device = experiment.device, timestamp = experiment.started,
    hone = {
      kernel = experiment.kernel, precision = experiment.precision, device = stores.identity_of(experiment),
      driver = experiment.driver, sizes = stores.map(experiment.sizes), modes = stores.map(experiment.modes),
      platform = stores.map(experiment.platform),
    },
  }
  file:write('{"schema_version": "1.0.0",\n "metadata": ', json.encode(metadata), ',\n "results": [')
  local separator = "\n  "
  each_point(function(point)
    file:write(separator, json.encode(result_of(experiment, point)))
    separator = ",\n  "
  end)
  file:write("\n]}\n")
end

return t4
