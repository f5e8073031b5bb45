-- Structs: elements with named fields, laid out as OpenCL C lays them out. On the host a struct is a table of its
-- fields, and an array in it counts from 0.
local collections = require "gen.base.collections"
local element = require "gen.number.element"
local errors = require "gen.base.errors"
local schemas = require "gen.base.schema"

local MAX_BYTES = 1024

---@class StructField
---@field name string
---@field element Element
---@field count integer? if it is an array
---@field offset integer

---@class Struct: Element its `word` is its least precise floating one, or else its first
---@field fields StructField[]
---@field alignment integer
---@field all_leaves Leaf[]
local Struct = {}
Struct.__index = Struct

local Record = { __index = function(_, name) errors.at_caller("the struct has no field '%s'", name) end }
local Array = {
  __index = function(_, index) errors.at_caller("the array has no element %s; indices start at 0", index) end,
}

---@param fields StructField[]
---@return fun(...: number): table
local function joiner(fields)
  return function(...)
    local parts, taken, record = { ... }, 0, {}
    local function take(field)
      taken = taken + field.element.parts
      return field.element.host.join(table.unpack(parts, taken - field.element.parts + 1, taken))
    end
    for _, field in ipairs(fields) do
      record[field.name] = field.count and setmetatable({}, Array) or take(field)
      for index = 0, (field.count or 0) - 1 do record[field.name][index] = take(field) end
    end
    return setmetatable(record, Record)
  end
end

---Refuses a key that is neither a place in the list nor one of these, as it is likely to be misspelt.
---@param given table
---@param known string[]
---@param what string
local function check_keys(given, known, what)
  for key in collections.sorted(given) do
    if type(key) == "string" and not collections.index_of(known, key) then
      errors.at_caller("%s has no '%s'; it takes %s", what, key, table.concat(known, ", "))
    end
  end
end

---An array may also be given as a list, and a number stands for that number in every part.
---@param name string
---@param fields StructField[]
---@return function
local function splitter(name, fields)
  local function item(x, key, field)
    return type(x) ~= "table" and x or rawget(x, key) or errors.at_caller("this %s lacks %s%s", name, field.name,
      key == field.name and "" or ("[%d]"):format(key))
  end
  local names = collections.map(fields, function(field) return field.name end)
  return function(x)
    local parts = {}
    for _, field in ipairs(fields) do
      local value = item(x, field.name, field)
      local first = type(value) == "table" and rawget(value, 0) == nil and 1 or 0
      for index = first, first + (field.count or 1) - 1 do
        collections.append(parts, { field.element.host.split(field.count and item(value, index, field) or value) })
      end
    end
    if type(x) == "table" and getmetatable(x) ~= Record then check_keys(x, names, name) end
    return table.unpack(parts)
  end
end

