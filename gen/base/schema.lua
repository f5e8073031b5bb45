-- Checks the fields of a table that a user's file gave, and finds the line to name in the error.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"

local schemas = {}

---The `file:line` on which a file sets `key`, for errors that are found only after the file has run.
---@param source Source
---@param key any
---@return string
function schemas.locate(source, key)
  local text = source.text:gsub("%-%-[^\n]*", "")
  local pattern = "%f[%w_]" .. tostring(key):gsub("%p", "%%%0") .. "[\"']?%]?%s*=[^=]"
  local position = text:find(pattern) or text:find("%f[^\n%z]return%f[^%w]") or 1
  return source.path .. ":" .. select(2, text:sub(1, position):gsub("\n", "")) + 1
end

---@param source Source
---@param key any
---@param format string
---@param ... any
function schemas.fail(source, key, format, ...)
  errors.fail("%s: %s", schemas.locate(source, key), format:format(...))
end

---Checks a table's fields against a schema such as `{ name = "string", size = "number|function?" }`.
---@param value any
---@param schema table<string, string>
---@param what string
---@return string? problem
---@return any? key the field at fault
function schemas.mismatch(value, schema, what)
  if type(value) ~= "table" then return ("%s must be a table, not %s"):format(what, type(value)) end
  for key in collections.sorted(value) do
    if not schema[key] then
      return ("%s has no field '%s'; its fields are %s"):format(what, key,
        table.concat(collections.keys(schema), ", ")), key
    end
  end
  for key, types in collections.sorted(schema) do
    if value[key] == nil and types:sub(-1) ~= "?" then return ("%s needs the field '%s'"):format(what, key), key end
    if value[key] ~= nil and not types:find(type(value[key]), 1, true) then
      local expected = types:gsub("%?", ""):gsub("|", " or ")
      return ("'%s' must be a %s, not a %s"):format(key, expected, type(value[key])), key
    end
  end
  return nil
end

---Like `mismatch`, but fails on the line of `source` that is at fault.
---@param source Source
---@param value any
---@param schema table<string, string>
---@param what string
function schemas.check_fields(source, value, schema, what)
  local problem, key = schemas.mismatch(value, schema, what)
  if problem then schemas.fail(source, key, "%s", problem) end
end

---@param name any
---@return boolean
function schemas.is_identifier(name)
  return type(name) == "string" and name:match("^[%a_][%w_]*$") ~= nil
end

return schemas
