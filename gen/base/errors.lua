-- Errors that are the user's to mend. They print as a plain message, most often `file:line: message`;
-- any other error is a fault in Hone and prints with a traceback.
local pipe_has_broken = require "native.pipe_has_broken"
local watchdog = require "native.watchdog"

local errors = {}

---@class UserError
---@field message string
---@field status integer the exit status
---@field has_context boolean?
local UserError = { __tostring = function(self) return self.message end }

---@type table<string, boolean>
local users_chunks = watchdog.users_chunks

---A message may quote whatever a file holds, and the address of a list or an object would tell its author nothing.
---@param message string
---@param status integer
---@return UserError
local function new(message, status)
  return setmetatable({ message = message:gsub("table: 0x%x+", "{...}"), status = status }, UserError)
end

---@param format string
---@param ... any
function errors.fail(format, ...)
  error(new(format:format(...), 1))
end

---@param format string
---@param ... any
function errors.usage(format, ...)
  error(new(format:format(...), 2))
end

---Passes a result through, or fails with the message that came in its place.
---@generic T
---@param result T?
---@param message string?
---@return T
function errors.check(result, message)
  if not result then errors.fail("%s", message) end
  return result
end

---Raises an error that `with_location` will place on the line of the user's code that led here.
---@param format string
---@param ... any
function errors.at_caller(format, ...)
  error(format:format(...), 0)
end

---@param value any
---@return boolean
function errors.is(value)
  return getmetatable(value) == UserError
end

---Compiles a spec, template, precision or strategy, so that errors in it are the user's.
---@param code string
---@param path string
---@param environment table
---@return function
function errors.compile(code, path, environment)
  users_chunks["@" .. path] = true
  local chunk, message = load(code, "@" .. path, "t", environment)
  if not chunk then
    -- Lua abbreviates long paths, so put the whole one back.
    local line, rest = tostring(message):match(":(%d+): (.*)")
    errors.fail("%s:%s: %s", path, line or 1, rest or message)
  end
  return chunk
end

---@param chunk_name string
---@return boolean
function errors.is_users(chunk_name)
  return users_chunks[chunk_name] or false
end

---The innermost line of the user's code on the stack, as `file:line`.
---@param skipped string? a pattern for files that do not count
---@return string?
function errors.caller(skipped)
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if users_chunks[frame.source] and not (skipped and frame.source:find(skipped, 2)) then
      return frame.source:sub(2) .. ":" .. frame.currentline
    end
  end
  return nil
end

---@type table<function, string>
local places = setmetatable({}, { __mode = "k" })

---Says which `file:line` of the user's a function of Hone's own stands for.
---@param action function
---@param where string
---@return function action
function errors.place(action, where)
  places[action] = where
  return action
end

---@param action function
---@return string
function errors.definition(action)
  if places[action] then return places[action] end
  local info = debug.getinfo(action, "S")
  return info.source:sub(2) .. ":" .. math.max(info.linedefined, 1)
end

---Runs `action`, and turns any error into a UserError at the user's line, or at `where` if none is running.
---@param where string|function a `file:line`, or a function of the user's
---@param context string? what was being made, such as the configuration
---@param action function
---@param ... any
---@return any ...
function errors.with_location(where, context, action, ...)
  local function explain(problem)
    if not errors.is(problem) then
      -- What the specs' shared files refuse is the fault of the spec that uses them.
      local place = errors.caller("^kernels/[%w/-]*common/")
        or type(where) == "function" and errors.definition(where) or where
      local message = place .. ": " .. tostring(problem):gsub("^[^\n]-%.%w+:%d+: ", "", 1)
      problem = new(message, 1)
    end
    if context and not problem.has_context then
      problem.message, problem.has_context = problem.message .. "\n  in " .. context, true
    end
    return problem
  end
  local was_held = watchdog.hold(true)
  local results = table.pack(xpcall(action, explain, ...))
  watchdog.hold(was_held)
  -- Lua calls no handler when memory runs out.
  if not results[1] and results[2] == "not enough memory" then
    results[2] = explain("this takes more than 1 GiB of memory; does a loop never end?")
  end
  if not results[1] then error(results[2], 0) end
  return table.unpack(results, 2, results.n)
end

---A message handler that leaves a UserError alone.
---@param problem any
---@return UserError|string
function errors.with_traceback(problem)
  return errors.is(problem) and problem or debug.traceback(tostring(problem), 2)
end

---Like pcall, but only a UserError is caught.
---@param action function
---@param ... any
---@return any result
---@return string? message of a UserError
function errors.attempt(action, ...)
  local done, result = xpcall(action, errors.with_traceback, ...)
  if done then return result end
  if not errors.is(result) then error(result, 0) end
  return nil, tostring(result)
end

---From now on, a failed write to standard output ends the program, so that no command has to check. So does a write
---to standard error once its reader has gone; any other failure there loses only a message.
local function check_standard_streams()
  local methods = getmetatable(io.stdout).__index
  for name, method in pairs { write = methods.write, flush = methods.flush } do
    methods[name] = function(file, ...)
      local done, message, code = method(file, ...)
      if not done and (file == io.stdout or file == io.stderr and pipe_has_broken()) then
        errors.fail("standard %s: %s", file == io.stdout and "output" or "error", message)
      end
      if done then return done end
      return nil, message, code
    end
  end
end

---Runs a whole program.
---@param name string
---@param program fun(): integer?
---@return integer status
function errors.main(name, program)
  check_standard_streams()
  local finished, result = xpcall(function()
    local status = program()
    io.stdout:flush()
    return status
  end, errors.with_traceback)
  if finished then return result or 0 end
  if pipe_has_broken() then return 1 end
  local message = tostring(result)
  io.stderr:write(message:match("^[^\n:]+:%d+: ") and "" or name .. ": ", message, "\n")
  return errors.is(result) and (result --[[@as UserError]]).status or 1
end

return errors
