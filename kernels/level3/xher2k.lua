return include "common/rank_update.lua" {
  name = "her2k",
  description = "a Hermitian update of rank 2k",
  formula = "C = alpha * op(A) * op(B)^H + conj(alpha) * op(B) * op(A)^H + beta * C, with real beta",
  is_hermitian = true,
  has_b = true,
}
