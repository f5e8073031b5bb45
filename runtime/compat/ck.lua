-- Writes the files that the scripts of Collective Knowledge (CK) would make from the tuner's and the client's output.
local collections = require "gen.base.collections"
local files = require "gen.base.files"
local json = require "native.json"

local ck = {}

local STRATEGIES = { "exhaustive", "random" }
local NOTHING = setmetatable({}, {})

---@param path string
---@param fields table
local function write(path, fields)
  files.write_all { [path] = json.encode(collections.merge(fields, { post_processed = "yes" })) .. "\n" }
end

---@class TunerFile
---@field header TunerHeader
---@field results TunerResult[]
---@field incumbent TunerResult?

---CK reads only the first two phases.
---@param kernel string
---@param written TunerFile[]
---@param flops number
function ck.write_tuning(kernel, written, flops)
  local header, fastest = written[1].header, written[1].results[1]
  local fields = { kernel = kernel, db = "na", precision = tostring(header.precision), data = {} }
  for _, name in ipairs { "device", "device_type", "device_compute_units", "device_core_clock" } do
    fields[name] = tostring(header.device[name])
  end
  fields.device_vendor = header.device.clblast_device_vendor
  for _, argument in ipairs(header.arguments) do fields["arg_" .. argument.name] = tostring(argument.value) end
  for phase = 1, math.min(#written, #STRATEGIES) do
    fields.data[phase] = { strategy = STRATEGIES[phase], result = written[phase].results }
    for _, result in ipairs(written[phase].results) do fastest = result.time < fastest.time and result or fastest end
  end
  local function rated(result) return result and collections.merge(result, { GFLOPS = flops / result.time / 1e6 }) end
  fields.statistics = {
    best_configuration = rated(fastest), default_configuration = NOTHING,
    default_family = rated(written[1].incumbent) or NOTHING,
  }
  write("tmp-ck-clblast-tune.json", fields)
end

---@param columns string[]
---@param rows string[][]
---@param seconds number of the first row
function ck.write_timer(columns, rows, seconds)
  local fields = { execution_time = seconds } ---@type table<string, any>
  for index, name in ipairs(columns) do fields[name] = collections.map(rows, function(row) return row[index] end) end
  write("tmp-ck-timer.json", fields)
end

return ck
