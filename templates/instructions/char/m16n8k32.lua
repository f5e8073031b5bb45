return {
  proven = true,
  devices = "NVIDIA's SM 8.0 or later",
  needs = function(device) return at_most(80, device.sm) end,
  m = 16, n = 8, k = 32, lanes = 32,
  factor = "char", sum = "int",
  a = function(lane, i) return lane // 4 + i // 4 % 2 * 8, lane % 4 * 4 + i % 4 + i // 8 * 16 end,
  b = function(lane, i) return lane % 4 * 4 + i % 4 + i // 4 * 16, lane // 4 end,
  c = function(lane, i) return lane // 4 + i // 2 * 8, lane % 4 * 2 + i % 2 end,
  ptx = "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {C}, {A}, {B}, {C};",
  ldmatrix = true, cp_async = true,
}
