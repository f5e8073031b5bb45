-- Kernel Tuner's cache files.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"

local kernel_tuner = {}

local BOOKKEEPING = { "time", "compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time" }

---@param header table
---@param first table
---@return ExperimentInfo
local function about_of(header, first)
  local sizes, extents = {}, header.problem_size
  for index, name in ipairs { "x", "y", "z" } do
    sizes[name] = math.tointeger(fields.at(type(extents) == "table" and extents or { extents }, index))
  end
  local objective = fields.text(header.objective)
  return {
    kernel = fields.text(header.kernel_name), sizes = sizes, device = fields.device("", "", "", header.device_name),
    started = fields.date(first.timestamp), objectives = { objective ~= "time" and objective or nil },
  }
end

---@param where string
---@param entry table which loses its parameters
---@param names string[]
---@return Record
local function record_of(where, entry, names)
  local values, figures = {}, { compile_s = math.type(entry.compile_time) and entry.compile_time / 1000 }
  for _, name in ipairs(names) do
    if entry[name] == nil then errors.fail("%s: no value for the parameter %s", where, name) end
    values[name], entry[name] = entry[name], nil
  end
  for name, value in pairs(entry) do
    if math.type(value) and not collections.index_of(BOOKKEEPING, name) then figures[name] = value end
  end
  return {
    where = where, values = fields.values(where, values), ms = fields.time(where, entry.time, 1), figures = figures,
    timings = fields.timings(entry.times, 1), status = entry.time == "CompilationFailedConfig" and "unbuilt" or nil,
  }
end

---Kernel Tuner closes its cache only when it finishes, so one that ends after a whole entry is not cut short.
---@param document Document
---@param sink Sink
function kernel_tuner.read(document, sink)
  local header, about = document.fields, nil
  if document.open_ended and not header.tune_params_keys then document:each("cache", function() end) end
  local names = fields.texts(fields.table(document.path, header.tune_params_keys, "a list tune_params_keys"))
  document:each("cache", function(entry, key)
    local where = document.path .. ": entry " .. key
    if fields.table(where, entry, "an object").time == nil then errors.fail("%s: expected a time", where) end
    if entry.time == "InvalidConfig" then return end
    about = about or about_of(header, entry)
    sink.point(about, record_of(where, entry, names))
  end, true)
end

return kernel_tuner
