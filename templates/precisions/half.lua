return {
  description = "IEEE 754 binary16, summed in single",
  prefix = "h",
  code = 16,
  like = "single",
  input = half,
  accumulator = float,
}
