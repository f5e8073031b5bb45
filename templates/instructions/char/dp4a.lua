-- A dot product is the case of one lane, which holds a row of A, a column of B and one sum.
return {
  devices = "NVIDIA's SM 6.1 or later",
  needs = function(device) return at_most(61, device.sm) end,
  proven = true,
  most_sums = 64,
  m = 1, n = 1, k = 4, lanes = 1,
  factor = "char", sum = "int",
  a = function(_, i) return 0, i end,
  b = function(_, i) return i, 0 end,
  c = function() return 0, 0 end,
  ptx = "dp4a.s32.s32 C, A, B, C;",
}
