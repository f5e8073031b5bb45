return {
  devices = "AMD's CDNA",
  needs = function(device)
    return any(equal(device.gfx, 0x908), equal(device.gfx, 0x90a), between(0x940, device.gfx, 0x950))
  end,
  extensions = { "cl_amd_device_attribute_query", "cl_khr_fp16" }, -- only AMD's own compiler has the builtins
  m = 16, n = 16, k = 16, lanes = 64,
  factor = "half", sum = "float",
  a = function(lane, i) return lane % 16, lane // 16 * 4 + i end,
  b = function(lane, i) return lane // 16 * 4 + i, lane % 16 end,
  c = function(lane, i) return lane // 16 * 4 + i, lane % 16 end,
  call = "__builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(a), as_half4(b), c, 0, 0, 0)",
}
