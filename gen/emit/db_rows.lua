-- Files of rows, as JSON with a row on every line. One in db/ has format 1, and holds the rows of one device. The one
-- beside a user's spec has format 2, in which each row names its device and says how it was checked.
local collections = require "gen.base.collections"
local cost = require "gen.plan.cost"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json = require "native.json"
local schemas = require "gen.base.schema"

local db_rows = {}

---@class Identity a device as selection sees it
---@field type string
---@field vendor string
---@field architecture string
---@field name string
---@field former Identity? of a device that is present, if Hone 0.1 gave it another

---@class Row
---@field device Identity
---@field kernel string
---@field precision string
---@field modes Values
---@field sizes table<string, integer>
---@field parameters Values
---@field time_ms number?
---@field timing Timing?
---@field driver string?
---@field origin string? the tool that it came from, or the rule that made it a default
---@field devices integer? how many a default was computed from
---@field slowdown number? a default's on those, on average
---@field source_hash string? of the source that was checked
---@field status "verified"|"unverified"|"withdrawn"|"unchecked"|nil in a file, verified unless it says otherwise
---@field checks string? what was checked, or why it was withdrawn
---@field lender string? the spec that it was tuned for, if another borrows it
---@field where string? for messages

local file_schemas = { { format = "number", device = "table", rows = "table" }, { format = "number", rows = "table" } }
local device_schema = { type = "string", vendor = "string", architecture = "string", name = "string" }
local row_schema = {
  kernel = "string", precision = "string", modes = "table", sizes = "table", parameters = "table",
  time_ms = "number?", driver = "string?", origin = "string?", devices = "number?", slowdown = "number?",
  timing = "table?",
}
local row_schemas = {
  row_schema,
  collections.merge(row_schema, { device = "table", source_hash = "string?", status = "string?", checks = "string?" }),
}
local DEVICE_KEYS = { "type", "vendor", "architecture", "name" }
local ROW_KEYS = {
  "kernel", "precision", "modes", "sizes", "parameters", "time_ms", "timing", "driver", "origin", "devices", "slowdown",
}

