-- The JSON that CLBlast's tuners write, less the `best_*` fields, without which CLBlast's own tools refuse it.
local json = require "native.json"
local tables = require "gen.tables"

local clblast_tuner = {}

local DEVICE_FIELDS = {
  "clblast_device_type", "clblast_device_vendor", "clblast_device_architecture", "clblast_device_name", "device",
  "platform_vendor", "platform_version", "device_vendor", "device_type", "device_core_clock", "device_compute_units",
  "device_extra_info",
}

---@class TunerHeader
---@field kernel_family string
---@field precision integer CLBlast's code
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
    if math.type(value) == "integer" then parameters[name] = value else parameters[name .. "_" .. value] = 1 end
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
---@param results TunerResult[]
---@return string
function clblast_tuner.write(header, results)
  local lines = { "{" }
  local function add(name, value)
    lines[#lines + 1] = ("  %s: %s,"):format(json.encode(name), json.encode(tostring(value or "")))
  end
  add("kernel_family", header.kernel_family)
  add("precision", header.precision)
  for _, argument in ipairs(header.arguments) do add("arg_" .. argument.name, argument.value) end
  for _, name in ipairs(DEVICE_FIELDS) do add(name, header.device[name]) end
  tables.append(lines, { '  "results": [', table.concat(tables.map(results, write_result), ",\n"), "  ]", "}\n" })
  return table.concat(lines, "\n")
end

return clblast_tuner
