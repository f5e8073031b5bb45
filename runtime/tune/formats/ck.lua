-- Collective Knowledge's experiment folders. A point's recordings are the files ckp-UID.NNNN.json.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local files = require "gen.base.files"
local json_stream = require "runtime.tune.formats.json_stream"
local no_results = require "runtime.tune.formats.no_results"
local stats = require "runtime.tune.base.stats"

local ck = {}

local FIGURES = { compilation_time = "compile_s", obj_size = "object_bytes", binary_size = "binary_bytes" }

---@param folder string
---@return string[]
local function recordings_in(folder)
  return collections.filter(files.list(folder, ".json"), function(path) return path:find("/ckp%-%x+%.%d+%.json$") end)
end

---The folder itself, or else the experiments in it.
---@param folder string
---@return string[]
local function experiments_in(folder)
  local found = collections.filter(recordings_in(folder)[1] and { folder } or files.list(folder, ""),
    function(each) return recordings_in(each)[1] end)
  local meta = #found == 0 and files.on_disk(folder .. "/.cm/meta.json")
  if meta and meta.text:find('"run_cmds"', 1, true) then
    errors.fail("%s is %s", folder, no_results.explain(meta.text))
  end
  if #found == 0 then errors.fail("%s is a folder, but not a CK experiment: it has no ckp-*.0001.json", folder) end
  return found
end

---@param folder string
---@return string[]
function ck.paths(folder)
  local paths = {}
  for _, experiment in ipairs(experiments_in(folder)) do collections.append(paths, recordings_in(experiment)) end
  return paths
end

---A board's serial number is among CK's features, so only these few are taken.
---@param folder string
---@param first table a recording
---@param tuned table<string, any> the choices that are parameters
---@return ExperimentInfo
local function about_of(folder, first, tuned)
  local source = files.on_disk(folder .. "/.cm/meta.json")
  local meta = source and files.json(source)
  local function choice(name) return not tuned[name] and fields.text(fields.at(first, "choices", name)) or nil end
  local function feature(...) return fields.text(fields.at(first, "features", "platform", ...)) end
  return {
    kernel = choice "data_uoa", modes = { command = choice "cmd_key", dataset = choice "dataset_uoa" },
    device = fields.device("host", "", feature("os", "abi"), feature("cpu", "name")),
    driver = fields.text(fields.at(meta, "meta", "compiler")),
    platform = {
      os = feature("os", "name_short"), cpu = feature("cpu", "sub_name"), compiler = choice "compiler_description_uoa",
      cores = math.tointeger(feature("cpu", "num_proc")), clock_mhz = math.tointeger(feature("cpu", "max_freq", "0")),
    },
    started = fields.date(fields.at(meta, "added", "iso_datetime")), tags = fields.texts(fields.at(meta, "tags")),
    objectives = { "time_ms", "binary_bytes" },
  }
end

---@param key string a flat key, such as ##choices#env#THREADS or ##compiler_flags#base_opt
---@return string name such as env#THREADS or base_opt
local function name_of(key)
  return (key:gsub("^#+", ""):gsub("^choices#", ""):gsub("^compiler_flags#", ""))
end

---@param choices any
---@param key string of `choices`
---@param flat table<string, any> which gets each choice under its name
---@return table<string, any> flat
local function flatten(choices, key, flat)
  for name, value in pairs(type(choices) == "table" and choices or {}) do
    if type(value) == "table" and not value[1] then
      flatten(value, key .. "#" .. name, flat)
    else
      flat[name_of(key .. "#" .. name)] = value
    end
  end
  return flat
end

---The choices that were tuned, and any others in which the points differ. CK calibrates `repeat` for each point.
---@param records Record[] with all their choices
---@param listed table<string, boolean> the names in choices_order
---@return table<string, string> with "" for each, the value of a flag that a point leaves out
local function parameters_among(records, listed)
  local counts, differs, parameters = {}, {}, {}
  for _, record in ipairs(records) do
    for name, value in pairs(record.values) do
      counts[name], differs[name] = (counts[name] or 0) + 1, differs[name] or value ~= records[1].values[name]
    end
  end
  for name, count in pairs(counts) do
    if listed[name] or (differs[name] or count < #records) and name ~= "repeat" then parameters[name] = "" end
  end
  return parameters
end

---@param record Record
---@param repetition any
local function add_repetition(record, repetition)
  local function says(stage, name) return fields.at(repetition, stage, name) end
  for name, figure in pairs(FIGURES) do
    record.figures[figure] = record.figures[figure] or tonumber(says("compile", name))
  end
  record.status = record.status or says("compile", "compilation_success") == "no" and "unbuilt"
    or says("run", "output_check_failed") == "yes" and "wrong" or says("run", "run_success") == "no" and "failed" or nil
  record.timings[#record.timings + 1] = fields.time(record.where, says("run", "execution_time"), 1000)
end

---@param folder string
---@param account Account
---@return Record[] records one for each point
---@return table<string, boolean> listed the names in choices_order
---@return table first recording
local function read_recordings(folder, account)
  local records, by_point, listed, first = {}, {}, {}, nil
  for _, path in ipairs(recordings_in(folder)) do
    local recording, point = json_stream.read_whole(path), path:match("(%x+)%.%d+%.json$")
    first = first or recording
    if by_point[point] then
      account.read = account.read + 1
      account:add("merged", 1, "it is another recording of a point, and adds to its timings", path)
    else
      local values = fields.values(path, flatten(recording.choices, "#", {}), true)
      by_point[point] = { where = path, values = values, timings = {}, figures = {} }
      records[#records + 1] = by_point[point]
    end
    for _, key in ipairs(fields.texts(recording.choices_order)) do listed[name_of(key)] = true end
    for _, repetition in ipairs(fields.table(path, recording.characteristics_list, "a characteristics_list")) do
      add_repetition(by_point[point], repetition)
    end
  end
  return records, listed, first --[[@as table]]
end

---@param folder string
---@param sink Sink
local function read_experiment(folder, sink)
  local records, listed, first = read_recordings(folder, sink.account)
  local parameters = parameters_among(records, listed)
  local about = about_of(folder, first, parameters)
  for _, record in ipairs(records) do
    for name in pairs(record.values) do
      if not parameters[name] then record.values[name] = nil end
    end
    record.values = collections.merge(parameters, record.values)
    record.ms = not record.status and record.timings[1] and stats.median(record.timings) or nil
    sink.point(about, record)
  end
end

---@param folder string
---@param sink Sink
function ck.read(folder, sink)
  for _, experiment in ipairs(experiments_in(folder)) do read_experiment(experiment, sink) end
end

return ck
