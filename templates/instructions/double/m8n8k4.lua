return {
  devices = "NVIDIA's SM 8.0 or later",
  needs = function(device) return at_most(80, device.sm) end,
  proven = true,
  m = 8, n = 8, k = 4, lanes = 32,
  factor = "double", sum = "double",
  a = function(lane) return lane // 4, lane % 4 end,
  b = function(lane) return lane % 4, lane // 4 end,
  c = function(lane, i) return lane // 4, lane % 4 * 2 + i end,
  ptx = "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {C}, {A}, {B}, {C};",
  cp_async = true,
}
