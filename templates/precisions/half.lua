return {
  description = "IEEE 754 binary16, summed in single",
  prefix = "h",
  code = 16,
  like = "single",
  input = half,
  accumulator = float,
  hardware = {
    mma = { factor = "f16", sum = "f32", shapes = { { name = "m16n8k16", sm = 80 } } },
    wgmma = { factor = "f16", sum = "f32" },
  },
}
