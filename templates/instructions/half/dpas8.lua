-- Each lane holds a part of every row of A, and one column of B and of C.
return {
  devices = "Intel's matrix units, with sub-groups of 8",
  needs = function(device) return equal(device.min_sub_group, 8) end,
  extensions = { "cl_intel_subgroup_matrix_multiply_accumulate" },
  attribute = "intel_reqd_sub_group_size(8)",
  options = "-cl-intel-256-GRF-per-thread", -- twice the usual registers
  most_sums = 64,
  m = 8, n = 8, k = 16, lanes = 8,
  factor = "half", sum = "float",
  a = function(lane, i) return i // 2, lane * 2 + i % 2 end,
  b = function(lane, i) return i, lane end,
  c = function(lane, i) return i, lane end,
  call = "intel_sub_group_f16_f16_matrix_mad_k16(as_int8(a), as_int8(b), c)",
}
