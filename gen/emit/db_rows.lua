-- The files of db/: the rows of one device each, as JSON with a row on every line.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json = require "native.json"
local schemas = require "gen.base.schema"

local db_rows = {}

local FORMAT = 1

---@class Identity a device as selection sees it
---@field type string
---@field vendor string
---@field architecture string
---@field name string

---@class Row
---@field device Identity
---@field kernel string
---@field precision string
---@field modes Values
---@field sizes table<string, integer>
---@field parameters Values
---@field time_ms number?
---@field driver string?
---@field origin string? the tool that it came from, or the rule that made it a default
---@field devices integer? how many a default was computed from
---@field slowdown number? a default's on those, on average
---@field where string? for messages

local file_schema = { format = "number", device = "table", rows = "table" }
local device_schema = { type = "string", vendor = "string", architecture = "string", name = "string" }
local row_schema = {
  kernel = "string", precision = "string", modes = "table", sizes = "table", parameters = "table",
  time_ms = "number?", driver = "string?", origin = "string?", devices = "number?", slowdown = "number?",
}

---@param source Source
---@return Row[]
function db_rows.read(source)
  local content = files.json(source)
  local function check(where, value, schema, what)
    local problem = schemas.mismatch(value, schema, what)
    if problem then errors.fail("%s: %s", where, problem) end
  end
  if content.format and content.format ~= FORMAT then
    errors.fail("%s:1: this file has format %s, and this Hone reads format %d", source.path, content.format, FORMAT)
  end
  check(source.path .. ":1", content, file_schema, "a file of rows")
  check(source.path .. ":1", content.device, device_schema, "a device")
  local lines, number = {}, 0
  for text in source.text:gmatch("[^\n]*") do
    number = number + 1
    for _ in text:gmatch('"kernel"%s*:') do lines[#lines + 1] = number end
  end
  return collections.map(content.rows, function(row, index)
    local where = source.path .. ":" .. (lines[index] or number)
    check(where, row, row_schema, "a row")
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
    return value and ('"%s": %s'):format(key,
      json.encode(type(value) == "table" and setmetatable(collections.merge(value), {}) or value))
  end), ", ") .. "}"
end

---@param rows Row[] of one device
---@return string
function db_rows.write(rows)
  local lines = collections.map(rows, function(row)
    return "  " .. encode_in_order(collections.merge(row, { origin = row.origin ~= "Hone" and row.origin or false }), {
      "kernel", "precision", "modes", "sizes", "parameters", "time_ms", "driver", "origin", "devices", "slowdown",
    })
  end)
  local device = encode_in_order(rows[1].device, { "type", "vendor", "architecture", "name" })
  return ('{"format": %d,\n "device": %s,\n "rows": [\n%s\n]}\n'):format(FORMAT, device, table.concat(lines, ",\n"))
end

return db_rows
