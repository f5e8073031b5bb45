-- The flags say that A and B are signed, and that the sums do not saturate.
return {
  like = "half/wmma-rdna3",
  factor = "char", sum = "int",
  call = "__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, as_int4(a), true, as_int4(b), c, false)",
}
