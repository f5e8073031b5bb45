-- Each group has a scale and a minimum of 6 bits. For groups 0 to 3 they are the low bits of the first four bytes of
-- `scales`, and of the next four. Groups 4 to 7 have the high bits of those, above the halves of the last four bytes.
-- A run of 32 bytes of `qs` holds one group in its low halves, and the next in its high halves.

---@param scales integer[]
---@param g integer
---@param which integer 0 for the scale, and 1 for the minimum
---@return integer
local function six_bits(scales, g, which)
  local own = scales[4 * which + g % 4]
  return g < 4 and own & 63 or own >> 6 << 4 | scales[8 + g % 4] >> 4 * which & 15
end

local SIX_BITS = [[
const uint${W} place = g % 4 * 8, low = g / 4 * 15; // the bits that come from the last bytes
const uint${W} own = (uint${W})(word(scales + 4 * WHICH)) >> (place + g / 4 * 2);
const uint${W} rest = (uint${W})(word(scales + 8)) >> (place + 4 * WHICH);
return FACTOR * convert_float${W}(as_int${W}((own & (63 - low)) | (rest & low)));]]

return {
  description = "GGUF's Q4_K: 4 bits for each element, a scale and a minimum for 32, and their factors for 256",
  elements = 256,
  group = 32,
  fields = { { "d", half }, { "dmin", half }, { "scales", uchar, 12 }, { "qs", uchar, 128 } },
  decode = function(block, i)
    local g = i // 32
    local code = block.qs[g // 2 * 32 + i % 32] >> g % 2 * 4 & 15
    return block.d * six_bits(block.scales, g, 0) * code - block.dmin * six_bits(block.scales, g, 1)
  end,

  bits = 4,
  bytewise = true,
  codes = "return word8(qs + i / 64 * 32) >> i % 64 / 8 & 0x0f0f0f0fu;",
  scale = SIX_BITS:gsub("%u%u+", { WHICH = 0, FACTOR = "d" }),
  offset = SIX_BITS:gsub("%u%u+", { WHICH = 1, FACTOR = "dmin" }),
}
