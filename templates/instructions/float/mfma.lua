-- It multiplies whole floats, so single stays true single.
return {
  like = "half/mfma",
  k = 4,
  factor = "float",
  a = function(lane) return lane % 16, lane // 16 end,
  b = function(lane) return lane // 16, lane % 16 end,
  call = "__builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c, 0, 0, 0)",
}
