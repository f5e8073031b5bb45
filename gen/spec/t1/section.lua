-- Sections: the objects of a T1 file. They check each field as it is read, and know roughly which line it is on.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local formula = require "gen.spec.t1.formula"

local section = {}

---@class Section
---@field source Source
---@field fields table
---@field title string for messages
---@field start integer where to start looking for its fields in the file's text
local Section = {}
Section.__index = Section

local TYPES = { string = "a string", number = "a number", table = "an object or a list" }

---@param source Source
---@return Section
function section.of_file(source)
  local fields = files.json(source)
  return setmetatable({ source = source, fields = fields, title = "a T1 file", start = 1 }, Section)
end

---@param key string?
---@return integer
function Section:position(key)
  return key and self.fields[key] ~= nil and self.source.text:find('"' .. key .. '"%s*:', self.start) or self.start
end

---@param key string?
---@return string
function Section:where(key)
  return self.source.path .. ":" .. select(2, self.source.text:sub(1, self:position(key)):gsub("\n", "")) + 1
end

---@param key string?
---@param format string
---@param ... any
function Section:fail(key, format, ...)
  errors.fail("%s: %s", self:where(key), format:format(...))
end

---@param key string
---@param types string Lua's names for them, as in "string|number"; with "?" the field may be absent
---@return any
function Section:get(key, types)
  local value = self.fields[key]
  if value == nil and not types:find("?", 1, true) then self:fail(nil, "%s needs '%s'", self.title, key) end
  if value ~= nil and not types:find(type(value), 1, true) then
    self:fail(key, "'%s' must be %s", key, (types:gsub("%?", ""):gsub("%a+", TYPES):gsub("|", " or ")))
  end
  return value
end

---Looks up a field's text in `meanings`, ignoring letter case.
---@param key string
---@param meanings table<string, any>
---@param default string? without one, the field must be there
---@return any
function Section:choice(key, meanings, default)
  local word = self:get(key, default and "string?" or "string") or default
  for known, meaning in pairs(meanings) do
    if known:lower() == word:lower() then return meaning end
  end
  return self:fail(key, "the %s '%s' is not supported; there are %s", key, word,
    table.concat(collections.keys(meanings), ", "))
end

---@param key string
---@return Section
function Section:child(key)
  local child = { fields = self:get(key, "table"), title = key, start = self:position(key), source = self.source }
  return setmetatable(child, Section)
end

---The objects in a list, which may be absent.
---@param key string
---@param limit integer
---@return Section[]
function Section:children(key, limit)
  local list, children, after = self:get(key, "table?") or {}, {}, self:position(key)
  local count = #collections.keys(list)
  if count > limit then self:fail(key, "'%s' is limited to %d entries", key, limit) end
  for index = 1, count do
    if type(list[index]) ~= "table" then self:fail(key, "'%s' must be a list of objects", key) end
    local start, finish = self.source.text:find("%b{}", after)
    children[index] = setmetatable({
      source = self.source, fields = list[index], title = "each of the " .. key, start = start or after,
    }, Section)
    after = finish or after
  end
  return children
end

---Compiles a field that holds an expression. Any error, now or when it is evaluated, names the field's line.
---@param key string
---@param known table<string, any> has a field for each name that it may use
---@param convert fun(value: any): any checks the result
---@param text string? an expression to use in place of the field's own
---@return Formula
function Section:formula(key, known, convert, text)
  text = text or tostring(self:get(key, "string|number"))
  local where = self:where(key)
  local context = ("%s: %s"):format(key, #text > 200 and text:sub(1, 200) .. "..." or text)
  local evaluate = errors.with_location(where, context, formula.compile, text, known)
  local function converted(names) return convert(evaluate(names)) end
  return errors.place(function(names) return errors.with_location(where, context, converted, names) end, where)
end

return section
