-- Words: the machine numbers that elements are made of, and their encoding on the host.
local formats = {}

---@class NumberFormat
---@field opencl string the OpenCL type that holds it
---@field kind "float"|"signed"|"unsigned"
---@field bytes integer
---@field fraction_bits integer 0 for an integer
---@field epsilon number the gap after 1; 0 for an integer
---@field encode fun(x: number): string
---@field decode fun(bytes: string, position: integer): number
---@field widen? fun(bits: string, W: integer|string): string the float vector that a variable of raw words stands for
---@field narrow? fun(bits: string, x: string, W: integer|string): string a statement that rounds floats into one

---Rounds to the nearest whole number, ties to even.
---@param x number
---@return integer
local function round(x)
  local below = math.floor(x)
  local rest = x - below
  return (rest > 0.5 or rest == 0.5 and below % 2 == 1) and below + 1 or below
end

---The bits of a binary floating-point format narrower than double, laid out as IEEE 754 does.
---@param bytes integer
---@param fraction_bits integer
---@return fun(x: number): string encode
---@return fun(bytes: string, position: integer): number decode
local function narrow_codec(bytes, fraction_bits)
  local format, sign_bit = "<I" .. bytes, 1 << (8 * bytes - 1)
  local infinity = sign_bit - (1 << fraction_bits)
  local lowest_exponent = 1 - (infinity >> (fraction_bits + 1))
  local function encode(x)
    if x ~= x then return format:pack(sign_bit - 1) end
    local double = ("<i8"):unpack(("<d"):pack(x))
    local exponent = math.max((double >> 52 & 0x7ff) - 1023, lowest_exponent)
    local bits = infinity
    if exponent <= 1 - lowest_exponent then -- a fraction that rounds up carries into the exponent
      bits = ((exponent - lowest_exponent) << fraction_bits) + round(math.abs(x) * 2.0 ^ (fraction_bits - exponent))
    end
    return format:pack(double < 0 and bits | sign_bit or bits)
  end
  local function decode(text, position)
    local bits = format:unpack(text, position)
    local sign, magnitude = bits & sign_bit == 0 and 1 or -1, bits & ~sign_bit
    if magnitude >= infinity then return magnitude == infinity and sign * math.huge or 0 / 0 end
    local steps = math.max((magnitude >> fraction_bits) - 1, 0)
    return sign * 2.0 ^ (lowest_exponent + steps - fraction_bits) * (magnitude - (steps << fraction_bits))
  end
  return encode, decode
end

---@param format string for `string.pack`
---@return fun(x: number): string encode
---@return fun(bytes: string, position: integer): number decode
local function packed_codec(format)
  return function(x) return format:pack(x) end, function(text, position) return (format:unpack(text, position)) end
end

---A floating-point word. One that OpenCL cannot compute in gives `widen` and `narrow`.
---@param fields { opencl: string, bytes: integer, fraction_bits: integer, widen: function?, narrow: function? }
---@return NumberFormat
function formats.floating(fields)
  local made = fields --[[@as NumberFormat]]
  made.kind, made.epsilon = "float", 2.0 ^ -fields.fraction_bits
  if fields.widen then
    made.encode, made.decode = narrow_codec(fields.bytes, fields.fraction_bits)
  else
    made.encode, made.decode = packed_codec(fields.bytes == 4 and "<f" or "<d")
  end
  return made
end

---@param opencl string
---@param kind "signed"|"unsigned"
---@param bytes integer
---@return NumberFormat
local function integer(opencl, kind, bytes)
  local _, decode = packed_codec((kind == "signed" and "<i" or "<I") .. bytes)
  local function encode(x) return ("<i8"):pack(math.tointeger(x) or round(x)):sub(1, bytes) end
  return {
    opencl = opencl, kind = kind, bytes = bytes, fraction_bits = 0, epsilon = 0, encode = encode, decode = decode,
  }
end

---OpenCL's own types. Half goes through vload_half and vstore_half, which need no extension.
---@type table<string, NumberFormat>
formats.types = {
  float = formats.floating { opencl = "float", bytes = 4, fraction_bits = 23 },
  double = formats.floating { opencl = "double", bytes = 8, fraction_bits = 52 },
  half = formats.floating {
    opencl = "ushort", bytes = 2, fraction_bits = 10,
    widen = function(bits, W) return ("vload_half%s(0, (const half *)&%s)"):format(W, bits) end,
    narrow = function(bits, x, W) return ("vstore_half%s(%s, 0, (half *)&%s);"):format(W, x, bits) end,
  },
}
for name, bytes in pairs { char = 1, short = 2, int = 4, long = 8 } do
  formats.types[name] = integer(name, "signed", bytes)
  formats.types["u" .. name] = integer("u" .. name, "unsigned", bytes)
end

return formats
