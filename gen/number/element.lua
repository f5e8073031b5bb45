-- Elements: what a buffer or a scalar holds. One word, or several that a precision gives meaning to.
local collections = require "gen.base.collections"
local formats = require "gen.number.format"
local host_vector = require "gen.number.host_vector"

local element = {}

---@class HostArithmetic
---@field join fun(...: number): any a host number from its parts
---@field split fun(x: any): number ... the parts of a host number, or of a plain Lua number
---@field conj? fun(x: any): any

---@class Element
---@field opencl string its name in kernels
---@field word NumberFormat
---@field parts integer words in each element
---@field padding integer unused words after those
---@field summed boolean whether the parts add up to one number, or stand apart
---@field bytes integer
---@field host HostArithmetic
---@field fields table[]? if it is a struct
local Element = {}
Element.__index = Element

local function identity(x) return x end

---@param opencl string
---@param word NumberFormat
---@param layout { parts: string[]?, lanes: integer?, summed: boolean?, host: HostArithmetic? }
---@return Element
function element.new(opencl, word, layout)
  local parts = layout.parts and #layout.parts or layout.lanes or 1
  local padding = parts == 3 and 1 or 0
  return setmetatable({
    opencl = opencl, word = word, parts = parts, padding = padding, summed = layout.summed or false,
    bytes = (parts + padding) * word.bytes, host = layout.host or { join = identity, split = identity },
  }, Element)
end

local WIDTHS = { [""] = 1, ["2"] = 2, ["3"] = 3, ["4"] = 4, ["8"] = 8, ["16"] = 16 }

---The element of an OpenCL type, such as `uint` or `float4`.
---@param name any
---@return Element?
function element.named(name)
  local base, digits = tostring(name):match("^(%a+)(%d*)$")
  local word, width = formats.types[base], WIDTHS[digits]
  return word and width and element.new(name, word, {
    lanes = width, host = width > 1 and host_vector.host(width) or nil,
  })
end

---@param value any
---@return boolean
function element.is(value)
  return type(value) == "table" and rawget(value, "opencl") ~= nil and value.leaves ~= nil
end

---@class Leaf
---@field word NumberFormat
---@field offset integer
---@field field string? the struct's field that it is in
---@field is_packed boolean? whether it is in an array of bytes, which may well hold several numbers each

---The word and the place of each part that `host.split` gives.
---@return Leaf[]
function Element:leaves()
  local leaves = {}
  for part = 1, self.parts do leaves[part] = { word = self.word, offset = (part - 1) * self.word.bytes } end
  return leaves
end

---@param x any
---@return string
function Element:encode(x)
  local padding = ("\0"):rep(self.padding * self.word.bytes)
  return table.concat(collections.map({ self.host.split(x) }, self.word.encode)) .. padding
end

---@param bytes string
---@param position integer
---@return any
function Element:decode(bytes, position)
  local parts = {}
  for part = 1, self.parts do parts[part] = self.word.decode(bytes, position + (part - 1) * self.word.bytes) end
  return self.host.join(table.unpack(parts))
end

---A host number whose independent parts are drawn from `next_part`.
---@param next_part fun(part: integer): number
---@return any
function Element:compose(next_part)
  local parts = {}
  for part = 1, self.parts do parts[part] = (part == 1 or not self.summed) and next_part(part) or 0 end
  return self.host.join(table.unpack(parts))
end

---The size of the largest part; infinite for NaN.
---@param x any
---@return number
function Element:magnitude(x)
  local largest = 0
  for _, part in ipairs { self.host.split(x) } do
    largest = part == part and math.max(largest, math.abs(part)) or math.huge
  end
  return largest
end

---@param a any
---@param b any
---@return number
function Element:distance(a, b)
  return self:magnitude(a - b)
end

---The type that C programs use for it.
---@return string
function Element:c_type()
  local opencl = self.word.opencl
  if self.parts == 1 and (opencl == "float" or opencl == "double") then return opencl end
  return "cl_" .. opencl .. (self.parts > 1 and self.parts or "")
end

---Enough for the library to decode it. A byte with a codec of its own goes with its 256 values, as floats.
---@return any[]
function Element:describe()
  local word, values = self.word, {}
  for bits = 0, word.from_bits and word.bytes == 1 and 255 or -1 do
    values[bits + 1] = ("<f"):pack(word.from_bits(bits))
  end
  return {
    "element", word.infinities == false and "finite" or word.kind, word.bytes, word.fraction_bits, self.parts,
    self.summed, self.padding, values[1] and table.concat(values),
  }
end

return element
