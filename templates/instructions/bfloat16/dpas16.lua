return {
  like = "half/dpas16",
  factor = "bfloat16",
  call = "intel_sub_group_bf16_bf16_matrix_mad_k16(as_short8(a), as_int8(b), c)",
}
