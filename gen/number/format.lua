-- Words: the machine numbers that elements are made of, and their encoding on the host.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local narrow_float = require "gen.number.narrow_float"
local schemas = require "gen.base.schema"

local formats = {}

---@class NumberFormat
---@field name string by which forms know it; empty if it has none
---@field opencl string the OpenCL type that holds it
---@field kind "float"|"signed"|"unsigned"
---@field bytes integer
---@field fraction_bits integer 0 for an integer
---@field epsilon number the gap after 1; 0 for an integer
---@field largest number? of a floating format's finite numbers
---@field infinities boolean?
---@field product_bits integer? how many of the fraction's bits a product must use, if not all
---@field from_bits? fun(bits: integer): number if it brings its own codec
---@field normalized integer[]? its least and largest values, if it is a channel that kernels see as a float
---@field encode fun(x: number): string
---@field decode fun(bytes: string, position: integer): number
---@field widen? fun(bits: string, W: integer|string): string the float vector that a variable of raw words stands for
---@field narrow? fun(bits: string, x: string, W: integer|string): string a statement that rounds floats into one

local schema = {
  name = "string?", opencl = "string?", bytes = "number", fraction_bits = "number", infinities = "boolean?",
  product_bits = "number?", widen = "function?", narrow = "function?", to_bits = "function?", from_bits = "function?",
}

local STORAGE = { [1] = "uchar", [2] = "ushort", [4] = "float", [8] = "double" }
local NATIVE = {
  [4] = { fraction_bits = 23, packed = "<f", largest = 0x1.fffffep127 },
  [8] = { fraction_bits = 52, packed = "<d", largest = 0x1.fffffffffffffp1023 },
}

---@param format string for `string.pack`
---@return fun(x: number): string encode
---@return fun(bytes: string, position: integer): number decode
local function packed_codec(format)
  return function(x) return format:pack(x) end, function(text, position) return (format:unpack(text, position)) end
end

---@param fields table
---@return string? problem
local function fault_of(fields)
  local mismatch = schemas.mismatch(fields, schema, "a floating format")
  if mismatch then return mismatch end
  if math.type(fields.bytes) ~= "integer" or not STORAGE[fields.bytes] then return "'bytes' is 1, 2, 4 or 8" end
  local exponent_bits, native = 8 * fields.bytes - 1 - fields.fraction_bits, NATIVE[fields.bytes]
  if math.type(exponent_bits) ~= "integer" or fields.fraction_bits < 0 or exponent_bits < 2 or exponent_bits > 11 then
    return "'fraction_bits' must leave a sign, and 2 to 11 bits for the exponent"
  end
  if (fields.to_bits == nil) ~= (fields.from_bits == nil) or fields.narrow and not fields.widen then
    return "'to_bits' goes with 'from_bits', and 'narrow' with 'widen'"
  end
  if fields.product_bits and not (fields.product_bits >= 1 and fields.product_bits <= fields.fraction_bits) then
    return "'product_bits' is from 1 to 'fraction_bits'"
  end
  local is_usual = native and fields.fraction_bits == native.fraction_bits and fields.infinities ~= false
    or not native and exponent_bits <= 7 and fields.fraction_bits > 0
  return not fields.widen and (fields.from_bits or not is_usual) and "this format needs 'widen' and 'narrow'" or nil
end

---@param from_bits fun(bits: integer): number
---@param bytes integer
---@return number
local function largest_decoded(from_bits, bytes)
  local largest, step = 0, 1 << 8 * (bytes - 1)
  for high = 0, 255 do
    local size = math.abs(from_bits(high * step))
    if size < math.huge then largest = math.max(largest, size) end
  end
  return largest
end

---A floating-point word. One that OpenCL cannot compute in has `widen` and `narrow`.
---@param fields table
---@return NumberFormat
function formats.floating(fields)
  local fault = fault_of(fields)
  if fault then errors.at_caller("%s", fault) end
  local made = collections.merge({ name = "", opencl = STORAGE[fields.bytes], infinities = true }, fields, {
    kind = "float", epsilon = 2.0 ^ -fields.fraction_bits,
  })
  local native = not made.widen and NATIVE[made.bytes]
  if native then
    made.largest, made.encode, made.decode = native.largest, packed_codec(native.packed)
    return made
  end
  local layout, packed = narrow_float.layout(made.bytes, made.fraction_bits, made.infinities), "<I" .. made.bytes
  local to_bits, from_bits = narrow_float.codec(layout)
  to_bits, from_bits = made.to_bits or to_bits, made.from_bits or from_bits
  function made.encode(x) return packed:pack(to_bits(x)) end
  function made.decode(text, position) return from_bits((packed:unpack(text, position))) end
  made.largest = made.from_bits and largest_decoded(from_bits, made.bytes) or narrow_float.largest(layout)
  if not made.widen then made.widen, made.narrow = narrow_float.opencl(layout, made.opencl) end
  return made
end

---@param value any
---@return boolean
function formats.is(value)
  return type(value) == "table" and type(rawget(value, "encode")) == "function"
end

---@param opencl string
---@param kind "signed"|"unsigned"
---@param bytes integer
---@return NumberFormat
local function integer(opencl, kind, bytes)
  local _, decode = packed_codec((kind == "signed" and "<i" or "<I") .. bytes)
  local function encode(x) return ("<i8"):pack(math.tointeger(x) or narrow_float.round(x)):sub(1, bytes) end
  return {
    name = opencl, opencl = opencl, kind = kind, bytes = bytes, fraction_bits = 0, epsilon = 0, encode = encode,
    decode = decode,
  }
end

---OpenCL's own types. Half goes through vload_half and vstore_half, which need no extension.
---@type table<string, NumberFormat>
formats.types = {
  float = formats.floating { name = "float", bytes = 4, fraction_bits = 23 },
  double = formats.floating { name = "double", bytes = 8, fraction_bits = 52 },
  half = formats.floating {
    name = "half", bytes = 2, fraction_bits = 10,
    widen = function(bits, W) return ("vload_half%s(0, (const half *)&%s)"):format(W, bits) end,
    narrow = function(bits, x, W) return ("vstore_half%s(%s, 0, (half *)&%s);"):format(W, x, bits) end,
  },
}
for name, bytes in pairs { char = 1, short = 2, int = 4, long = 8 } do
  formats.types[name] = integer(name, "signed", bytes)
  formats.types["u" .. name] = integer("u" .. name, "unsigned", bytes)
end

return formats
