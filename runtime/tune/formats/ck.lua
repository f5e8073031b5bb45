-- Collective Knowledge's experiment folders. A point's recordings are the files ckp-UID.NNNN.json.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local files = require "gen.base.files"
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
---@return ExperimentInfo
local function about_of(folder, first)
  local source = files.on_disk(folder .. "/.cm/meta.json")
  local meta = source and files.json(source)
  local function choice(name) return fields.text(fields.at(first, "choices", name)) end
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

---@param path string
---@param recording table
---@return Values
local function choices_of(path, recording)
  local values = {}
  for _, key in ipairs(fields.texts(recording.choices_order)) do
    local value = recording.choices
    for name in key:gmatch("[^#]+") do value = fields.at(value, name) end
    values[key:gsub("^##compiler_flags#", ""):gsub("^#+", "")] = value
  end
  return fields.values(path, values)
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
---@param sink Sink
local function read_experiment(folder, sink)
  local records, by_point, names, about = {}, {}, {}, nil
  for _, path in ipairs(recordings_in(folder)) do
    local recording, point = files.json(errors.check(files.on_disk(path))), path:match("(%x+)%.%d+%.json$")
    about = about or about_of(folder, recording)
    if not by_point[point] then
      by_point[point] = { where = path, values = choices_of(path, recording), timings = {}, figures = {} }
      records[#records + 1] = by_point[point]
    end
    for name in pairs(by_point[point].values) do names[name] = "" end
    for _, repetition in ipairs(fields.table(path, recording.characteristics_list, "a characteristics_list")) do
      add_repetition(by_point[point], repetition)
    end
  end
  for _, record in ipairs(records) do
    -- A flag that a point leaves out is a choice too.
    record.values = collections.merge(names, record.values)
    record.ms = not record.status and record.timings[1] and stats.median(record.timings) or nil
    sink.point(about --[[@as ExperimentInfo]], record)
  end
end

---@param folder string
---@param sink Sink
function ck.read(folder, sink)
  for _, experiment in ipairs(experiments_in(folder)) do read_experiment(experiment, sink) end
end

return ck
