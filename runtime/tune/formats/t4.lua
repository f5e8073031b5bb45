-- T4, the results format of the Autotuning Association.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local json = require "native.json"
local stores = require "runtime.tune.store.store"

local t4 = {}

local STATUSES = { correct = "ok", timeout = "timeout", compile = "unbuilt", correctness = "wrong" }
local INVALIDITIES = {
  ok = "correct", timeout = "timeout", unbuilt = "compile", wrong = "correctness", overrun = "correctness",
  unfit = "constraints",
}

---@param name string T4's
---@return string
local function objective(name)
  return name:lower() == "time" and "time_ms" or name
end

---The schema has no place for the kernel or the device, so only Hone's own files name them.
---@param path string
---@param metadata any
---@param first table
---@return ExperimentInfo
local function about_of(path, metadata, first)
  local function own(...) return fields.at(metadata, "hone", ...) end
  local function map(name) return fields.values(path, own(name) or {}) end
  return {
    kernel = fields.text(own "kernel"), precision = fields.text(own "precision"), driver = fields.text(own "driver"),
    sizes = map "sizes", modes = map "modes", platform = map "platform",
    device = fields.device(own("device", "type"), own("device", "vendor"), own("device", "architecture"),
      own("device", "name")),
    started = fields.date(first.timestamp), objectives = collections.map(fields.texts(first.objectives), objective),
  }
end

---@param where string
---@param unit any
---@return number
local function scale_of(where, unit)
  return fields.milliseconds_in(tostring(unit)) or errors.fail("%s: '%s' is not a unit of time", where, unit)
end

---@param record Record
---@param measurements any
---@param file_scale number
local function add_measurements(record, measurements, file_scale)
  local where, time = record.where, nil
  for _, each in ipairs(fields.table(where, measurements, "measurements")) do
    local name = type(each) == "table" and fields.text(each.name)
    if name and name:lower() == "time" then
      time = time or each
    elseif name and math.type(each.value) then
      record.figures[name] = each.value
    end
  end
  if not time and not next(record.figures) then errors.fail("%s: expected a measurement named time", where) end
  if not time then return end
  record.ms = fields.time(where, time.value, (time.unit or "") ~= "" and scale_of(where, time.unit) or file_scale)
  if not record.ms then record.status = "failed" end
end

---@param document Document
---@param sink Sink
function t4.read(document, sink)
  local path, metadata, about = document.path, document.fields.metadata, nil
  local scale = scale_of(path, fields.at(metadata, "timeunit") or "")
  document:each("results", function(result, index)
    local where = path .. ": result " .. index
    local values = fields.values(where, fields.table(where, result, "an object").configuration)
    local verdict, times = tostring(result.invalidity or "correct"):lower(), result.times
    if verdict == "constraints" then return end
    if type(times) ~= "table" then times = {} end
    local record = {
      where = where, values = values, status = STATUSES[verdict] or "failed",
      timings = fields.timings(times.runtimes, scale), figures = {},
    }
    if verdict == "correct" then add_measurements(record, result.measurements, scale) end
    local compiling = tonumber(times.compilation or times.compilation_time)
    record.figures.compile_s = record.figures.compile_s or compiling and compiling * scale / 1000
    about = about or about_of(path, metadata, result)
    sink.point(about, record)
  end)
end

---@param experiment StoredExperiment
---@param point table a line of `points`
---@return table
local function result_of(experiment, point)
  local figures = stores.map(point.figures)
  local measurements = { point.time_ms and { name = "time", value = point.time_ms, unit = "ms" } }
  for name, value in collections.sorted(figures) do
    measurements[#measurements + 1] = math.type(value) and { name = name, value = value, unit = "" }
  end
  return {
    timestamp = experiment.started ~= "" and experiment.started or nil, configuration = stores.map(point.parameters),
    objectives = collections.map(stores.list(experiment.objectives), function(name)
      return name == "time_ms" and "time" or name
    end),
    times = {
      runtimes = stores.list(point.timings_ms),
      compilation_time = tonumber(figures.compile_s) and figures.compile_s * 1000,
    },
    invalidity = INVALIDITIES[point.status] or "runtime", correctness = point.status == "ok" and 1 or 0,
    measurements = measurements,
  }
end

---@param file file*
---@param experiment StoredExperiment
---@param each_point fun(visit: fun(point: table))
function t4.write(file, experiment, each_point)
  local metadata = {
    timeunit = "miliseconds",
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
