return include "common/rank_update.lua" {
  name = "syr2k",
  description = "a symmetric update of rank 2k",
  formula = "C = alpha * (op(A) * transpose(op(B)) + op(B) * transpose(op(A))) + beta * C",
  is_hermitian = false,
  has_b = true,
}
