return {
  description = "pairs of binary64, real part first",
  prefix = "z",
  code = 6464,
  like = "complex-single",
  input = double,
  hardware = {
    mma = {
      factor = "f64",
      sum = "f64",
      shapes = { { name = "m8n8k4", sm = 80 }, { name = "m16n8k4", sm = 90 } },
      products = {
        { sum = "re", a = "re", b = "re" },
        { sum = "im", a = "im", b = "re" },
        { sum = "re", a = "im", b = "im", sign = "-" },
        { sum = "im", a = "re", b = "im" },
      },
    },
  },
}
