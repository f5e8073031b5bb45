-- The low halves of the bytes are the first 16 elements, and the high halves the rest.
return {
  description = "GGUF's Q4_0: 4 bits for each element, and a scale for 32",
  elements = 32,
  fields = { { "d", half }, { "qs", uchar, 16 } },
  decode = function(block, i) return block.d * ((block.qs[i % 16] >> i // 16 * 4 & 15) - 8) end,

  bits = 4,
  zero = 8,
  bytewise = true,
  codes = "return nibbles(word4(qs));",
  scale = "return d;",
}
