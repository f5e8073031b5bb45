-- The flags say that A and B are signed, and that the sums do not saturate.
return {
  like = "half/wmma-rdna4",
  factor = "char", sum = "int",
  call = "__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, as_int2(a), true, as_int2(b), c, false)",
}
