return {
  description = "IEEE 754 binary64",
  prefix = "d",
  code = 64,
  like = "single",
  input = double,
}
