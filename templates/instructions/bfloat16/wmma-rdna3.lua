return {
  like = "half/wmma-rdna3",
  factor = "bfloat16",
  call = "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(as_short16(a), as_short16(b), c)",
}
