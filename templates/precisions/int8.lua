return {
  description = "8-bit integers, with 32-bit sums and output",
  prefix = "i8",
  like = "single",
  input = char,
  accumulator = int,
  output = int,
  arithmetic = {
    add = "return a + b;",
    sub = "return a - b;",
    neg = "return -a;",
    mul = "return a * b;",
  },
}
