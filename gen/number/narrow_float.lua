-- Binary floating-point formats narrower than float, laid out as IEEE 754 does: their conversions on the host, and
-- in OpenCL. In a format without infinities the highest exponent is an ordinary one, only all ones is a NaN, and
-- what is too large becomes the largest number.
local narrow_float = {}

---@class NarrowLayout
---@field fraction_bits integer
---@field sign_bit integer
---@field lowest_exponent integer of a normal number
---@field infinities boolean
---@field overflow integer the bits, without the sign, of what is too large

---@param bytes integer
---@param fraction_bits integer
---@param infinities boolean
---@return NarrowLayout
function narrow_float.layout(bytes, fraction_bits, infinities)
  local sign_bit = 1 << (8 * bytes - 1)
  return {
    fraction_bits = fraction_bits, sign_bit = sign_bit, lowest_exponent = 2 - (sign_bit >> (fraction_bits + 1)),
    infinities = infinities, overflow = sign_bit - (infinities and 1 << fraction_bits or 2),
  }
end

---Rounds to the nearest whole number, ties to even.
---@param x number
---@return integer
function narrow_float.round(x)
  local below = math.floor(x)
  local rest = x - below
  return (rest > 0.5 or rest == 0.5 and below % 2 == 1) and below + 1 or below
end

---@param layout NarrowLayout
---@param magnitude integer bits without the sign
---@return number value as if every exponent were an ordinary one
local function value_of(layout, magnitude)
  local steps = math.max((magnitude >> layout.fraction_bits) - 1, 0)
  return 2.0 ^ (layout.lowest_exponent + steps - layout.fraction_bits) * (magnitude - (steps << layout.fraction_bits))
end

---@param layout NarrowLayout
---@return number
function narrow_float.largest(layout)
  return value_of(layout, layout.overflow - (layout.infinities and 1 or 0))
end

---@param layout NarrowLayout
---@return fun(x: number): integer to_bits
---@return fun(bits: integer): number from_bits
function narrow_float.codec(layout)
  local sign_bit, overflow, fraction_bits = layout.sign_bit, layout.overflow, layout.fraction_bits
  local limit = value_of(layout, overflow)
  local function to_bits(x)
    if x ~= x then return sign_bit - 1 end
    local double, bits = ("<i8"):unpack(("<d"):pack(x)), overflow
    if math.abs(x) < limit then -- a fraction that rounds up carries into the exponent
      local exponent = math.max((double >> 52 & 0x7ff) - 1023, layout.lowest_exponent)
      bits = ((exponent - layout.lowest_exponent) << fraction_bits)
        + narrow_float.round(math.abs(x) * 2.0 ^ (fraction_bits - exponent))
    end
    return double < 0 and bits | sign_bit or bits
  end
  local function from_bits(bits)
    local sign, magnitude = bits & sign_bit == 0 and 1 or -1, bits & ~sign_bit
    if magnitude > overflow then return 0 / 0 end
    return sign * (magnitude == overflow and layout.infinities and math.huge or value_of(layout, magnitude))
  end
  return to_bits, from_bits
end

-- Neither conversion computes with a float that is subnormal, as a device may take that for zero.
local MAGNITUDE = "(convert_uint$W($bits) & $nan)"
local WIDEN = [[as_float$W((convert_uint$W($bits) & $sign) << $to_sign | select(select(
    ($magnitude << $shift) + $rebias, as_uint$W(convert_float$W($magnitude) * 0x1p$tiniestf), $magnitude < $normal),
    $magnitude << $shift | 0x7f800000u, $magnitude >= $special))]]
local NARROW = [[
const uint$W $bits_in = as_uint$W($x), $bits_size = min($bits_in & 0x7fffffffu, $limit);
const uint$W $bits_rounded = select(($bits_size - $rebias + $below_half + ($bits_size >> $shift & 1u)) >> $shift,
    convert_uint$W(rint(as_float$W($bits_size) * 0x1p$untinyf)), $bits_size < $rebias + 0x800000u);
$bits = convert_$type$W(select($bits_rounded | ($bits_in >> $to_sign & $sign), (uint$W)($nan), isnan($x)));]]

---@param layout NarrowLayout
---@param opencl string the unsigned type that stores it
---@return fun(bits: string, W: integer|string): string widen
---@return fun(bits: string, x: string, W: integer|string): string narrow
function narrow_float.opencl(layout, opencl)
  local shift, rebias = 23 - layout.fraction_bits, (126 + layout.lowest_exponent) << 23
  local tiniest = layout.lowest_exponent - layout.fraction_bits
  local names = {
    type = opencl, shift = shift, to_sign = opencl == "uchar" and 24 or 16,
    tiniestf = tiniest .. "f", untinyf = -tiniest .. "f",
  }
  for name, bits in pairs {
    sign = layout.sign_bit, nan = layout.sign_bit - 1, normal = 1 << layout.fraction_bits, rebias = rebias,
    special = layout.overflow + (layout.infinities and 0 or 1), limit = (layout.overflow << shift) + rebias,
    below_half = (1 << shift - 1) - 1,
  } do
    names[name] = ("0x%xu"):format(bits)
  end
  local function fill(text, bits, x, W)
    names.bits, names.x, names.W = bits, x, W
    return (text:gsub("%$magnitude", MAGNITUDE):gsub("%$bits", bits):gsub("%$([%a_]+)", names))
  end
  return function(bits, W) return fill(WIDEN, bits, nil, W) end,
    function(bits, x, W) return fill(NARROW, bits, x, W) end
end

return narrow_float
