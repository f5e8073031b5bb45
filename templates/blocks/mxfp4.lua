-- OCP's E2M1 numbers, placed as in Q4_0. As in GGUF, the scale is half of the E8M0 number and the elements are twice
-- theirs. So the elements are whole, and a scale of all ones is a number like the others.
local DOUBLED = { [0] = 0, 1, 2, 3, 4, 6, 8, 12 }

local half_of_e8m0 = floating {
  bytes = 1,
  fraction_bits = 0,
  from_bits = function(bits) return 2.0 ^ (bits - 128) end,
  to_bits = function(x) return math.max(math.ceil(math.log(math.abs(x), 2)) + 128, 0) end,
  widen = function(bits, W)
    return (("as_floatW(select((E - 1) << 23, (uintW)(1 << 21) << E, E < 2))"):gsub("E", "convert_uintW(B)")
      :gsub("%u", { B = bits, W = W }))
  end,
}

return {
  description = "GGUF's MXFP4: a float of 4 bits for each element, and a power of two for 32",
  elements = 32,
  fields = { { "e", half_of_e8m0 }, { "qs", uchar, 16 } },
  decode = function(block, i)
    local code = block.qs[i % 16] >> i // 16 * 4 & 15
    return block.e * (code < 8 and DOUBLED[code] or -DOUBLED[code - 8])
  end,

  bits = 5,
  zero = 12,
  bytewise = true,
  codes = [[
// Four at a time. From 4 on the sizes go up by two, and 7 stands for two more still.
const uint8 q = nibbles(word4(qs)), high = q >> 2 & 0x01010101u, negative = q >> 3 & 0x01010101u;
const uint8 above = q & (high | high << 1), size = (q & 0x07070707u) + above + (above & above << 1);
return ((size ^ ((negative << 5) - negative)) + negative + 0x0c0c0c0cu) & 0x1f1f1f1fu;]],
  scale = "return e;",
}
