return {
  like = "half/wmma-rdna4",
  factor = "bfloat16",
  call = "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(as_short8(a), as_short8(b), c)",
}
