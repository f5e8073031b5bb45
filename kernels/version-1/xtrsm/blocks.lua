-- The plan of every form: a kernel solves the diagonal blocks by substitution, and GEMM does the rest.
local triangle = include "common/triangle.lua"

local blocks = {}

---The greatest common divisor of a size and this is the size's lowest set bit.
local POWER_OF_TWO = 1 << 48

---@param s table
---@return hone.Expression the order of A
function blocks.order(s)
  return s.side == "left" and s.m or s.n
end

---@param s table
---@return hone.Expression the number of right-hand sides
function blocks.count(s)
  return s.side == "left" and s.n or s.m
end

---@param s table
---@param index hone.Expression
---@return hone.Buffer # B, from that unknown on
local function unknowns(s, index)
  return s.side == "left" and s.B:at(index, 0) or s.B:at(0, index)
end

---Takes the `known` unknowns before `done` out of as many equations after it.
---@param s table
---@param walk Walk
---@param done hone.Expression
---@param known hone.Expression
---@param scale any what those equations' right-hand sides are multiplied by first
---@return table step
local function eliminate(s, walk, done, known, scale)
  local equations = min(known, blocks.order(s) - done)
  local from, to = walk.index(done - known, known), walk.index(done, equations)
  local A, X = walk.transposed and s.A:at(from, to) or s.A:at(to, from), unknowns(s, from)
  return call("xgemm", merge(
    { k = known, alpha = -1, beta = scale, C = unknowns(s, to) },
    s.side == "left" and { m = equations, n = s.n, transa = s.transa, A = A, B = X }
      or { m = s.m, n = equations, transb = s.transa, A = X, B = A }))
end

---@param s table
---@param walk Walk
---@param first hone.Expression
---@param size integer
---@param kernel table
---@return table step
local function substitute(s, walk, first, size, kernel)
  local down, across = walk.sign, s.B.ld
  if s.side == "right" then down, across = walk.sign * s.B.ld, 1 end
  return merge(kernel, {
    arguments = triangle.arguments(s, walk, first, min(blocks.order(s) - first, size), {
      { count = blocks.count(s) }, { scaled = equal(first, 0) }, "alpha",
      unknowns(s, walk.index(first, 1)):with { ld = across }, { B_down = down },
    }),
  })
end

---Halving the triangle over and over, as a loop: each block completes a half as large as the lowest set bit of what
---is done. So most of the work is in a few large products. The first step to touch a part of B applies alpha.
---@param s table
---@param size integer of a diagonal block; a power of two
---@param kernel table a launch that solves one, without its arguments
---@return table steps
function blocks.launch(s, size, kernel)
  local walk = triangle.walk(s, blocks.order(s), s.side)
  local function block(index)
    local first = index * size
    local half = gcd(first, POWER_OF_TWO)
    return {
      when(equal(half, first), eliminate(s, walk, first, first, s.alpha)),
      when(less(half, first), eliminate(s, walk, first, half, 1)),
      substitute(s, walk, first, size, kernel),
    }
  end
  local clear = call("xgemm", { m = s.m, n = s.n, k = 0, alpha = 0, A = s.A, B = s.A, beta = 0, C = s.B })
  return {
    when(is_zero(s.alpha), clear),
    times(choose(is_zero(s.alpha), 0, ceil_div(blocks.order(s), size)), block),
  }
end

return blocks
