-- The call must match the device's least size of sub-group. On any other it builds, but does not multiply.
return {
  like = "half/dpas8",
  devices = "Intel's matrix units, with sub-groups of 16",
  needs = function(device) return equal(device.min_sub_group, 16) end,
  attribute = "intel_reqd_sub_group_size(16)",
  n = 16, lanes = 16,
  a = function(lane, i) return i, lane end,
  call = "intel_sub_group_f16_f16_matrix_mad_k16(as_short8(a), as_int8(b), c)",
}