---@param source Source
---@return Row[]
function db_rows.read(source)
  local content = files.json(source)
  local function check(where, value, schema, what)
    local problem = schemas.mismatch(value, schema, what)
    if problem then errors.fail("%s: %s", where, problem) end
  end
  local format = content.format or 1
  if not file_schemas[format] then
    errors.fail("%s:1: this file has format %s, and this Hone reads formats 1 and 2", source.path, format)
  end
  check(source.path .. ":1", content, file_schemas[format], "a file of rows")
  if content.device then check(source.path .. ":1", content.device, device_schema, "a device") end
  local lines, number = {}, 0
  for text in source.text:gmatch("[^\n]*") do
    number = number + 1
    for _ in text:gmatch('"kernel"%s*:') do lines[#lines + 1] = number end
  end
  return collections.map(content.rows, function(row, index)
    local where = source.path .. ":" .. (lines[index] or number)
    check(where, row, row_schemas[format], "a row")
    if row.device then check(where, row.device, device_schema, "a device") end
    local fault = row.timing and cost.fault_in_timing(row.timing)
    if fault then errors.fail("%s: %s", where, fault) end
    if row.status and row.status ~= "unverified" then
      errors.fail("%s: a row's 'status' is 'unverified' or absent, not '%s'", where, row.status)
    end
    return collections.merge(row, { device = content.device, where = where })
  end)
end

---@type Row[]?
local shipped

---@return Row[]
function db_rows.shipped()
  if not shipped then
    shipped = {}
    for _, path in ipairs(files.shipped_names("^db/.*%.json$")) do
      collections.append(shipped, db_rows.read(files.shipped(path) --[[@as Source]]))
    end
  end
  return shipped
end

---The file of rows for a spec of some name, in the folder of another file.
---@param path string
---@param name string
---@return string
function db_rows.path_near(path, name)
  return (path:match("^.*/") or "") .. name .. ".rows.json"
end

---Where the rows of a user's spec are kept. Those of a shipped spec in a user's precision lie beside the precision.
---@param spec Spec
---@return string?
function db_rows.path_beside(spec)
  local source = spec.source.shipped and spec.precision.source or spec.source
  return not source.shipped and db_rows.path_near(source.path, spec.name) or nil
end

---@type table<string, Row[]>
local read_from = {}

---The rows in that file, for all precisions; none if there is no such file.
---@param spec Spec
---@return Row[]
function db_rows.all_beside(spec)
  local path = db_rows.path_beside(spec)
  if not (path and files.absolute(path)) then return {} end
  read_from[path] = read_from[path] or db_rows.read(errors.check(files.on_disk(path)))
  for _, row in ipairs(read_from[path]) do
    if row.kernel ~= spec.name then errors.fail("%s: this row is for %s, not %s", row.where, row.kernel, spec.name) end
  end
  return read_from[path]
end

---Those in the spec's precision.
---@param spec Spec
---@return Row[]
function db_rows.beside(spec)
  return collections.filter(db_rows.all_beside(spec), function(row) return row.precision == spec.precision.name end)
end

---Rows serve only devices that they have something in common with, so a tuner need not expand the others.
---@param device Identity
---@return Row[]
function db_rows.shipped_for(device)
  return collections.filter(db_rows.shipped(), function(row)
    local function shares(field) return row.device[field] == device[field] and device[field] ~= "" end
    return row.device.type == ""
      or shares "type" and (row.device.vendor == "" or shares "vendor" or shares "architecture" or shares "name")
  end)
end

---@param device Identity
---@return string
function db_rows.device_key(device)
  return table.concat({ device.type, device.vendor, device.architecture, device.name }, "\0")
end

---Whether a row was measured on this kind of device, under its present identity or the one that Hone 0.1 gave it.
---@param row Row
---@param device Identity
---@return boolean
function db_rows.is_on(row, device)
  local key = db_rows.device_key(row.device)
  return key == db_rows.device_key(device) or device.former ~= nil and key == db_rows.device_key(device.former)
end

---The name of a device's file of rows, without its ending.
---@param device Identity
---@return string
function db_rows.file_stem(device)
  local words = device.name == "" and { "default", device.type, device.vendor, device.architecture }
    or { device.name:find(device.vendor, 1, true) == 1 and "" or device.vendor, device.name }
  local stem = table.concat(words, " "):lower():gsub("[^%w]+", "-"):gsub("^-", ""):sub(1, 80):gsub("-$", "")
  return stem ~= "" and stem or "device"
end

---@param row Row
---@return boolean
function db_rows.is_default(row)
  return row.device.name == ""
end

---What no two rows share. Keys sort by kernel, precision, modes and size.
---@param row Row
---@return string
function db_rows.key(row)
  local sizes = collections.map(collections.keys(row.sizes), function(name)
    return ("%s=%20s"):format(name, row.sizes[name])
  end)
  return table.concat({
    db_rows.device_key(row.device), row.kernel, row.precision, collections.assignments(row.modes), table.unpack(sizes),
  }, "\0")
end

---The rows of both lists in a fixed order; for the same problem, the newer one.
---@param older Row[]
---@param newer Row[]
---@return Row[]
function db_rows.merge(older, newer)
  local by_key = {}
  for _, row in ipairs(collections.append(collections.merge(older), newer)) do by_key[db_rows.key(row)] = row end
  return collections.map(collections.keys(by_key), function(key) return by_key[key] end)
end

---@param record table
---@param keys string[]
---@return string
local function encode_in_order(record, keys)
  return "{" .. table.concat(collections.map(keys, function(key)
    local value = record[key]
    if key == "device" then return '"device": ' .. encode_in_order(value, DEVICE_KEYS) end
    return value and ('"%s": %s'):format(key,
      json.encode(type(value) == "table" and setmetatable(collections.merge(value), {}) or value))
  end), ", ") .. "}"
end

---A file for db/.
---@param rows Row[] of one device
---@return string
function db_rows.write(rows)
  local lines = collections.map(rows, function(row)
    return "  " .. encode_in_order(collections.merge(row, { origin = row.origin ~= "Hone" and row.origin }), ROW_KEYS)
  end)
  local device = encode_in_order(rows[1].device, DEVICE_KEYS)
  return ('{"format": 1,\n "device": %s,\n "rows": [\n%s\n]}\n'):format(device, table.concat(lines, ",\n"))
end

---A file to go beside a user's spec.
---@param rows Row[]
---@return string
function db_rows.write_beside(rows)
  local keys = collections.append(collections.append({ "device" }, ROW_KEYS), { "source_hash", "status", "checks" })
  local lines = collections.map(rows, function(row)
    return "  " .. encode_in_order(collections.merge(row, { status = row.status == "unverified" and row.status }), keys)
  end)
  return ('{"format": 2,\n "rows": [\n%s\n]}\n'):format(table.concat(lines, ",\n"))
end

return db_rows
