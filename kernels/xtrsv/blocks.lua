-- The plan of every form: a launch for each diagonal block. Its work-groups take the previous block's unknowns out of
-- a block of equations each, and the first goes on to solve its own. No work-group waits for another.
local band = include "common/band.lua"
local triangle = include "common/triangle.lua"

---@param s table
---@param size integer of a block
---@param group integer[]
---@param local_bytes integer
---@param stored Band? if A is banded or packed
---@return table steps
return function(s, size, group, local_bytes, stored)
  local walk, count = triangle.walk(s, s.n, "left"), ceil_div(s.n, size)
  local x = s.x:at(walk.index(0, 1)):with { ld = walk.sign * s.x.inc }
  -- What is left of each right-hand side, unrounded. Two blocks are solved before any needs keeping.
  local rests = scratch(array("rests", choose(at_most(count, 2), 0, s.n)))
  return times(count, function(index)
    local blocks, others = count - index, { { first = index * size }, x, rests }
    if stored then blocks = min(blocks, max(ceil_div(stored.kl + stored.ku, size), 1)) end
    return {
      group = group, groups = { choose(index, blocks, 1), 1 }, local_bytes = local_bytes,
      arguments = stored and band.arguments(s.A, stored, {
        { unit = s.diagonal == "unit" }, { conjugated = triangle.is_conjugated(s) }, { sign = walk.sign },
        { transposed = walk.transposed }, table.unpack(others),
      }) or triangle.arguments(s, walk, 0, s.n, others),
    }
  end)
end
