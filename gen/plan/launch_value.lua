-- What a launch passes besides the call's own arguments and whole numbers: values of any type, and samplers.
local argument = require "gen.plan.argument"
local buffer_view = require "gen.plan.buffer_view"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local schemas = require "gen.base.schema"

local launch_value = {}

---@class LaunchValue
---@field name string? a sampler's own
---@field opencl string its type
---@field node fun(name: string): any[]
local LaunchValue = {}

local ADDRESSING = { "none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat" }
local FILTERS = { "nearest", "linear" }
local sampler_schema = { normalized = "boolean?", addressing = "string?", filter = "string?" }

---@param value any
---@return boolean
function launch_value.is(value)
  return getmetatable(value) == LaunchValue
end

---@param x any a number, or an expression that may be real
---@return any
local function real_node(x)
  if math.type(x) == "float" then return ("<d"):pack(x) end
  if not expression.is_real(x) then return { "whole", expression.of(x) } end
  return { x[1], real_node(x[2]), x[3] and real_node(x[3]) }
end

---@param word NumberFormat
---@param x any
---@return any # its bytes, or how the library computes them
local function piece(word, x)
  if word.kind ~= "float" then
    x = expression.of(x)
    if expression.is_symbolic(x) then return { "integer", word.bytes, word.kind == "signed", x } end
    if word.decode(word.encode(x --[[@as integer]]), 1) ~= x then
      errors.at_caller("%s does not fit %s", x, word.opencl)
    end
  end
  if type(x) == "number" then return word.encode(x) end
  if word.bytes < 4 then errors.at_caller("a value that depends on the sizes cannot be a half; pass a float") end
  return { "real", word.bytes, real_node(x) }
end

---@param x any a number or an expression; a list of them for a vector; a table of them for a struct
---@param element Element
---@return LaunchValue
function launch_value.new(x, element)
  if buffer_view.is(x) or type(x) ~= "number" and type(x) ~= "table" then
    errors.at_caller("typed takes a declaration, or a value to pass in a launch")
  elseif expression.is_symbolic(x) and element.parts > 1 then
    errors.at_caller("a value of the type %s needs a table of its parts", element.opencl)
  end
  local parts, pieces, size = { element.host.split(x) }, {}, 0
  local function pad_to(offset) pieces[#pieces + 1] = offset > size and ("\0"):rep(offset - size) or nil end
  for index, leaf in ipairs(element:leaves()) do
    pad_to(leaf.offset)
    pieces[#pieces + 1], size = piece(leaf.word, parts[index]), leaf.offset + leaf.word.bytes
  end
  pad_to(element.bytes)
  local function node(name) return collections.append({ "value", name, element.opencl }, pieces) end
  return setmetatable({ opencl = element.opencl, node = node }, LaunchValue)
end

---The word `typed`, for values as well as declarations.
---@param precision Precision
---@return fun(given: any, name: any): Argument|LaunchValue
function launch_value.typed_in(precision)
  local words = argument.vocabulary
  return function(given, name)
    if argument.is(given) then return words.typed(given, name) end
    return launch_value.new(given, words.typed(words.scalar "value", name):element(precision))
  end
end

---The word `sampler`.
---@param name any
---@param fields table?
---@return LaunchValue
function launch_value.sampler(name, fields)
  if not schemas.is_identifier(name) then errors.at_caller("a sampler needs a name that C would accept") end
  local problem = schemas.mismatch(fields or {}, sampler_schema, "a sampler")
  if problem then errors.at_caller("%s", problem) end
  local given = collections.merge({ normalized = false, addressing = "clamp_to_edge", filter = "nearest" }, fields)
  for key, allowed in collections.sorted { addressing = ADDRESSING, filter = FILTERS } do
    if not collections.index_of(allowed, given[key]) then
      errors.at_caller("a sampler's '%s' must be one of %s", key, table.concat(allowed, ", "))
    end
  end
  if given.addressing:find("repeat") and not given.normalized then
    errors.at_caller("a sampler that repeats needs normalized = true")
  end
  local function node() return { "sampler", given.normalized, given.addressing, given.filter } end
  return setmetatable({ name = name, opencl = "sampler_t", node = node }, LaunchValue)
end

return launch_value
