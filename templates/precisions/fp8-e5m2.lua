-- OCP's E5M2, which is the upper byte of a half.
return {
  description = "8-bit floats with 2 fraction bits, summed in single, with half output",
  prefix = "e5m2",
  like = "fp8-e4m3",
  input = floating { name = "e5m2", bytes = 1, fraction_bits = 2 },
  accumulator = float,
  output = half,
  shipped_in = { "xgemm", "xgemv", "xgemv_batched" },
}
