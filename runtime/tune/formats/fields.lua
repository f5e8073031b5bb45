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

---@param where string
---@param unit any
---@return number milliseconds in the unit
function fields.scale(where, unit)
  return MILLISECONDS_IN[unit] or fields.milliseconds_in(tostring(unit))
    or errors.fail("%s: '%s' is not a unit of time", where, unit)
end

-- What stands in place of a failure's time, in lower case.
local FAILURES = { "^%-*$", "^#?n/?a$", "^nan$", "^null$", "^none$", "^%-?inf", "fail", "error", "invalid", "timeout" }

---@param where string
---@param time any
---@param scale number
---@return number? ms
function fields.time(where, time, scale)
  if type(time) == "string" then
    local amount, unit = time:gsub("\u{a0}", " "):match("^([%d.]+) *([^%d. ]+)$")
    if amount and fields.milliseconds_in(unit) then time, scale = amount, fields.milliseconds_in(unit) or 1 end
  end
  local amount = tonumber(time)
  local ms = amount and amount * scale
  -- Some tools write 1e20 or the largest double for a failure.
  if ms and ms >= 0 then return ms >= SHORTEST_MS and ms <= LONGEST_MS and ms or nil end
  local text = tostring(time or ""):lower()
  for _, pattern in ipairs(FAILURES) do
    if text:find(pattern) then return nil end
  end
  errors.fail("%s: '%s' is not a time; write a number, or nothing for a failure", where, time)
end

---@param list any
---@param scale number
---@return number[]
function fields.timings(list, scale)
  local timings = {}
  for _, time in ipairs(type(list) == "table" and list or {}) do
    local ms = math.type(time) and time * scale
    if ms and ms > 0 and ms <= LONGEST_MS then timings[#timings + 1] = ms end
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

---@param where string
---@param text string
function fields.check_text(where, text)
  if not utf8.len(text) then errors.fail("%s: this is not UTF-8 text; save it as UTF-8", where) end
end

---The number that a program printed as this text, or else the text: "16" is a number, but "1.10" and "007" are not.
---@param text string
---@return Value
local function unquoted(text)
  local number = tonumber(text)
  return number and (tostring(number) == text or ("%f"):format(number) == text) and number or text
end

---Makes an object a configuration, in place.
---@param where string
---@param object any
---@param quotes_numbers boolean? whether the tool may write a number as a string
---@return Values
function fields.values(where, object, quotes_numbers)
  for name, value in pairs(fields.table(where, object, "a configuration")) do
    if type(name) ~= "string" then errors.fail("%s: expected a configuration", where) end
    if math.type(value) ~= "integer" then
      if quotes_numbers and type(value) == "string" then value = unquoted(value) end
      if type(value) == "table" then value = json.encode(value) end
      object[name] = math.type(value) and math.tointeger(value) or value
    end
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
  local day, hour, minute, second = (fields.text(value) or ""):match("^(%d%d%d%d%-%d%d%-%d%d)[T ](%d%d):(%d%d):(%d%d?)")
  return day and ("%sT%s:%s:%02dZ"):format(day, hour, minute, second) -- KTT writes 07:19:6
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
  local model, its_architecture = library.tell_apart(device.vendor, device.name, device.architecture)
  return collections.merge(device, { name = model, architecture = its_architecture })
end

return fields
