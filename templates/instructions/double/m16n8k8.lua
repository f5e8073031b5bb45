return {
  devices = "NVIDIA's SM 9.0 or later",
  needs = function(device) return at_most(90, device.sm) end,
  proven = true,
  m = 16, n = 8, k = 8, lanes = 32,
  factor = "double", sum = "double",
  a = function(lane, i) return lane // 4 + i % 2 * 8, lane % 4 + i // 2 * 4 end,
  b = function(lane, i) return lane % 4 + i * 4, lane // 4 end,
  c = function(lane, i) return lane // 4 + i // 2 * 8, lane % 4 * 2 + i % 2 end,
  ptx = "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {C}, {A}, {B}, {C};",
  cp_async = true,
}
