return {
  description = "IEEE 754 binary64",
  prefix = "d",
  code = 64,
  like = "single",
  input = double,
  hardware = {
    mma = {
      factor = "f64",
      sum = "f64",
      shapes = { { name = "m8n8k4", sm = 80 }, { name = "m16n8k4", sm = 90 }, { name = "m16n8k8", sm = 90 } },
    },
  },
}
