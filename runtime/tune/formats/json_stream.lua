-- A JSON object in a file of any size: its small members are decoded at once, and its long ones an item at a time.
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json_file = require "native.json_file"

local json_stream = {}

local LONG = { results = true, Results = true, cache = true }
local IS_SPACE = { [" "] = true, ["\n"] = true, ["\r"] = true, ["\t"] = true }
local CLOSING = { ["{"] = "}", ["["] = "]" }

---@class Document
---@field path string
---@field file file*
---@field fields table the small members
---@field starts table<string, integer> where the long ones are
---@field open_ended string? the long member that the file ends in
local Document = {}
Document.__index = Document

---Fails at the place that has been reached.
---@param message string
function Document:fail(message)
  local offset, line = self.file:seek(), 1
  local ends = offset == self.file:seek("end")
  self.file:seek("set")
  for start = 0, offset - 1, 1 << 20 do
    line = line + select(2, self.file:read(math.min(1 << 20, offset - start)):gsub("\n", ""))
  end
  errors.fail("%s:%d: %s", self.path, line, ends and ("the file is cut short at byte %d"):format(offset) or message)
end

---@return string? the next character that is not a space
function Document:token()
  local character = self.file:read(1)
  while IS_SPACE[character] do character = self.file:read(1) end
  return character
end

---@return string? the same, left to be read
function Document:peek()
  local character = self:token()
  if character then self.file:seek("cur", -1) end
  return character
end

---@return any
function Document:value()
  local value, message = json_file.read(self.file)
  if message then self:fail(message) end
  return value
end

---Walks an object or a list. `visit` gets each key or index, and reads the value; it returns true to stop.
---@param visit fun(key: any): any
---@param may_end boolean? whether the file may end after a comma
function Document:walk(visit, may_end)
  local opening, index = self:token(), 0
  if not CLOSING[opening] then self:fail("expected an object or a list") end
  if self:peek() == CLOSING[opening] then return self:token() end
  repeat
    index = index + 1
    if may_end and not self:peek() then return end
    local key = opening == "[" and index or self:value()
    if opening == "{" and (type(key) ~= "string" or self:token() ~= ":") then self:fail("expected a name and ':'") end
    if visit(key) then return end
    local separator = self:token()
    if separator ~= "," and separator ~= CLOSING[opening] then
      self:fail(("expected ',' or '%s'"):format(CLOSING[opening]))
    end
  until separator ~= ","
end

---@param name string a long member
---@param visit fun(item: any, key: any): any which returns true to stop
---@param may_end boolean?
function Document:each(name, visit, may_end)
  if not self.starts[name] then errors.fail("%s:1: expected '%s'", self.path, name) end
  self.file:seek("set", self.starts[name])
  local stopped
  self:walk(function(key)
    stopped = visit(self:value(), key)
    return stopped
  end, may_end and self.open_ended == name)
  if self.open_ended and not (may_end or stopped) then self:fail("expected the end of the object") end
end

---@param path string
---@param file file*? if it is not the one at `path`
---@return Document
function json_stream.open(path, file)
  local self = setmetatable({ path = path, fields = {}, starts = {} }, Document)
  self.file = file or files.open_text(path)
  if self:peek() ~= "{" then self:fail("expected a JSON object") end
  self:walk(function(key)
    if self.fields[key] ~= nil or self.starts[key] then self:fail(("there are two members called %s"):format(key)) end
    if not (LONG[key] and CLOSING[self:peek()]) then
      self.fields[key] = self:value()
      return false
    end
    self.starts[key] = self.file:seek()
    -- If it does not end, reading it will find the fault, which may be a stray quotation mark far from the end.
    self.open_ended = not json_file.skip(self.file) and key or nil
    return self.open_ended
  end)
  if not self.open_ended and self:token() then
    self.file:seek("cur", -1)
    self:fail("there is more after the JSON object")
  end
  return self
end

---All the members of an object that has no long ones.
---@param path string
---@return table
function json_stream.read_whole(path)
  local file <close> = files.open_text(path)
  return json_stream.open(path, file).fields
end

return json_stream
