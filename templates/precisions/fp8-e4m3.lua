-- OCP's E4M3. It has no infinities, so its numbers reach 448.
return {
  description = "8-bit floats with 3 fraction bits, summed in single, with half output",
  prefix = "e4m3",
  like = "single",
  input = floating { name = "e4m3", bytes = 1, fraction_bits = 3, infinities = false },
  accumulator = float,
  output = half,
  shipped_in = { "xgemm", "xgemv", "xgemv_batched" },
}
