-- Each operation is the body of an OpenCL function of a, b and c, for vectors of any width W.
return {
  description = "IEEE 754 binary32",
  prefix = "s",
  code = 32,
  input = float,
  arithmetic = {
    add = "return a + b;",
    sub = "return a - b;",
    neg = "return -a;",
    mul = "return a * b;",
    mul_add = "return HONE_FMA(a, b, c);",
    div = "return a / b;",
  },
}
