-- What the plans of xtrsv's forms share. Each takes `stored`, a Band, if A is banded or packed.
local band = include "common/band.lua"
local triangle = include "common/triangle.lua"

local blocks = {}

---A launch's arguments for A and x, in the order of the walk, and then the others.
---@param s table
---@param stored Band?
---@param ... table
---@return table[]
function blocks.arguments(s, stored, ...)
  local walk = triangle.walk(s, s.n, "left")
  local x = s.x:at(walk.index(0, 1)):with { ld = walk.sign * s.x.inc }
  return stored and band.arguments(s.A, stored, {
    { unit = s.diagonal == "unit" }, { conjugated = triangle.is_conjugated(s) }, { sign = walk.sign },
    { transposed = walk.transposed }, x, ...,
  }) or triangle.arguments(s, walk, 0, s.n, { x, ... })
end

---A launch for each diagonal block. Its work-groups take the previous block's unknowns out of a block of equations
---each, and the first goes on to solve its own. No work-group waits for another.
---@param s table
---@param size integer of a block
---@param group integer[]
---@param local_bytes integer
---@param stored Band?
---@return table steps
function blocks.launch(s, size, group, local_bytes, stored)
  local count = ceil_div(s.n, size)
  -- What is left of each right-hand side, unrounded. Two blocks are solved before any needs keeping.
  local rests = scratch(array("rests", choose(at_most(count, 2), 0, s.n)))
  return times(count, function(index)
    local reached = count - index
    if stored then reached = min(reached, max(ceil_div(stored.kl + stored.ku, size), 1)) end
    return {
      group = group, groups = { choose(index, reached, 1), 1 }, local_bytes = local_bytes,
      arguments = blocks.arguments(s, stored, { first = index * size }, rests),
    }
  end)
end

return blocks
