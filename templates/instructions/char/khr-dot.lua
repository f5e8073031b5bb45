-- The extension's own form with a sum saturates, which int8's arithmetic does not.
return {
  like = "char/dp4a",
  devices = "OpenCL's integer dot product",
  needs = function() return true end,
  extensions = { "cl_khr_integer_dot_product" },
  options = "-cl-std=CL3.0",
  call = "c + dot_4x8packed_ss_int(a, b)",
}
