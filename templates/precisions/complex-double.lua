return {
  description = "pairs of binary64, real part first",
  prefix = "z",
  code = 6464,
  like = "complex-single",
  input = double,
}
