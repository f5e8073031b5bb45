-- The words in which a spec declares its arguments: scalar, vector, matrix, inout and so on.
local collections = require "gen.base.collections"
local element = require "gen.number.element"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local files = require "gen.base.files"
local npy = require "gen.number.npy"
local precisions = require "gen.number.precision"
local schemas = require "gen.base.schema"

local argument = {}

---@alias Extent string|Expression|fun(s: table): Expression

---@class Region
---@field where? fun(s: table, i: Expression, j: Expression): Expression
---@field value? fun(x: any, s: table): any without it the region holds poison

---@class DataFile
---@field path string
---@field bytes string the elements, dense and little-endian; or a .npy file
---@field converted table<string, string> the elements of the latter, for each buffer that it has filled
---@field where string

---@class Argument
---@field name string
---@field kind "scalar"|"array"|"vector"|"matrix"
---@field access "in"|"inout"|"out"
---@field rows Extent a vector is one row, so that its increment is a leading dimension
---@field columns Extent
---@field batches Extent?
---@field inner Extent? a tensor's batches come in sets of so many
---@field outer Extent? and there are so many sets
---@field given string? the integer that says whether an optional buffer is there
---@field in_place string? the output that may be the same elements
---@field type string|Element|nil one of the precision's roles, an OpenCL type, or a type that the spec has made
---@field image string? such as "image2d", if it is one
---@field unread? fun(s: table): Expression when its contents must not be looked at
---@field regions Region[]? how test data is made
---@field contents function|DataFile|nil each element of the test data, in place of samples
---@field constant any the value of a scalar, or of every element
---@field on_host boolean? whether callers pass it in host memory
---@field offsets_of string? the buffer whose batches it places
---@field blocks? fun(s: table): BlockFormat if its columns are stored in blocks
---@field where string
local Argument = {}
Argument.__index = Argument

local ROLES = { "input", "output", "accumulator", "scalar", "real" }

---@param value any
---@return boolean
function argument.is(value)
  return getmetatable(value) == Argument
end

---@param kind string
---@param name any
---@param rows any
---@param columns any
---@return Argument
local function declare(kind, name, rows, columns)
  if not schemas.is_identifier(name) then
    errors.at_caller("a %s needs a name that C would accept, not %s", kind, name)
  end
  if not (rows and columns) then errors.at_caller("the %s '%s' lacks a size", kind, name) end
  return setmetatable({
    name = name, kind = kind, access = "in", rows = rows, columns = columns, where = errors.caller(),
  }, Argument)
end

---@param buffer any
---@param fields table
---@return Argument
local function amend(buffer, fields)
  if not argument.is(buffer) then errors.at_caller("expected an array, a vector or a matrix") end
  return setmetatable(collections.merge(buffer, fields), Argument)
end

---@param given Argument
---@param with any regions, a function of the indices, a file or a value
---@return Argument
local function filled(given, with)
  local is_value = type(with) == "number" or type(with) == "table" and type(with[1]) == "number"
    or type(with) == "table" and type(next(with)) == "string" and with[1] == nil and type(with.bytes) ~= "string"
  if is_value then return amend(given, { constant = with, regions = { { value = function() return with end } } }) end
  if type(with) ~= "function" and type(with) ~= "table" or argument.is(given) and given.kind == "scalar" then
    errors.at_caller("a scalar is filled with a number; a buffer also by a function, from_file or a list of regions")
  end
  return amend(given, (type(with) == "function" or with.bytes) and { contents = with } or { regions = with })
end

