return include "common/rank_update.lua" {
  name = "syrk",
  description = "a symmetric update of rank k",
  formula = "C = alpha * op(A) * transpose(op(A)) + beta * C",
  is_hermitian = false,
  has_b = false,
}
