return {
  like = "half/dpas8",
  k = 32,
  factor = "char", sum = "int",
  a = function(lane, i) return i // 4, lane * 4 + i % 4 end,
  call = "intel_sub_group_i8_i8_matrix_mad_k32(as_int8(a), as_int8(b), c)",
}
