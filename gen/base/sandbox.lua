-- The environment of specs, precisions, templates and strategies. It has no input, output, clock or
-- unseeded random numbers, so that the same files always give the same result. It is no security boundary.
local mistake = require "gen.base.errors"
local tables = require "gen.base.collections"

local sandbox = {}

local standard = {
  assert = assert, error = error, ipairs = ipairs, pairs = pairs, next = next, pcall = pcall, select = select,
  getmetatable = getmetatable, setmetatable = setmetatable, tonumber = tonumber, tostring = tostring, type = type,
  string = string, table = table, utf8 = utf8,
  math = tables.merge(math),
  sorted = tables.sorted,
  merge = tables.merge,
  print = function(...)
    local words = table.pack(...)
    for index = 1, words.n do words[index] = tostring(words[index]) end
    io.stderr:write(table.concat(words, "\t"), "\n")
  end,
}
standard.math.random, standard.math.randomseed = nil, nil

---A read-only view of `values`, in which reading a name that is not there is an error.
---@param values table
---@param what string what a name in it is, for messages
---@return table
function sandbox.strict(values, what)
  return setmetatable({}, {
    __index = function(_, name)
      local value = values[name]
      if value == nil then mistake.raise("unknown %s '%s'", what, name) end
      return value
    end,
    __newindex = function(_, name) mistake.raise("'%s' cannot be changed", name) end,
    __pairs = function() return tables.sorted(values) end,
  })
end

---Globals for the user's code: the standard ones and `names`. It may add its own, and change none.
---@param names table<string, any>
---@return table
function sandbox.environment(names)
  local given = tables.merge(standard, names)
  local meta = getmetatable(sandbox.strict(given, "name"))
  local refuse = meta.__newindex
  meta.__newindex = function(environment, name, value)
    if given[name] ~= nil then refuse(environment, name) end
    rawset(environment, name, value)
  end
  return setmetatable({}, meta)
end

---Runs a Lua file and returns what it returns.
---@param source Source
---@param environment table
---@param context string?
---@return any
function sandbox.run(source, environment, context)
  local chunk = mistake.compile(source.text, source.path, environment)
  return mistake.protect(chunk, context, chunk)
end

---The `file:line` on which a file sets `key`, for mistakes that are found after it has run.
---@param source Source
---@param key any
---@return string
function sandbox.locate(source, key)
  local text = source.text:gsub("%-%-[^\n]*", "")
  local pattern = "%f[%w_]" .. tostring(key):gsub("%p", "%%%0") .. "[\"']?%]?%s*=[^=]"
  local position = text:find(pattern) or text:find("%f[^\n%z]return%f[^%w]") or 1
  return source.path .. ":" .. select(2, text:sub(1, position):gsub("\n", "")) + 1
end

---@param source Source
---@param key any
---@param format string
---@param ... any
function sandbox.fail(source, key, format, ...)
  mistake.fail("%s: %s", sandbox.locate(source, key), format:format(...))
end

---Checks a table's fields against a schema such as `{ name = "string", size = "number|function?" }`.
---@param value any
---@param schema table<string, string>
---@param what string
---@return string? problem
---@return any? key the field at fault
function sandbox.mismatch(value, schema, what)
  if type(value) ~= "table" then return ("%s must be a table, not %s"):format(what, type(value)) end
  for key in tables.sorted(value) do
    if not schema[key] then
      return ("%s has no field '%s'; its fields are %s"):format(what, key, table.concat(tables.keys(schema), ", ")), key
    end
  end
  for key, types in tables.sorted(schema) do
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
function sandbox.check_fields(source, value, schema, what)
  local problem, key = sandbox.mismatch(value, schema, what)
  if problem then sandbox.fail(source, key, "%s", problem) end
end

---@param name any
---@return boolean
function sandbox.is_identifier(name)
  return type(name) == "string" and name:match("^[%a_][%w_]*$") ~= nil
end

return sandbox
