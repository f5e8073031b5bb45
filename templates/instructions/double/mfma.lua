-- Unlike those of the narrower types, a lane's sums are not in adjacent rows.
return {
  like = "float/mfma",
  devices = "AMD's CDNA 2 or later",
  needs = function(device) return any(equal(device.gfx, 0x90a), between(0x940, device.gfx, 0x950)) end,
  factor = "double", sum = "double",
  c = function(lane, i) return i * 4 + lane // 16, lane % 16 end,
  call = "__builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, 0, 0, 0)",
}
