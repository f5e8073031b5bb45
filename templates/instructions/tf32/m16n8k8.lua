return {
  like = "double/m16n8k8",
  proven = true,
  devices = "NVIDIA's SM 8.0 or later",
  needs = function(device) return at_most(80, device.sm) end,
  factor = "tf32", sum = "float",
  ptx = "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {C}, {A}, {B}, {C};",
  ldmatrix = true,
}
