return {
  like = "char/dp4a",
  devices = "Arm's integer dot product",
  needs = function() return true end,
  extensions = { "cl_arm_integer_dot_product_accumulate_int8" },
  most_sums = 32,
  call = "arm_dot_acc(as_char4(a), as_char4(b), c)",
}
