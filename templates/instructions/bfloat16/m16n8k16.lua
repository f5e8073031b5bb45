return {
  like = "half/m16n8k16",
  proven = true,
  factor = "bfloat16",
  ptx = "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {C}, {A}, {B}, {C};",
}
