-- The JSON that CLBlast's tuners write. For shipped kernels it lacks the `best_*` fields, without which CLBlast's own
-- tools refuse it.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local files = require "gen.base.files"
local json = require "native.json"
local json_stream = require "runtime.tune.formats.json_stream"
local precisions = require "gen.number.precision"
local stores = require "runtime.tune.store.store"

local clblast_tuner = {}

local ENDING = "\n  ]\n}\n"

local DEVICE_FIELDS = {
  "clblast_device_type", "clblast_device_vendor", "clblast_device_architecture", "clblast_device_name", "device",
  "platform_vendor", "platform_version", "device_vendor", "device_type", "device_core_clock", "device_compute_units",
  "device_extra_info",
}

---@class TunerHeader
---@field kernel_family string
---@field precision integer CLBlast's code
---@field best TunerResult? only for a kernel of CLBlast's or of the user's
---@field arguments { name: string, value: string|integer }[] without `arg_`
---@field device table<string, string|integer> by the file's names; those that are missing are written empty

---@class TunerResult
---@field kernel string
---@field time number in milliseconds
---@field parameters table<string, integer>

---The format has only integers, so a switch becomes 0 or 1, and `FORM=packed` becomes `FORM_packed=1`.
---@param values Values
---@param precision integer
---@return table<string, integer>
function clblast_tuner.parameters(values, precision)
  local parameters = { PRECISION = precision }
  for name, value in pairs(values) do
    if type(value) == "boolean" then value = value and 1 or 0 end
    local integer = math.type(value) == "integer" and math.tointeger(value)
    parameters[integer and name or (name .. "_" .. value)] = integer or 1
  end
  return parameters
end

---@param result TunerResult
---@return string
local function write_result(result)
  return ('    {\n      "kernel": %s,\n      "time": %.3f,\n      "parameters": %s\n    }'):format(
    json.encode(result.kernel), result.time, json.encode(result.parameters))
end

