-- C = alpha * op(A) * op(B) + beta * C, for each matrix of a batch.
local blas = include "common/blas.lua"

---An operand that is `rows` by `columns` once its mode has been applied.
---@param name string
---@param mode string
---@param rows string
---@param columns string
---@return hone.Argument
local function operand(name, mode, rows, columns)
  local stored = matrix(name,
    function(s) return s[mode] == "N" and s[rows] or s[columns] end,
    function(s) return s[mode] == "N" and s[columns] or s[rows] end)
  return unread(batched(stored, "batch"), function(s) return is_zero(s.alpha) end)
end

---A row-major product is the column-major one of the transposes, in the other order.
---@param choices table
---@return table
local function to_column_major(choices)
  local transa, transb = blas.mode(choices.transa), blas.mode(choices.transb)
  if choices.layout == "column" then return { transa = transa, transb = transb } end
  return { transa = transb, transb = transa, m = "n", n = "m", A = "B", B = "A" }
end

---Element (i, j) of op(X) in batch b, for the reference.
---@param X function
---@param mode string
---@return fun(i: integer, j: integer, b: integer): any
local function op(X, mode)
  if mode == "N" then return X end
  if mode == "T" then return function(i, j, b) return X(j, i, b) end end
  return function(i, j, b) return conj(X(j, i, b)) end
end

---@param side integer
---@return table
local function cube(side)
  return { m = side, n = side, k = side }
end

local transa, transb = blas.transposition "transa", blas.transposition "transb"

return {
  description = "general matrix product",
  sizes = { m = 1024, n = 1024, k = 1024, batch = 1 },
  modes = { transa = blas.transpositions, transb = blas.transpositions },
  arguments = {
    "m", "n", "k", "batch", scalar "alpha", operand("A", "transa", "m", "k"), operand("B", "transb", "k", "n"),
    scalar "beta", unread(inout(batched(matrix("C", "m", "n"), "batch")), function(s) return is_zero(s.beta) end),
  },
  index = "long",
  calls = { "xgemv" },

  routines = {
    gemm = {
      description = "C = alpha * op(A) * op(B) + beta * C, where C is m by n and op(A) is m by k.",
      arguments = { blas.layout, transa, transb, "m", "n", "k", "alpha", "A", "B", "beta", "C" },
      call = to_column_major,
    },
    gemm_strided_batched = {
      description = "gemm for each of `batch` sets of matrices, a stride apart. Those of C must not overlap.",
      arguments = { blas.layout, transa, transb, "m", "n", "k", "alpha", "A", "B", "beta", "C", "batch" },
      call = to_column_major,
    },
  },

  empty = function(s)
    local no_product = any(is_zero(s.alpha), equal(s.k, 0))
    return any(equal(s.m, 0), equal(s.n, 0), equal(s.batch, 0), all(no_product, is_one(s.beta)))
  end,
  degenerate = function(s) return any(is_zero(s.alpha), equal(s.k, 0)) end,

  forms = {
    include "xgemm/direct.lua",
    include "xgemm/packed.lua",
    include "xgemm/vector.lua",
    include "xgemm/wgmma.lua",
    include "xgemm/mma.lua",
    include "xgemm/tiled.lua",
  },

  parts = {
    xgemm = {},
    xgemm_direct = {
      description = "the one-launch form, at a small problem", set = { FORM = "direct" }, problems = { cube(256) },
    },
    routine_xgemm = {
      description = "a ladder of sizes, so that rows pick between the forms",
      problems = { cube(32), cube(128), cube(256), cube(512), cube(2048) },
    },
  },

  reference = function(a, i, j, b)
    local A, B, sum = op(a.A, a.transa), op(a.B, a.transb), 0
    for l = 0, a.k - 1 do sum = sum + A(i, l, b) * B(l, j, b) end
    return a.alpha * sum + a.beta * a.C(i, j, b)
  end,
  terms = function(s) return s.k end,
  flops = function(s) return blas.flops_per_term * s.m * s.n * s.k * s.batch end,
}
