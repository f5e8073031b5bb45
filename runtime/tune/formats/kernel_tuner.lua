-- Kernel Tuner's cache files.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"

local kernel_tuner = {}

local BOOKKEEPING = {
  time = true, compile_time = true, verification_time = true, benchmark_time = true, strategy_time = true,
  framework_time = true,
}
local FAILURES = { CompilationFailedConfig = "unbuilt", RuntimeFailedConfig = "failed", ErrorConfig = "failed" }

---@param header table
---@param objectives string[]
---@param first table
---@return ExperimentInfo
local function about_of(header, objectives, first)
  local sizes, extents = {}, header.problem_size
  for index, name in ipairs { "x", "y", "z" } do
    sizes[name] = math.tointeger(fields.at(type(extents) == "table" and extents or { extents }, index))
  end
  return {
    kernel = fields.text(header.kernel_name), sizes = sizes, device = fields.device("", "", "", header.device_name),
    started = fields.date(first.timestamp),
    objectives = collections.map(objectives, function(name) return name == "time" and "time_ms" or name end),
  }
end

---Before version 1.4, the name of the error stood in place of the objective.
---@param entry table
---@param objectives string[]
---@return any
local function error_of(entry, objectives)
  local name = entry.__error__ or entry[objectives[1]] or entry.time
  return (entry.__error__ or FAILURES[name] or name == "InvalidConfig") and name or nil
end

---@param where string
---@param entry table which loses its parameters
---@param names string[]
---@return Record
local function record_of(where, entry, names)
  local values, figures = {}, { compile_s = math.type(entry.compile_time) and entry.compile_time / 1000 or nil }
  for _, name in ipairs(names) do
    -- Python's None is null in the entry, and None in its key.
    if entry[name] == nil and where:find("None", 1, true) then entry[name] = "None" end
    if entry[name] == nil then errors.fail("%s: no value for the parameter %s", where, name) end
    values[name], entry[name] = entry[name], nil
  end
  for name, value in pairs(entry) do
    if math.type(value) and not BOOKKEEPING[name] then figures[name] = value end
  end
  return { where = where, values = fields.values(where, values), figures = figures }
end

---@param record Record
---@param entry table that has no error
---@param objective string
local function add_measurement(record, entry, objective)
  if entry.time == nil and entry[objective] == nil then errors.fail("%s: expected '%s'", record.where, objective) end
  if (tonumber(entry.time) or 0) < 0 then return end -- which is how a C function reports a failure
  record.ms, record.timings = fields.time(record.where, entry.time, 1), fields.timings(entry.times, 1)
  record.status = entry.time == nil and record.figures[objective] and "ok" or nil
end

---Kernel Tuner closes its cache only when it finishes, so one that ends after a whole entry is not cut short.
---@param document Document
---@param sink Sink
function kernel_tuner.read(document, sink)
  local header, about = document.fields, nil
  if document.open_ended and not header.tune_params_keys then document:each("cache", function() end) end
  local names = fields.texts(fields.table(document.path, header.tune_params_keys, "a list tune_params_keys"))
  local objectives = fields.texts(type(header.objective) == "table" and header.objective or { header.objective })
  objectives[1] = objectives[1] or "time"
  document:each("cache", function(entry, key)
    local where = document.path .. ": entry " .. key
    local failure = error_of(fields.table(where, entry, "an object"), objectives)
    if failure == "InvalidConfig" then return sink.account:skip(where, "it breaks a restriction, and was not run") end
    local record = record_of(where, entry, names)
    if failure then record.status = FAILURES[failure] or "failed" else add_measurement(record, entry, objectives[1]) end
    about = about or about_of(header, objectives, entry)
    sink.point(about, record)
  end, true)
end

return kernel_tuner
