-- AMD's manual numbers a lane's terms in runs of four. Any numbering that A and B share gives the same sums.
return {
  devices = "AMD's RDNA 4",
  needs = function(device) return between(0x1200, device.gfx, 0x120f) end,
  extensions = { "cl_amd_device_attribute_query", "cl_khr_fp16" }, -- only AMD's own compiler has the builtins
  most_sums = 64,
  m = 16, n = 16, k = 16, lanes = 32,
  factor = "half", sum = "float",
  a = function(lane, i) return lane % 16, lane // 16 * 8 + i end,
  b = function(lane, i) return lane // 16 * 8 + i, lane % 16 end,
  c = function(lane, i) return lane // 16 * 8 + i, lane % 16 end,
  call = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as_half8(a), as_half8(b), c)",
}
