-- Plain OpenCL files. Their parameters are macros, given as build options so that all rows share one source.
-- Their includes are resolved here, so that a variant needs no file when it is built.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"

local plain_source = {}

local MAX_DEPTH, MAX_INCLUDES, MAX_LINES = 32, 4096, 500000

---@class PlainSource: Expansion
---@field sources Source[] the file, and all that it includes

---@class Inliner: PlainSource
---@field spec Source
---@field macros table<string, boolean> the names that Hone defines
---@field open string[] the files being read
---@field conditionals integer how many #if blocks are open
local Inliner = {}
Inliner.__index = Inliner

---A line without its comments.
---@param line string
---@param in_comment boolean
---@return string
---@return boolean in_comment at its end
local function uncomment(line, in_comment)
  local kept, at, quote = {}, 1, nil
  while at <= #line do
    local byte, pair = line:sub(at, at), line:sub(at, at + 1)
    local width
    if in_comment then
      in_comment, width = pair ~= "*/", pair == "*/" and 2 or 1
    elseif not quote and pair == "//" then
      break
    elseif not quote and pair == "/*" then
      in_comment, width, kept[#kept + 1] = true, 2, " "
    else
      width = quote and byte == "\\" and 2 or 1
      kept[#kept + 1] = line:sub(at, at + width - 1)
      if byte == quote then quote = nil elseif not quote then quote = byte:match("[\"']") end
    end
    at = at + width
  end
  return table.concat(kept), in_comment
end

---@param text string
---@param where string
function Inliner:emit(text, where)
  if #self.lines == MAX_LINES then errors.fail("%s: a source is limited to %d lines in all", where, MAX_LINES) end
  table.insert(self.lines, text)
  table.insert(self.origins, where)
end

---@param operand string
---@param from Source
---@param where string
function Inliner:include(operand, from, where)
  local name = operand:match('^"(.-)"') or operand:match("^<(.-)>")
  local file = name and (files.on_disk(files.beside(from, name)) or files.on_disk(files.beside(self.spec, name)))
  if file then return self:add(file, where) end
  local complaint = name and ("cannot find '%s' to include"):format(name) or "an include must name its file outright"
  if self.conditionals == 0 then errors.fail("%s: %s", where, complaint) end
  -- Only the compiler knows whether this branch is taken.
  self:emit("#error " .. complaint:gsub("'", ""), where)
end

---@param file Source
---@param guard string the macro that stands in for `#pragma once`
---@return boolean guarded whether it opened a conditional for that
function Inliner:add_lines(file, guard)
  local number, in_comment, previous, overridable, guarded = 0, false, "", false, false
  for line in file.text:gsub("[^\n]$", "%0\n"):gmatch("(.-)\n") do
    number = number + 1
    if line:match('^%s*R"%(%s*$') or line:match('^%s*%)"%s*$') then line = "" end -- CLBlast's files are C++ literals
    local where, was_in_comment = file.path .. ":" .. number, in_comment
    local code
    code, in_comment = uncomment(line, in_comment)
    local directive, operand = (previous:match("\\$") and "" or code):match("^%s*#%s*(%a+)%s*(.*)")
    local word = directive and operand:match("^[%w_]+")
    local once = directive == "pragma" and word == "once" and not guarded
    if directive == "include" or directive == "line" or once then
      if was_in_comment then self:emit("*/", where) end
      if directive == "include" then self:include(operand, file, where) end
      if once then self:emit("#ifndef " .. guard, where) self:emit("#define " .. guard, where) end
      if in_comment then self:emit("/*", where) end
      guarded = guarded or once
    else
      -- Wrap the file's own #define of a parameter in #ifndef, so that the configuration's value wins.
      if directive == "define" and self.macros[word] and not previous:match("^%s*#%s*ifndef%s+" .. word .. "%s*$") then
        self:emit((was_in_comment and "*/ " or "") .. "#ifndef " .. word, where)
        line, overridable = was_in_comment and line:match("%*/(.*)") or line, true
      end
      self:emit(line, where)
    end
    if overridable and not in_comment and not line:match("\\$") then self:emit("#endif", where) overridable = false end
    self.conditionals = self.conditionals + (directive == "endif" and -1 or (directive or ""):match("^if") and 1 or 0)
    previous = code
  end
  return guarded
end

---@param file Source
---@param where string
function Inliner:add(file, where)
  local identity = files.absolute(file.path) or file.path
  -- A file that includes itself, directly or not, must have an include guard, so the inner copy would be empty.
  if collections.index_of(self.open, identity) then return end
  if #self.open == MAX_DEPTH then errors.fail("%s: includes are nested more than %d deep", where, MAX_DEPTH) end
  if #self.sources > MAX_INCLUDES then errors.fail("%s: a source is limited to %d includes", where, MAX_INCLUDES) end
  table.insert(self.open, identity)
  table.insert(self.sources, file)
  if self:add_lines(file, "HONE_ONCE_" .. files.hash(file.text)) then self:emit("#endif", where) end
  table.remove(self.open)
end

---Reads the file that a spec names, with its includes in place.
---@param name string
---@param spec Source
---@param where string
---@param macros Parameter[]
---@return PlainSource
function plain_source.read(name, spec, where, macros)
  local file = files.find(name, spec, "templates") or errors.fail("%s: cannot find the source '%s'", where, name)
  local self = { lines = {}, origins = {}, sources = {}, spec = spec, macros = {}, open = {}, conditionals = 0 }
  for _, macro in ipairs(macros) do self.macros[macro.name] = true end
  setmetatable(self, Inliner):add(file --[[@as Source]], where)
  return self
end

---A value as C writes it. A float always has a point or an exponent, and enough digits to read back exactly.
---@param value Value
---@return string
function plain_source.literal(value)
  if type(value) == "boolean" then return value and "1" or "0" end
  if math.type(value) ~= "float" then return tostring(value) end
  if math.abs(value --[[@as number]]) == math.huge then return value > 0 and "INFINITY" or "-INFINITY" end
  local text = tonumber(("%.15g"):format(value)) == value and ("%.15g"):format(value) or ("%.17g"):format(value)
  return text:find("[.e]") and text or text .. ".0"
end

---@param source PlainSource
---@param values table<string, any> parameters, modes and derived values; tables and functions make no macros
---@return Expansion
---@return string[] options
function plain_source.expand(source, values)
  local lines, origins, options = {}, {}, {}
  for name, value in collections.sorted(values) do
    local text = type(value) ~= "table" and type(value) ~= "function" and plain_source.literal(value)
    if text and text:match("^[%w_.+-]+$") then
      options[#options + 1] = ("-D%s=%s"):format(name, text)
    elseif text and table.concat(source.lines, "\n"):find("%f[%w_]" .. name .. "%f[^%w_]") then
      -- Drivers disagree on how spaces and quotes may be written in an option.
      lines[#lines + 1], origins[#origins + 1] = ("#define %s %s"):format(name, text:gsub("\n", " ")), source.origins[1]
    end
  end
  return { lines = collections.append(lines, source.lines), origins = collections.append(origins, source.origins) },
    options
end

return plain_source
