-- The plan of every form: a launch for each diagonal block. Its work-groups take the previous block's unknowns out of
-- a block of equations each, and the first goes on to solve its own. No work-group waits for another.
local triangle = include "common/triangle.lua"

---@param s table
---@param size integer of a block
---@param group integer[]
---@param local_bytes integer
---@return table steps
return function(s, size, group, local_bytes)
  local walk, count = triangle.walk(s, s.n, "left"), ceil_div(s.n, size)
  local x = s.x:at(walk.index(0, 1)):with { ld = walk.sign * s.x.inc }
  -- What is left of each right-hand side, unrounded. Two blocks are solved before any needs keeping.
  local rests = scratch(array("rests", choose(at_most(count, 2), 0, s.n)))
  return times(count, function(index)
    return {
      group = group, groups = { choose(index, count - index, 1), 1 }, local_bytes = local_bytes,
      arguments = triangle.arguments(s, walk, 0, s.n, { { first = index * size }, x, rests }),
    }
  end)
end
