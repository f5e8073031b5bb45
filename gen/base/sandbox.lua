-- The environment of specs, precisions, templates and strategies. It has no input, output, clock or
-- unseeded random numbers, so that the same files always give the same result. It is no security boundary.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"

local sandbox = {}

local standard = {
  assert = assert, error = error, ipairs = ipairs, pairs = pairs, next = next, pcall = pcall, select = select,
  getmetatable = getmetatable, setmetatable = setmetatable, tonumber = tonumber, tostring = tostring, type = type,
  string = string, table = table, utf8 = utf8,
  math = collections.merge(math),
  sorted = collections.sorted,
  merge = collections.merge,
  print = function(...)
    local words = table.pack(...)
    for index = 1, words.n do words[index] = tostring(words[index]) end
    io.stderr:write(table.concat(words, "\t"), "\n")
  end,
}
standard.math.random, standard.math.randomseed = nil, nil

---A read-only view of `values`, in which reading a name that is not there is an error.
---@param values table
---@param what string what to call a name in an error message, such as "parameter"
---@return table
function sandbox.strict(values, what)
  return setmetatable({}, {
    __index = function(_, name)
      local value = values[name]
      if value == nil then errors.at_caller("unknown %s '%s'", what, name) end
      return value
    end,
    __newindex = function(_, name) errors.at_caller("'%s' cannot be changed", name) end,
    __pairs = function() return collections.sorted(values) end,
  })
end

---The globals for a user's code: the standard ones and `names`. The code may add globals, but not change these.
---@param names table<string, any>
---@return table
function sandbox.environment(names)
  local given = collections.merge(standard, names)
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
  local chunk = errors.compile(source.text, source.path, environment)
  return errors.with_location(chunk, context, chunk)
end

return sandbox
