return {
  like = "e4m3/m16n8k32",
  proven = true,
  factor = "e5m2",
  ptx = "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32 {C}, {A}, {B}, {C};",
}
