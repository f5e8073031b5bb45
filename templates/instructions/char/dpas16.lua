return {
  like = "half/dpas16",
  k = 32,
  factor = "char", sum = "int",
  a = function(lane, i) return i // 2, lane * 2 + i % 2 end,
  call = "intel_sub_group_i8_i8_matrix_mad_k32(as_short8(a), as_int8(b), c)",
}
