-- xgemm for matrices at any offsets, each with its own alpha and beta.
local blas = include "common/blas.lua"
local level3 = include "common/level3.lua"

---A row-major product is the column-major one of the transposes, in the other order.
---@param choices table
---@return table
local function to_column_major(choices)
  local transa, transb = blas.mode(choices.transa), blas.mode(choices.transb)
  if choices.layout == "column" then return { transa = transa, transb = transb, alpha = 1, beta = 1 } end
  return {
    transa = transb, transb = transa, alpha = 1, beta = 1,
    m = "n", n = "m", A = "B", B = "A", A_offsets = "B_offsets", B_offsets = "A_offsets",
  }
end

return extend("xgemm", {
  description = "many general matrix products, at offsets from a table",
  arguments = {
    host_array("alphas", "batch"), offsets_of("A", "batch"), offsets_of("B", "batch"), host_array("betas", "batch"),
    offsets_of("C", "batch"),
  },
  routines = {
    gemm_batched = {
      description = "gemm for each batch b, with alphas[b], betas[b] and the matrices at their offsets[b].",
      arguments = {
        blas.layout, blas.transposition "transa", blas.transposition "transb", "m", "n", "k",
        "alphas", "A", "A_offsets", "B", "B_offsets", "betas", "C", "C_offsets",
        { name = "batch_count", passed_as = "batch" },
      },
      call = to_column_major,
    },
  },
  -- Aligned copies and the TMA step through a batch by its stride.
  constraints = {
    function(p) return p.FORM ~= "wgmma" end,
    function(p) return p.FORM ~= "tiled" and p.FORM ~= "mma" or not p.ALIGN end,
  },

  offset_of_a = "return A_offsets(matrix);",
  offset_of_b = "return B_offsets(matrix);",
  offset_of_c = "return C_offsets(matrix);",
  alpha_of = "return mul(alpha, alphas(matrix));",
  beta_of = "return mul(beta, betas(matrix));",

  reference = function(a, i, j, b)
    local A = level3.op(function(row, column) return a.A(row, column, b) end, a.transa)
    local B = level3.op(function(row, column) return a.B(row, column, b) end, a.transb)
    return a.alpha * a.alphas(b) * level3.product(A, B, a.k, i, j) + a.beta * a.betas(b) * a.C(i, j, b)
  end,
})
