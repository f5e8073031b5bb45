-- y += alpha * x, for many pairs of vectors
local elementwise = include "common/elementwise.lua"

return elementwise {
  description = "multiples of many vectors added to as many others",
  sizes = { n = 1 << 17, batch_count = 64 },
  arguments = {
    "n", host_array("alphas", "batch_count"),
    batched(vector("x", "n"), "batch_count"), offsets_of("x", "batch_count"),
    batched(inout(vector("y", "n")), "batch_count"), offsets_of("y", "batch_count"), "batch_count",
  },
  routines = {
    axpy_batched = { description = "y += alphas[b] * x, at x_offsets[b] and y_offsets[b], for each batch b." },
  },
  empty = function(s) return any(equal(s.n, 0), equal(s.batch_count, 0)) end,
  map = [[
const number alpha = from_scalar(alphas[batch]);
if (!is_zero(alpha))
    y = mul_add${W}(splat${W}(alpha), x, y);]],
  reference = function(a, i, batch) return a.y(i, batch) + a.alphas(batch) * a.x(i, batch) end,
}
