return {
  like = "char/m16n8k32",
  proven = true,
  devices = "NVIDIA's SM 8.9 or later",
  needs = function(device) return at_most(89, device.sm) end,
  factor = "e4m3", sum = "float",
  ptx = "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {C}, {A}, {B}, {C};",
  short_sums = true, -- on Ada they have about 14 bits
  most_sums = 64,
}
