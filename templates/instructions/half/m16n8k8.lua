-- Turing's. It is the first half of the terms of the later shape.
return {
  like = "half/m16n8k16",
  devices = "NVIDIA's SM 7.5 or later, with tensor cores",
  needs = function(device) return all(at_most(75, device.sm), device.tensor_cores) end,
  proven = true,
  k = 8,
  ptx = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {C}, {A}, {B}, {C};",
  cp_async = false,
}
