-- xgemm for one triangle of C. The other is neither read nor written, and tiles that lie wholly in it are skipped.
local level3 = include "common/level3.lua"

---@param s table
---@param i hone.Expression
---@param j hone.Expression
---@return hone.Expression
local function is_kept(s, i, j)
  return choose(s.upper, at_most(i, j), at_most(j, i))
end

return extend("xgemm", {
  description = "one triangle of a general matrix product, for the rank-k updates",
  integers = { upper = { 0, 1 } }, -- not a mode, so that both triangles share their programs
  arguments = { level3.partly_stored(inout(batched(matrix("C", "m", "n"), "batch")), is_kept) },
  routines = {},
  keeps = "return upper ? row <= column : row >= column;",
  reference = function(a, i, j, batch, plain) return is_kept(a, i, j) == 1 and plain or a.C(i, j, batch) end,
  flops = level3.flops(function(s) return s.m * s.n * s.k * s.batch / 2 end),
})