---@param given any `{ name, type, count, offset = }`
---@param after integer the end of the field before it
---@param packed boolean?
---@return StructField
---@return integer alignment
local function read_field(given, after, packed)
  local name, type_name, count = table.unpack(type(given) == "table" and given or {})
  local own = element.is(type_name) and type_name or element.named(type_name)
  if not (schemas.is_identifier(name) and own) or count and not (math.type(count) == "integer" and count > 0) then
    errors.at_caller('a field is a name, a type and perhaps a count, as in { "qs", "uchar", 16 }')
  end
  ---@cast own Struct
  check_keys(given, { "offset" }, "the field " .. name)
  local alignment = packed and 1 or own.alignment or own.bytes
  local offset = given.offset or -(-after // alignment) * alignment
  if math.type(offset) ~= "integer" or offset < after then
    errors.at_caller("the offset of %s must be a whole number, from %d", name, after)
  elseif math.max(offset, count or 1) > MAX_BYTES then
    errors.at_caller("a struct is limited to %d bytes", MAX_BYTES)
  end
  return { name = name, element = own, count = count, offset = offset }, alignment
end

---@param fields StructField[]
---@return Leaf[]
local function list_leaves(fields)
  local leaves = {}
  for _, field in ipairs(fields) do
    for index = 0, (field.count or 1) - 1 do
      for _, leaf in ipairs(field.element:leaves()) do
        leaves[#leaves + 1] = {
          word = leaf.word, offset = field.offset + index * field.element.bytes + leaf.offset, field = field.name,
          is_packed = leaf.is_packed or field.count ~= nil and leaf.word.bytes == 1,
        }
      end
    end
  end
  return leaves
end

---@return Leaf[]
function Struct:leaves()
  return self.all_leaves
end

---@param x any
---@return string
function Struct:encode(x)
  local parts, pieces, size = { self.host.split(x) }, {}, 0
  for index, leaf in ipairs(self.all_leaves) do
    pieces[index] = ("\0"):rep(leaf.offset - size) .. leaf.word.encode(parts[index])
    size = leaf.offset + leaf.word.bytes
  end
  return table.concat(pieces) .. ("\0"):rep(self.bytes - size)
end

---@param bytes string
---@param position integer
---@return table
function Struct:decode(bytes, position)
  local parts = {}
  for index, leaf in ipairs(self.all_leaves) do parts[index] = leaf.word.decode(bytes, position + leaf.offset) end
  return self.host.join(table.unpack(parts))
end

---@param next_part fun(part: integer): number
---@return table
function Struct:compose(next_part)
  return self.host.join(table.unpack(collections.map(self.all_leaves, function(_, part) return next_part(part) end)))
end

---Rounding is allowed only in floating fields, so those alone have a size, and integers that differ are infinitely far
---apart. The library does the same.
---@param a any
---@param b any
---@return number
function Struct:distance(a, b)
  local left, right, largest = { self.host.split(a) }, { self.host.split(b or 0) }, 0
  for index, leaf in ipairs(self.all_leaves) do
    local difference = math.abs(left[index] - right[index])
    if leaf.word.kind ~= "float" then difference = b and difference ~= 0 and math.huge or 0 end
    largest = difference == difference and math.max(largest, difference) or math.huge
  end
  return largest
end
Struct.magnitude = Struct.distance

---A C function takes the address of the program's own struct.
---@return string
function Struct.c_type()
  return "void"
end

---@return any[]
function Struct:describe()
  return collections.append({ "struct", self.bytes }, collections.map(self.fields, function(field)
    return { "field", field.name, field.offset, field.count or 1, field.element:describe() }
  end))
end

---The word `struct`.
---@param name any the type's name in OpenCL
---@param given any a list of fields, and perhaps `packed` or `bytes`
---@return Struct
return function(name, given)
  if type(name) ~= "string" or not name:match("^[%a_][%w_ ]*$") or type(given) ~= "table" or #given == 0 then
    errors.at_caller("struct takes the type's name and a list of fields")
  end
  check_keys(given, { "packed", "bytes" }, "a struct's list")
  local fields, seen, size, alignment = {}, {}, 0, 1
  for index, each in ipairs(given) do
    local field, aligned = read_field(each, size, given.packed)
    if seen[field.name] then errors.at_caller("%s has the field %s twice", name, field.name) end
    fields[index], seen[field.name], alignment = field, true, math.max(alignment, aligned)
    size = field.offset + (field.count or 1) * field.element.bytes
  end
  local bytes = given.bytes or -(-size // alignment) * alignment
  if math.type(bytes) ~= "integer" or bytes < size then errors.at_caller("its fields take %d bytes", size) end
  if bytes > MAX_BYTES then errors.at_caller("a struct is limited to %d bytes", MAX_BYTES) end
  local leaves = list_leaves(fields)
  local word = leaves[1].word
  for _, leaf in ipairs(leaves) do word = leaf.word.epsilon > word.epsilon and leaf.word or word end
  return setmetatable({
    opencl = name, fields = fields, all_leaves = leaves, word = word, parts = #leaves, padding = 0, summed = false,
    bytes = bytes, alignment = alignment, host = { join = joiner(fields), split = splitter(name, fields) },
  }, Struct)
end
