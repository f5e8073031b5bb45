return {
  like = "char/mfma",
  devices = "AMD's CDNA 3 or later",
  needs = function(device) return between(0x940, device.gfx, 0x950) end,
  k = 32,
  a = function(lane, i) return lane % 16, lane // 16 * 8 + i end,
  b = function(lane, i) return lane // 16 * 8 + i, lane % 16 end,
  call = "__builtin_amdgcn_mfma_i32_16x16x32_i8(as_long(a), as_long(b), c, 0, 0, 0)",
}
