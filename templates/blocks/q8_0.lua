return {
  description = "GGUF's Q8_0: a signed byte for each element, and a scale for 32",
  elements = 32,
  fields = { { "d", half }, { "qs", char, 32 } },
  decode = function(block, i) return block.d * block.qs[i] end,

  bits = 8,
  zero = 128,
  bytewise = true,
  codes = "return word8(qs) ^ 0x80808080u;",
  scale = "return d;",
}