---Reads a file of elements that a spec names.
---@param name string
---@param from Source
---@param where string
---@param read Source[] gains it
---@return DataFile
function argument.from_file(name, from, where, read)
  local path = files.beside(from, name)
  local bytes, message = files.bytes(path)
  if not bytes then errors.fail("%s: %s", where, message) end
  read[#read + 1] = { path = path, text = bytes, shipped = false }
  return { path = path, bytes = bytes, where = where, converted = {} }
end

---The words for arrays that C functions take in host memory.
argument.host_vocabulary = {
  host_array = function(name, length)
    return amend(declare("array", name, length, 1), { on_host = true, type = "scalar" })
  end,
  offsets_of = function(buffer_name, batches)
    local offsets = declare("array", type(buffer_name) == "string" and buffer_name .. "_offsets", batches, 1)
    return filled(amend(offsets, { on_host = true, offsets_of = buffer_name, type = "long" }), 0)
  end,
}

---@param extent Extent
---@param s table
---@return Expression
local function resolve(extent, s)
  if type(extent) == "string" then return expression.of(s[extent]) end
  return expression.of(type(extent) == "function" and extent(s) or extent)
end

---The words for buffers as neural networks have them.
argument.tensor_vocabulary = {
  tensor = function(name, rows, columns, inner, outer)
    if not (inner and outer) then errors.at_caller("a tensor needs a name and four extents") end
    local function batches(s) return resolve(inner, s) * resolve(outer, s) end
    return amend(declare("matrix", name, rows, columns), { inner = inner, outer = outer, batches = batches })
  end,
  optional = function(buffer, given)
    local function is_absent(s) return expression.vocabulary.equal(s[given], 0) end
    return amend(buffer, { given = given or false, unread = is_absent })
  end,
  in_place = function(buffer, output_name) return amend(buffer, { in_place = output_name or false }) end,
}

---Refuses an optional buffer or one in place that names nothing suitable.
---@param arguments Argument[]
---@param integers table
function argument.check_links(arguments, integers)
  for _, each in ipairs(arguments) do
    local is_input = each.access == "in" and each.kind ~= "scalar" and not (each.on_host or each.image)
    local output = collections.filter(arguments, function(other) return other.name == each.in_place end)[1]
    if each.given ~= nil and not (is_input and integers[each.given]) then
      errors.fail("%s: 'optional' needs an input buffer, and the name of one of the spec's integers", each.where)
    elseif each.in_place ~= nil and not (is_input and output and output.access ~= "in") then
      errors.fail("%s: 'in_place' needs an input buffer, and the name of an output", each.where)
    end
  end
end

---Refuses host arrays that the library could not check or copy.
---@param arguments Argument[]
function argument.check_host_arrays(arguments)
  for _, each in ipairs(arguments) do
    local placed = collections.filter(arguments, function(other) return other.name == each.offsets_of end)[1]
    if each.on_host and (each.access ~= "in" or each.batches) then
      errors.fail("%s: %s is in host memory, so it can be neither written nor batched", each.where, each.name)
    elseif each.offsets_of
      and not (placed and placed.kind ~= "array" and placed.batches == each.rows and each.type == "long") then
      errors.fail("%s: %s needs a vector or a matrix %s with as many batches", each.where, each.name, each.offsets_of)
    end
  end
end

argument.vocabulary = {
  scalar = function(name) return declare("scalar", name, 1, 1) end,
  array = function(name, length) return declare("array", name, length, 1) end,
  vector = function(name, length) return declare("vector", name, 1, length) end,
  matrix = function(name, rows, columns) return declare("matrix", name, rows, columns) end,
  batched = function(buffer, batches) return amend(buffer, { batches = batches }) end,
  inout = function(buffer) return amend(buffer, { access = "inout" }) end,
  output = function(buffer) return amend(buffer, { access = "out" }) end,
  unread = function(buffer, condition) return amend(buffer, { unread = condition }) end,
  filled = filled,
  typed = function(buffer, name)
    local is_known = element.is(name) or element.named(name) or collections.index_of(ROLES, name)
    local word = not is_known and precisions.format(name)
    if not (is_known or word) then
      errors.at_caller("unknown type '%s': give %s, an OpenCL type such as int4, or a number format such as e4m3", name,
        table.concat(ROLES, ", "))
    end
    return amend(buffer, { type = word and element.new(word.opencl, word, {}) or name })
  end,
}

---@param name string
---@return Argument
function Argument:renamed(name)
  return amend(self, { name = name })
end

---@param precision Precision
---@return Element
function Argument:element(precision)
  if element.is(self.type) then return self.type --[[@as Element]] end
  local role = self.kind == "scalar" and "scalar" or self.access == "in" and "input" or "output"
  if self.type ~= "real" then return element.named(self.type) or precision[self.type or role] end
  local whole = precision[role]
  return whole.parts == 1 and whole or element.new(whole.word.opencl, whole.word, {})
end

---@param s table the problem, symbolic or not
---@return Expression rows
---@return Expression columns
---@return Expression batches
function Argument:shape(s)
  return errors.with_location(self.where, nil, function()
    return resolve(self.rows, s), resolve(self.columns, s), resolve(self.batches or 1, s)
  end)
end

---A tensor's last two extents.
---@param s table
---@return Expression inner
---@return Expression outer
function Argument:batch_shape(s)
  return errors.with_location(self.where, nil, function() return resolve(self.inner, s), resolve(self.outer, s) end)
end

---Refuses a file that does not hold exactly this buffer's elements.
---@param file DataFile
---@param precision Precision
---@param s table
---@return string bytes
function Argument:bytes_from(file, precision, s)
  local rows, columns, batches = self:shape(s)
  local count, size = rows * columns * batches, self:element(precision).bytes
  if npy.is(file.path, file.bytes) then
    -- The axes of an image or a tensor are NumPy's usual ones, of which the last varies fastest.
    local is_column_major = not (self.image or self.inner)
    local key = table.concat({ self.name, rows, columns, batches }, " ")
    local plane = self.kind == "matrix" and (is_column_major and { rows, columns } or { columns, rows }) or nil
    file.converted[key] = file.converted[key] or errors.with_location(
      ("%s: %s cannot be %s"):format(file.where, file.path, self.name), nil, npy.elements, file.bytes,
      self:element(precision), { count = count, plane = plane, is_column_major = is_column_major })
    return file.converted[key]
  end
  if #file.bytes ~= count * size then
    errors.fail("%s: %s has %d bytes, but in this problem %s is %d raw elements of %d bytes each",
      file.where, file.path, #file.bytes, self.name, count, size)
  end
  return file.bytes
end

---@param name string of a tensor
---@return string
function argument.outer_stride(name)
  return name .. "_outer_stride"
end

---What a buffer's companions are called: `A_offset`, `lda`, `incx`, `A_stride`.
---@param name string
---@param kind string
---@return { offset: string, ld: string, stride: string }
function argument.companions(name, kind)
  local step = kind == "vector" and "inc" or "ld"
  return {
    offset = name .. "_offset", ld = #name == 1 and step .. name:lower() or name .. "_" .. step,
    stride = name .. "_stride",
  }
end

return argument
