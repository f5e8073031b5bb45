return {
  like = "half/mfma",
  devices = "AMD's CDNA 1 or 2",
  needs = function(device) return any(equal(device.gfx, 0x908), equal(device.gfx, 0x90a)) end,
  factor = "char", sum = "int",
  call = "__builtin_amdgcn_mfma_i32_16x16x16i8(as_int(a), as_int(b), c, 0, 0, 0)",
}
