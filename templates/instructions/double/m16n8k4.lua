return {
  like = "double/m16n8k8",
  proven = true,
  k = 4,
  ptx = "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {C}, {A}, {B}, {C};",
}
