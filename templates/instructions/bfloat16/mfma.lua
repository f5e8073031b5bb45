return {
  like = "half/mfma",
  devices = "AMD's CDNA 2 or later",
  needs = function(device) return any(equal(device.gfx, 0x90a), between(0x940, device.gfx, 0x950)) end,
  factor = "bfloat16",
  call = "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k(as_short4(a), as_short4(b), c, 0, 0, 0)",
}
