-- Reading the fields that several formats share. Nothing in a file is trusted to have the type that it should.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local json = require "native.json"
local library = require "native.library"

local fields = {}

local SHORTEST_MS, LONGEST_MS = 1e-12, 1e12

---@type table<string, number>
local MILLISECONDS_IN = {
  [""] = 1, ms = 1, millisecond = 1, milisecond = 1, -- the last is how T4 files spell it
  s = 1e3, second = 1e3, us = 1e-3, ["µs"] = 1e-3, microsecond = 1e-3, ns = 1e-6, nanosecond = 1e-6,
}

---@param unit string
---@return number?
function fields.milliseconds_in(unit)
  return MILLISECONDS_IN[unit] or MILLISECONDS_IN[unit:lower()] or MILLISECONDS_IN[unit:lower():match("^(.*)s$")]
end

-- What stands in place of a failure's time, in lower case.
local FAILURES = { "^%-*$", "^#?n/?a$", "^nan$", "^null$", "^none$", "^inf", "fail", "error", "invalid", "timeout" }

---@param where string
---@param time any
---@param scale number
---@return number? ms
function fields.time(where, time, scale)
  if type(time) == "string" then
    local amount, unit = time:match("^([%d.]+) *([^%d. ]+)$")
    if amount and fields.milliseconds_in(unit) then time, scale = amount, fields.milliseconds_in(unit) or 1 end
  end
  local ms = tonumber(time) and tonumber(time) * scale
  -- Some tools write 1e20 or the largest double for a failure.
  if ms and ms >= 0 then return ms >= SHORTEST_MS and ms <= LONGEST_MS and ms or nil end
  local word = tostring(time or ""):lower()
  for _, pattern in ipairs(FAILURES) do
    if word:find(pattern) then return nil end
  end
  errors.fail("%s: '%s' is not a time; write a number, or nothing for a failure", where, time)
end

---@param list any
---@param scale number
---@return number[]
function fields.timings(list, scale)
  local timings = {}
  for _, time in ipairs(type(list) == "table" and list or {}) do
    timings[#timings + 1] = math.type(time) and math.abs(time * scale) <= LONGEST_MS and time * scale or nil
  end
  return timings
end

---@param where string
---@param value any
---@param what string
---@return table
function fields.table(where, value, what)
  if type(value) ~= "table" then errors.fail("%s: expected %s", where, what) end
  return value
end

---Makes an object a configuration, in place.
---@param where string
---@param object any
---@return Values
function fields.values(where, object)
  for name, value in pairs(fields.table(where, object, "a configuration")) do
    if type(name) ~= "string" then errors.fail("%s: expected a configuration", where) end
    local kind = math.type(value) or type(value)
    if kind == "table" then object[name] = json.encode(value) end
    if kind == "float" then object[name] = math.tointeger(value) or value end
  end
  return object
end

---@param value any
---@return string?
function fields.text(value)
  return (type(value) == "string" or math.type(value)) and tostring(value) or nil
end

---What is at the end of a path through nested objects, if all of them are there.
---@param value any
---@param ... string|integer
---@return any
function fields.at(value, ...)
  for _, key in ipairs { ... } do
    if type(value) ~= "table" then return nil end
    value = value[key]
  end
  return value
end

---@param value any
---@return string[]
function fields.texts(value)
  return collections.map(type(value) == "table" and value or {}, fields.text)
end

---@param value any such as 2023-12-22 09:54:05.502007+00:00
---@return string? as the store writes dates; a time zone is not heeded
function fields.date(value)
  local day, time = (fields.text(value) or ""):match("^(%d%d%d%d%-%d%d%-%d%d)[T ](%d%d:%d%d:%d%d)")
  return day and day .. "T" .. time .. "Z"
end

---A device under the names that the library would give it.
---@param kind any
---@param vendor any
---@param architecture any
---@param name any
---@return Identity
function fields.device(kind, vendor, architecture, name)
  local device = { type = (fields.text(kind) or ""):lower() }
  device.vendor, device.name = library.normalise(fields.text(vendor) or "", fields.text(name) or "")
  device.architecture = select(2, library.normalise("", fields.text(architecture) or ""))
  return device
end

return fields
