-- Turing's. It is the first half of the rows and terms of the later shape.
return {
  like = "char/m16n8k32",
  devices = "NVIDIA's SM 7.5 or later, with tensor cores",
  needs = function(device) return all(at_most(75, device.sm), device.tensor_cores) end,
  proven = true,
  m = 8, k = 16,
  ptx = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {C}, {A}, {B}, {C};",
  cp_async = false,
}
