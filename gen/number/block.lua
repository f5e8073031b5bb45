-- Block formats: a fixed number of elements in a fixed number of bytes, with the scales that they share. Each is one
-- file, in templates/blocks or the user's own. templates/common/blocks.cl makes OpenCL functions of its text.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local formats = require "gen.number.format"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"

local block = {}

---@class BlockField
---@field name string
---@field word NumberFormat
---@field count integer? if it is an array
---@field offset integer in bytes

---@class BlockFormat
---@field name string
---@field description string?
---@field elements integer
---@field bytes integer
---@field group integer how many elements share a scale
---@field fields BlockField[]
---@field decode fun(block: table, i: integer): number
---@field bits integer in a code
---@field zero integer the code that stands for 0
---@field bytewise boolean? whether each code comes from the bytes at its own place in what `word4` and `word8` read
---@field codes string this and the next three are bodies of OpenCL functions
---@field scale string
---@field offset string?
---@field level string?
---@field source Source
local BlockFormat = {}
BlockFormat.__index = BlockFormat

local schema = {
  description = "string?", elements = "number", group = "number?", fields = "table", decode = "function",
  bits = "number", zero = "number?", codes = "string", scale = "string", offset = "string?", level = "string?",
  bytewise = "boolean?",
}

local SIZES, MOST_BYTES = { 32, 64, 128, 256 }, 1024

---@param value any
---@param least integer
---@param most integer
---@return boolean
local function is_within(value, least, most)
  return math.type(value) == "integer" and value >= least and value <= most
end

---@param source Source
---@param given table
local function check(source, given)
  schemas.check_fields(source, given, schema, "a block format")
  local function insist(key, holds, wanted)
    if not holds then schemas.fail(source, key, "'%s' must be %s", key, wanted) end
  end
  local group = given.group or given.elements
  insist("elements", collections.index_of(SIZES, given.elements), "32, 64, 128 or 256")
  insist("group", is_within(group, 16, given.elements) and given.elements % group == 0, "16 or more, and divide them")
  insist("bits", is_within(given.bits, 1, 8), "from 1 to 8")
  insist("zero", is_within(given.zero or 0, 0, given.level and 0 or 255), "a code, and cannot go with 'level'")
end

---@param source Source
---@param listed any[] each is a name, a number format, and for an array its length
---@return BlockField[]
---@return integer bytes
local function lay_out(source, listed)
  local offset, taken = 0, { i = true, g = true, block = true }
  local fields = collections.map(listed, function(entry)
    local name, word, count = table.unpack(type(entry) == "table" and entry or {})
    if not (schemas.is_identifier(name) and formats.is(word) and is_within(count or 1, 1, MOST_BYTES)) then
      schemas.fail(source, "fields", "a field is a name, a number format, and for an array its length")
    elseif taken[name] then
      schemas.fail(source, "fields", "the name '%s' is already in use", name)
    elseif word.kind == "float" and (count or word.bytes > 4) then
      schemas.fail(source, "fields", "a floating field is one number, of at most 4 bytes")
    end
    local field = { name = name, word = word, count = count, offset = offset }
    offset, taken[name] = offset + word.bytes * (count or 1), true
    return field
  end)
  if not is_within(offset, 1, MOST_BYTES) then
    schemas.fail(source, "fields", "a block has 1 to %d bytes", MOST_BYTES)
  end
  return fields, offset
end

---@type table<string, BlockFormat>
local loaded = {}

---A shipped format by name, or one in a file that `from` names.
---@param name any
---@param from Source
---@return BlockFormat
function block.load(name, from)
  local source = type(name) == "string"
    and files.find(files.is_path(name) and name or name .. ".lua", from, "templates/blocks")
  if not source then
    errors.at_caller("there is no block format '%s'; give a file's path, or one of %s", name,
      table.concat(files.shipped_names("^templates/blocks/([^/]+)%.lua$"), ", "))
  end
  ---@cast source Source
  if loaded[source.path] then return loaded[source.path] end
  local given = sandbox.run(source,
    sandbox.environment(collections.merge(formats.types, { floating = formats.floating })))
  check(source, given)
  local made = collections.merge({ group = given.elements, zero = 0 }, given, {
    name = files.stem(source.path), source = source,
  })
  if not schemas.is_identifier(made.name) then
    errors.fail("%s: a block format's name is letters, digits and '_'", source.path)
  end
  made.fields, made.bytes = lay_out(source, given.fields)
  loaded[source.path] = setmetatable(made, BlockFormat)
  return made
end

---@param value any
---@return boolean
function block.is(value)
  return getmetatable(value) == BlockFormat
end

---A block as `decode` takes it: its fields by name, with arrays that start at 0.
---@param bytes string
---@return table
function BlockFormat:unpack(bytes)
  local values = {}
  for _, field in ipairs(self.fields) do
    local items = {}
    for index = 0, (field.count or 1) - 1 do
      items[index] = field.word.decode(bytes, 1 + field.offset + index * field.word.bytes)
    end
    values[field.name] = field.count and items or items[0]
  end
  return values
end

---Makes a reader of a matrix's elements from one of its bytes. References walk down columns, so it keeps a block.
---@param byte_at fun(i: integer, j: integer, batch: integer?): integer
---@return fun(i: integer, j: integer, batch: integer?): number
function BlockFormat:reader(byte_at)
  local held, held_first, held_j, held_batch
  return function(i, j, batch)
    local first = i // self.elements * self.bytes
    if first ~= held_first or j ~= held_j or batch ~= held_batch then
      local bytes = {}
      for index = 1, self.bytes do bytes[index] = byte_at(first + index - 1, j, batch) end
      held, held_first, held_j, held_batch = self:unpack(string.char(table.unpack(bytes))), first, j, batch
    end
    return self.decode(held, i % self.elements)
  end
end

---The size of the largest element of a few random blocks whose floating fields are all 1.
---@param random function
---@return number
function BlockFormat:reach(random)
  local largest = 0
  for _ = 1, 4 do
    local bytes = {}
    for index = 1, self.bytes do bytes[index] = random(0, 255) end
    local values = self:unpack(string.char(table.unpack(bytes)))
    for _, field in ipairs(self.fields) do
      if field.word.kind == "float" then values[field.name] = 1 end
    end
    for i = 0, self.elements - 1 do largest = math.max(largest, math.abs(self.decode(values, i))) end
  end
  return largest
end

return block
