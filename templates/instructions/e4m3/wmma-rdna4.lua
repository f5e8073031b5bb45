return {
  like = "half/wmma-rdna4",
  factor = "e4m3",
  call = "__builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(as_int2(a), as_int2(b), c)",
}
