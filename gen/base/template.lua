-- Templates: text in which a line that starts with `@` is Lua, and `${expression}` inserts a value.
-- Line N of a template becomes line N of a Lua chunk, so errors point at the template.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local sandbox = require "gen.base.sandbox"

local template = {}

local MAX_INCLUDE_DEPTH = 32

---@class Expansion
---@field lines string[]
---@field origins string[] the `file:line` that each line came from

---@param text string
---@return string
local function quote(text)
  return ("%q"):format(text)
end

---The Lua expressions for one line's pieces of text and insertions.
---@param line string
---@param where string
---@return string[]
local function translate_text(line, where)
  local pieces, position = {}, 1
  while true do
    local start, finish, dollars = line:find("(%$%$?){", position)
    pieces[#pieces + 1] = quote(line:sub(position, start and start - 1))
    if not start then return pieces end
    if dollars == "$$" then
      pieces[#pieces + 1], position = quote("${"), finish + 1
    else
      local braced = line:match("^%b{}", finish)
      if not braced then errors.fail("%s: '${' has no closing brace on this line", where) end
      local expression = braced:sub(2, -2)
      pieces[#pieces + 1] = ("_insert((%s), %s)"):format(expression, quote(expression))
      position = finish + #braced
    end
  end
end

---@param source Source
---@return string
local function translate(source)
  local code = {}
  for line in source.text:gsub("[^\n]$", "%0\n"):gmatch("(.-)\n") do
    local where = source.path .. ":" .. #code + 1
    local indent, lua = line:match("^(%s*)@(.*)")
    if lua and lua:sub(1, 1) ~= "@" then
      code[#code + 1] = lua
    else
      local pieces = translate_text(lua and indent .. lua or line, where)
      code[#code + 1] = ("_emit(%s, %s);"):format(quote(where), table.concat(pieces, " .. "))
    end
  end
  return "local _ENV, _emit, _insert = ...; " .. table.concat(code, "\n")
end

---Whole numbers print as integers even after `/`. Other floats are refused: most are a division gone wrong.
---@param value any
---@param expression string
---@return string
local function insert(value, expression)
  if type(value) == "string" then return value end
  local whole = type(value) == "number" and math.tointeger(value)
  if whole then return tostring(whole) end
  local shown = type(value) == "number" and value or value == nil and "nil" or "a " .. type(value)
  errors.at_caller("${%s} is %s; only text and whole numbers can be inserted", expression, shown)
end

---@type table<Source, function>
local compiled = setmetatable({}, { __mode = "k" })

---The names that a template includes. They must be literal, so that what a spec reads is known without
---expanding it.
---@param source Source
---@return { name: string, where: string }[]
function template.includes(source)
  local found, number = {}, 0
  for line in source.text:gmatch("[^\n]*") do
    number = number + 1
    for name in (line:match("^%s*@(.*)") or ""):gsub("%-%-.*", ""):gmatch("%f[%w_]include%s*%(?%s*[\"'](.-)[\"']") do
      found[#found + 1] = { name = name, where = source.path .. ":" .. number }
    end
  end
  return found
end

---Finds a template, and all that it includes, from the file that names it.
---@param name string
---@param find fun(name: string): Source?
---@param where string
---@param found table<string, Source> by name; gains what is found
---@return Source
function template.gather(name, find, where, found)
  if not found[name] then
    local source = find(name)
    if not source then errors.fail("%s: cannot find the template '%s'", where, name) end
    found[name] = source
    for _, include in ipairs(template.includes(source)) do template.gather(include.name, find, include.where, found) end
  end
  return found[name]
end

---@param source Source
---@param names table<string, any> the template's globals
---@param gathered table<string, Source>? what it may include
---@param replaceable table<string, any>? more globals, which yield to `names` and which the template may assign to
---@return Expansion
function template.expand(source, names, gathered, replaceable)
  local lines, origins, depth = {}, {}, 0
  local function emit(where, text)
    if not text:find("\n", 1, true) then -- nearly every line, and the build expands millions
      lines[#lines + 1], origins[#lines + 1] = text, where
      return
    end
    local indent = ""
    for line in text:gmatch("[^\n]*") do
      lines[#lines + 1], origins[#lines + 1] = line == "" and line or indent .. line, where
      indent = text:match("^[ \t]*")
    end
  end
  local function run(file, environment)
    if depth == MAX_INCLUDE_DEPTH then errors.at_caller("includes are nested more than %d deep", MAX_INCLUDE_DEPTH) end
    compiled[file] = compiled[file] or errors.compile(translate(file), file.path, {})
    depth = depth + 1
    compiled[file](environment, emit, insert)
    depth = depth - 1
  end
  local environment
  local function include(name, extra)
    local file = gathered and gathered[name] or errors.at_caller("include needs a file's name in quotes")
    run(file, setmetatable(collections.merge(extra), { __index = environment, __newindex = environment }))
  end
  environment = sandbox.environment(collections.merge(names, { include = include }))
  for name, value in pairs(replaceable or {}) do
    if names[name] == nil then rawset(environment, name, value) end
  end
  run(source, environment)
  return { lines = lines, origins = origins }
end

---@param source Source
---@param names table<string, any>
---@param gathered table<string, Source>?
---@return string
function template.render(source, names, gathered)
  return table.concat(template.expand(source, names, gathered).lines, "\n")
end

return template
