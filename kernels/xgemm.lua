-- C = alpha * op(A) * op(B) + beta * C, for each matrix of a batch.
local blas = include "common/blas.lua"
local on_copies = include "xgemm/accessors.lua"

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

-- The sides of a large product. Short numbers are multiplied so fast that their best tiles show only in larger ones.
local LARGE = precision.input.bytes <= 2 and { 2048, 8192 } or { 1024, 5120 }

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
  calls = { "xgemv", "xgemv_batched" },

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
    include "xgemm/gemv.lua" { takes_batches = true },
    on_copies(include "xgemm/dots.lua"), -- before packed, as the earlier of two defaults for one problem is preferred
    on_copies(include "xgemm/packed.lua"),
    on_copies(include "xgemm/wgmma.lua"),
    on_copies(include "xgemm/mma.lua"),
    on_copies(include "xgemm/dmma.lua"),
    on_copies(include "xgemm/tiled.lua"),
    on_copies(include "xgemm/registers.lua"),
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

  ranges = {
    { m = LARGE, n = LARGE, k = LARGE },
    { m = { 256, 2048 }, n = { 256, 2048 }, k = { 256, 2048 } },
    { m = { 64, 4096 }, n = { 64, 4096 }, k = { 64, 4096 } },
    { m = { 2048, 2 * LARGE[2] }, n = { 512, 4096 }, k = LARGE }, -- a large model's layer, at a long prompt
    { m = { 768, 8192 }, n = { 64, 1536 }, k = { 768, 8192 } }, -- any layer, at many tokens
    { m = { 768, 8192 }, n = { 1, 64 }, k = { 768, 8192 } }, -- and at few
    { m = { 1, 256 }, n = { 768, 8192 }, k = { 256, 8192 } },
    { m = { 512, 8192 }, n = 1, k = { 512, 8192 } },
    { m = { 512, 6144 }, n = { 512, 6144 }, k = { 16, 512 } }, -- the update of a blocked factorisation
    { m = { 16, 256 }, n = { 16, 256 }, k = { 64, 16384 } },
    { m = { 32, 512 }, n = { 32, 512 }, k = { 32, 512 }, batch = { 8, 128 } },
  },

  reference = function(a, i, j, b)
    local A, B, sum = op(a.A, a.transa), op(a.B, a.transb), 0
    for l = 0, a.k - 1 do sum = sum + A(i, l, b) * B(l, j, b) end
    return a.alpha * sum + a.beta * a.C(i, j, b)
  end,
  terms = function(s) return s.k end,
  flops = function(s) return blas.flops_per_term * s.m * s.n * s.k * s.batch end,
}