---Scripts read these files by lines too, so the fields keep CLBlast's order and indentation.
---@param header TunerHeader
---@return string
local function write_header(header)
  local lines = { "{" }
  local function add(name, value)
    lines[#lines + 1] = ("  %s: %s,"):format(json.encode(name), json.encode(tostring(value or "")))
  end
  add("kernel_family", header.kernel_family)
  add("precision", header.precision)
  if header.best then
    add("best_kernel", header.best.kernel)
    add("best_time", ("%.2f"):format(header.best.time))
    add("best_parameters", (collections.assignments(header.best.parameters):gsub(",", " ")))
  end
  for _, argument in ipairs(header.arguments) do add("arg_" .. argument.name, argument.value) end
  for _, name in ipairs(DEVICE_FIELDS) do add(name, header.device[name]) end
  return table.concat(lines, "\n") .. '\n  "results": [\n'
end

---@param header TunerHeader
---@param results TunerResult[]
---@return string
function clblast_tuner.write(header, results)
  return write_header(header) .. table.concat(collections.map(results, write_result), ",\n") .. ENDING
end

local TYPES = { cpu = "CPU", gpu = "GPU", accelerator = "accelerator" }
local VENDORS = {
  ["Intel(R) Corporation"] = "Intel", GenuineIntel = "Intel", ["Advanced Micro Devices, Inc."] = "AMD",
  ["NVIDIA Corporation"] = "NVIDIA",
}

-- Its `time` is a score of how well a size divides the direct GEMM from the other.
local SCORED = "gemm_kernel_selection"

---CLBlast finds a row only under its own names for a device, which are nearer to the driver's than Hone's are.
---@param device Identity
---@param platform table
---@return string vendor
---@return string architecture
---@return string name
local function names_in_clblast(device, platform)
  local vendor = VENDORS[platform.device_vendor] or platform.device_vendor or device.vendor
  local reported = (platform.reported_name or device.name):gsub("pthread%-", "", 1)
  if device.type == "cpu" then return vendor == "AMD" and "AuthenticAMD" or vendor, "", reported end
  if vendor == "QUALCOMM" then return vendor, platform.compiler or device.architecture, reported end
  if vendor ~= "AMD" then return vendor, vendor == "NVIDIA" and device.architecture or "", reported end
  -- AMD's own drivers report the chip as the device's name, and have another query for the board. Mesa does neither.
  if platform.reported_name and reported:match("^[^:]*") ~= device.architecture then return vendor, "", reported end
  return vendor, platform.reported_name or device.architecture, (device.name:gsub(" %(gfx%w+%)$", ""))
end

---The fields of a header that describe a device.
---@param device Identity
---@param platform table its features, as an experiment stores them, and the driver's `device_vendor` if that is known
---@return table<string, string|integer>
function clblast_tuner.device(device, platform)
  local kind, vendor, architecture, name = TYPES[device.type] or "default", names_in_clblast(device, platform)
  return {
    clblast_device_type = kind, clblast_device_vendor = vendor, clblast_device_architecture = architecture,
    clblast_device_name = name, device = platform.reported_name or name, device_vendor = vendor, device_type = kind,
    platform_vendor = platform.platform_vendor, platform_version = platform.opencl,
    device_core_clock = platform.clock_mhz or 0, device_compute_units = platform.units or 0,
  }
end

---@param experiment StoredExperiment
---@param code integer
---@return TunerHeader
local function header_of(experiment, code)
  local settings, arguments = stores.map(experiment.settings), {}
  for name, value in collections.sorted(collections.merge(stores.map(experiment.sizes), stores.map(experiment.modes), {
    alpha = settings.arg_alpha, beta = settings.arg_beta,
  })) do
    arguments[#arguments + 1] = { name = name, value = value }
  end
  return {
    kernel_family = settings.kernel_family or experiment.kernel, precision = code, arguments = arguments,
    device = clblast_tuner.device(stores.identity_of(experiment), stores.map(experiment.platform)),
  }
end

---An experiment's timed points, as the format has no failures.
---@param file file*
---@param experiment StoredExperiment
---@param each_point fun(visit: fun(point: table))
function clblast_tuner.write_experiment(file, experiment, each_point)
  local precision, settings = precisions.find(experiment.precision), stores.map(experiment.settings)
  local header, separator = header_of(experiment, precision and precision.code or 0), ""
  local function each_result(visit)
    each_point(function(point)
      local time = point.time_ms or settings.kernel_name == SCORED and stores.map(point.figures).score
      if not math.type(time) then return end
      visit {
        kernel = settings.kernel_name or experiment.kernel, time = time,
        parameters = clblast_tuner.parameters(stores.map(point.parameters), header.precision),
      }
    end)
  end
  if settings.has_best or experiment.spec_file ~= "" then
    each_result(function(result)
      if not header.best or result.time < header.best.time then header.best = result end
    end)
    -- CLBlast's kernels take their precision as a parameter.
    header.precision = header.best and header.best.parameters.PRECISION or header.precision
  end
  file:write(write_header(header))
  each_result(function(result)
    file:write(separator, write_result(result))
    separator = ",\n"
  end)
  file:write(ENDING)
end

---CLBlast does not escape what drivers say, so a file that is not JSON gets a second chance with that done.
---@param path string
---@return Document
function clblast_tuner.open(path)
  local opened, document = pcall(json_stream.open, path)
  if opened then return document end
  local mended = errors.check(io.tmpfile())
  mended:write((errors.check(files.on_disk(path)).text:gsub('(\n  "[%w_]+": )"([^\n]*)",%f[\n]', function(key, raw)
    return key .. json.encode(utf8.len(raw) and raw or (raw:gsub("[\128-\255]", "?"))) .. ","
  end))):seek("set")
  return json_stream.open(path, mended)
end

---@param header table
---@return Values sizes
---@return Values modes which only Hone writes
local function arguments_in(header)
  local sizes, modes = {}, {}
  for key, value in pairs(header) do
    local name = key ~= "arg_alpha" and key ~= "arg_beta" and key:match("^arg_(.+)")
    if name and math.tointeger(value) then sizes[name] = math.tointeger(value) end
    if name and not sizes[name] then modes[name] = fields.text(value) end
  end
  return sizes, modes
end

---@param header table
---@param kernel_name string?
---@return ExperimentInfo
local function about_of(header, kernel_name)
  local function text(name) return fields.text(header[name]) end
  local precision, family = precisions.find(text "precision" or ""), text "kernel_family" or ""
  local device = fields.device(text "clblast_device_type" or text "device_type",
    text "clblast_device_vendor" or text "device_vendor", text "clblast_device_architecture",
    text "clblast_device_name" or text "device")
  if device.type == "default" then device.type = "other" end
  local sizes, modes = arguments_in(header)
  return {
    kernel = family:gsub("_%d+$", ""), precision = precision and precision.name or nil, sizes = sizes, modes = modes,
    device = device, objectives = { kernel_name == SCORED and "score" or nil },
    platform = {
      opencl = text "platform_version", platform_vendor = text "platform_vendor",
      clock_mhz = math.tointeger(header.device_core_clock), units = math.tointeger(header.device_compute_units),
    },
    settings = {
      kernel_family = family, kernel_name = kernel_name, has_best = header.best_parameters ~= nil,
      arg_alpha = text "arg_alpha", arg_beta = text "arg_beta",
    },
  }
end

---@param where string
---@param parameters any
---@return Values
local function values_in(where, parameters)
  local values = {}
  for name, value in pairs(fields.values(where, parameters)) do
    if name:find("^FORM_") then values.FORM = name:sub(6) elseif name ~= "PRECISION" then values[name] = value end
  end
  return values
end

---@param document Document
---@param sink Sink
function clblast_tuner.read(document, sink)
  local about
  document:each("results", function(result, index)
    local where = document.path .. ": result " .. index
    local record = { where = where, values = values_in(where, fields.table(where, result, "an object").parameters) }
    if not math.type(result.time) then errors.fail("%s: expected a time", where) end
    if result.kernel == SCORED then
      record.status, record.figures = "ok", { score = result.time }
    elseif result.time == 0 then
      record.status, record.message = "ok", "its time is too short for the file's three decimals"
    elseif result.time > 0 then
      record.ms = fields.time(where, result.time, 1)
    end
    about = about or about_of(document.fields, fields.text(result.kernel))
    sink.point(about, record)
  end)
end

return clblast_tuner
