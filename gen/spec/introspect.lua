-- Asks Lua for two facts about a spec that the table it returns cannot give.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"

local introspect = {}

-- Watching slows Lua down a hundredfold, so a loop is watched only at its start, and a long run is let go.
local MOST_STEPS_IN_A_LINE, MOST_STEPS = 2000, 2000000

---Whether a file's code mentions a global, even in a function that has not run. Lua's compiler tells: under a
---local of that name, the code has it as an upvalue.
---@param source Source
---@param name string
---@return boolean
function introspect.mentions_global(source, name)
  local wrapper = load(("local %s return function(...) %s\nend"):format(name, source.text), "=wrapper", "t", {})
  local code = wrapper and wrapper()
  return code ~= nil and (debug.getupvalue(code, 1) == name or debug.getupvalue(code, 2) == name)
end

---@class WatchedTable
---@field order string[]|false false once it has gained a key outside its constructor
---@field named boolean? whether a variable has held it, which happens only after its constructor

---Notes which of `keys` the tables in the registers of the hooked function have gained in the last step.
---@param keys string[]
---@param watched table<table, WatchedTable>
local function note_new_keys(keys, watched)
  for register = 1, 255 do
    local name, value = debug.getlocal(3, register)
    if not name then return end
    if type(value) == "table" then
      local seen = watched[value] or { order = {} }
      local new = collections.filter(seen.order and keys or {}, function(key)
        return rawget(value, key) ~= nil and not collections.index_of(seen.order --[[@as table]], key)
      end)
      if #new > 0 then seen.order = #new == 1 and not seen.named and collections.append(seen.order or {}, new) end
      watched[value], seen.named = seen, seen.named or name ~= "(temporary)"
    end
  end
end

---The order in which the constructor of a table sets some keys. A table does not remember that, so this watches
---the user's code, step by step, while it builds one.
---@param keys string[]
---@param build fun(): table
---@return string[]? order unless the table got its keys in some other way
function introspect.key_order(keys, build)
  local watched, steps_in_line, steps = {}, {}, 0
  local _ <close> = setmetatable({}, { __close = function() debug.sethook() end })
  debug.sethook(function()
    steps = steps + 1
    if steps > MOST_STEPS then debug.sethook() end
    local frame = debug.getinfo(2, "Sl")
    if not errors.is_users(frame.source) then return end
    local line = frame.source .. frame.currentline
    steps_in_line[line] = (steps_in_line[line] or 0) + 1
    if steps_in_line[line] <= MOST_STEPS_IN_A_LINE then note_new_keys(keys, watched) end
  end, "", 1)
  local order = (watched[build()] or {}).order
  return order and #order == #keys and order or nil
end

return introspect
