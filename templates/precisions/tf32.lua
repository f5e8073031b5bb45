-- Floats, of which a product may use only what TensorFloat-32 holds. A form without tensor cores uses all the bits.
return {
  description = "binary32, whose products may use only 10 fraction bits of each factor",
  prefix = "tf32",
  like = "single",
  input = floating { name = "tf32", bytes = 4, fraction_bits = 23, product_bits = 10 },
  accumulator = float,
  output = float,
  shipped_in = { "xgemm", "xgemv", "xgemv_batched" },
}
