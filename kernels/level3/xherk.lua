return include "common/rank_update.lua" {
  name = "herk",
  description = "a Hermitian update of rank k",
  formula = "C = alpha * op(A) * op(A)^H + beta * C, with real alpha and beta",
  is_hermitian = true,
  has_b = false,
}
