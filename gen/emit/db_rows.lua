-- The files of db/: the rows of one device each, as JSON with a row on every line.
local files = require "gen.base.files"
local json = require "native.json"
local mistake = require "gen.base.errors"
local sandbox = require "gen.base.sandbox"
local tables = require "gen.base.collections"

local db = {}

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
function db.read(source)
  local content = files.json(source)
  local function check(where, value, schema, what)
    local problem = sandbox.mismatch(value, schema, what)
    if problem then mistake.fail("%s: %s", where, problem) end
  end
  if content.format and content.format ~= FORMAT then
    mistake.fail("%s:1: this file has format %s, and this Hone reads format %d", source.path, content.format, FORMAT)
  end
  check(source.path .. ":1", content, file_schema, "a file of rows")
  check(source.path .. ":1", content.device, device_schema, "a device")
  local lines, number = {}, 0
  for text in source.text:gmatch("[^\n]*") do
    number = number + 1
    for _ in text:gmatch('"kernel"%s*:') do lines[#lines + 1] = number end
  end
  return tables.map(content.rows, function(row, index)
    local where = source.path .. ":" .. (lines[index] or number)
    check(where, row, row_schema, "a row")
    return tables.merge(row, { device = content.device, where = where })
  end)
end

---@type Row[]?
local shipped

---@return Row[]
function db.shipped()
  if not shipped then
    shipped = {}
    for _, path in ipairs(files.shipped_names("^db/.*%.json$")) do
      tables.append(shipped, db.read(files.shipped(path) --[[@as Source]]))
    end
  end
  return shipped
end

---Rows serve only devices that they have something in common with, so a tuner need not expand the others.
---@param device Identity
---@return Row[]
function db.shipped_for(device)
  return tables.filter(db.shipped(), function(row)
    local function shares(field) return row.device[field] == device[field] and device[field] ~= "" end
    return row.device.type == ""
      or shares "type" and (row.device.vendor == "" or shares "vendor" or shares "architecture" or shares "name")
  end)
end

---@param device Identity
---@return string
function db.device_key(device)
  return table.concat({ device.type, device.vendor, device.architecture, device.name }, "\0")
end

---@param row Row
---@return boolean
function db.is_default(row)
  return row.device.name == ""
end

---What no two rows share. Keys sort by kernel, precision, modes and size.
---@param row Row
---@return string
function db.key(row)
  local sizes = tables.map(tables.keys(row.sizes), function(name) return ("%s=%20s"):format(name, row.sizes[name]) end)
  return table.concat({
    db.device_key(row.device), row.kernel, row.precision, tables.assignments(row.modes), table.unpack(sizes),
  }, "\0")
end

---The rows of both lists in a fixed order; for the same problem, the newer one.
---@param older Row[]
---@param newer Row[]
---@return Row[]
function db.merge(older, newer)
  local by_key = {}
  for _, row in ipairs(tables.append(tables.merge(older), newer)) do by_key[db.key(row)] = row end
  return tables.map(tables.keys(by_key), function(key) return by_key[key] end)
end

---@param record table
---@param keys string[]
---@return string
local function encode_in_order(record, keys)
  return "{" .. table.concat(tables.map(keys, function(key)
    local value = record[key]
    return value and ('"%s": %s'):format(key,
      json.encode(type(value) == "table" and setmetatable(tables.merge(value), {}) or value))
  end), ", ") .. "}"
end

---@param rows Row[] of one device
---@return string
function db.write(rows)
  local lines = tables.map(rows, function(row)
    return "  " .. encode_in_order(tables.merge(row, { origin = row.origin ~= "Hone" and row.origin or false }), {
      "kernel", "precision", "modes", "sizes", "parameters", "time_ms", "driver", "origin", "devices", "slowdown",
    })
  end)
  local device = encode_in_order(rows[1].device, { "type", "vendor", "architecture", "name" })
  return ('{"format": %d,\n "device": %s,\n "rows": [\n%s\n]}\n'):format(FORMAT, device, table.concat(lines, ",\n"))
end

return db
