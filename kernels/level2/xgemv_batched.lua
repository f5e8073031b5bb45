-- xgemv for each product of a batch.
local gemv = include "xgemv.lua"

local m, n, alpha, A, x, beta, y = table.unpack(gemv.arguments)
local routine = gemv.routines.gemv

return merge(gemv, {
  description = "the products of a batch of matrices and vectors",
  borrows = "xgemv",
  sizes = { m = 4096, n = 4096, batch = 1 },
  arguments = { m, n, "batch", alpha, batched(A, "batch"), batched(x, "batch"), beta, batched(y, "batch") },
  routines = {
    gemv_strided_batched = merge(routine, {
      description = "gemv for each of `batch` sets of a matrix and vectors, a stride apart. No two y may overlap.",
      arguments = merge(routine.arguments, { [#routine.arguments + 1] = "batch" }),
    }),
  },
  empty = function(s) return any(gemv.empty(s), equal(s.batch, 0)) end,
  parts = {}, -- in place of the lender's

  reference = function(a, i, b)
    local function vector_of(buffer) return function(l) return buffer(l, b) end end
    return gemv.reference(merge(a, {
      A = function(row, column) return a.A(row, column, b) end, x = vector_of(a.x), y = vector_of(a.y),
    }), i)
  end,
  elements = function(s) return gemv.elements(s) * s.batch end,
})
