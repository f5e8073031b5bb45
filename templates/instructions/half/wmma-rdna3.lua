-- Both halves of a wave hold all of A and B.
return {
  devices = "AMD's RDNA 3",
  needs = function(device) return between(0x1100, device.gfx, 0x11ff) end,
  extensions = { "cl_amd_device_attribute_query", "cl_khr_fp16" }, -- only AMD's own compiler has the builtins
  most_sums = 64,
  m = 16, n = 16, k = 16, lanes = 32, copies = 2,
  factor = "half", sum = "float",
  a = function(lane, i) return lane % 16, i end,
  b = function(lane, i) return i, lane % 16 end,
  c = function(lane, i) return i * 2 + lane // 16, lane % 16 end,
  call = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(a), as_half16(b), c)",
}
