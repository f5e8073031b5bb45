return {
  devices = "NVIDIA's SM 8.0 or later",
  needs = function(device) return at_most(80, device.sm) end,
  proven = true,
  m = 16, n = 8, k = 16, lanes = 32,
  factor = "half", sum = "float",
  a = function(lane, i) return lane // 4 + i // 2 % 2 * 8, lane % 4 * 2 + i % 2 + i // 4 * 8 end,
  b = function(lane, i) return lane % 4 * 2 + i % 2 + i // 2 * 8, lane // 4 end,
  c = function(lane, i) return lane // 4 + i // 2 * 8, lane % 4 * 2 + i % 2 end,
  ptx = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {C}, {A}, {B}, {C};",
  ldmatrix = true, cp_async = true,
}
