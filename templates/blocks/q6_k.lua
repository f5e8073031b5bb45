-- Each half of a block has 64 bytes of `ql`, whose low halves come first, and 32 of `qh`, which give 2 bits at a time.
return {
  description = "GGUF's Q6_K: 6 bits for each element, a scale for 16, and its factor for 256",
  elements = 256,
  group = 16,
  fields = { { "ql", uchar, 128 }, { "qh", uchar, 64 }, { "scales", char, 16 }, { "d", half } },
  decode = function(block, i)
    local low = block.ql[i // 128 * 64 + i % 64] >> i % 128 // 64 * 4 & 15
    local high = block.qh[i // 128 * 32 + i % 32] >> i % 128 // 32 * 2 & 3
    return block.d * block.scales[i // 16] * ((high << 4 | low) - 32)
  end,

  bits = 6,
  zero = 32,
  bytewise = true,
  codes = [[
const uint8 low = word8(ql + i / 128 * 64 + i % 64) >> i % 128 / 64 * 4 & 0x0f0f0f0fu;
const uint8 high = word8(qh + i / 128 * 32) >> i % 128 / 16 & 0x03030303u;
return high << 4 | low;]],
  scale = "return d * convert_float${W}(as_char${W}(convert_uchar${W}(byte${W}(scales + g))));",
}
