-- Some tensor-core instructions read only operands whose terms are adjacent in memory: A transposed, and B not. In
-- other modes, a launch of its own first makes a transposed copy in scratch space.
local tiles = include "xgemm/tiles.lua"

local k_major = {}

local SIDE, GROUP = 64, 256 -- of the square that a work-group moves; see xgemm/transpose.cl
local RUN = tiles.RUN
local SCRATCH_BYTES = 64 << 20

---@param s table
---@return table problem `s`, with a copy in place of each operand that is not k-major
---@return table steps that make the copies
---@return hone.Expression elements in the copies
function k_major.copies(s)
  local problem, steps, elements = merge(s, { transa = "T", transb = "N" }), {}, 0
  local ld = round_up(s.k, choose(less(s.k, 64 * RUN), RUN, 8 * RUN)) -- long columns start on lines of the cache
  for name, outer in sorted { A = s.transa == "N" and s.m or nil, B = s.transb ~= "N" and s.n or nil } do
    local copy = scratch(typed(batched(matrix(name .. "_transposed", ld, outer), s.batch), "input"))
    problem[name] = copy:read_only():with { aligned = function(_, count) return multiple(RUN, count) end }
    elements = elements + copy.scratch_size
    steps[#steps + 1] = {
      kernel = "xgemm_transpose",
      group = { GROUP, 1 },
      groups = { ceil_div(outer, SIDE) * ceil_div(s.k, SIDE), s.batch },
      arguments = { { rows = outer }, { columns = s.k }, { from = s[name] }, { to = copy } },
      local_bytes = SIDE * (SIDE + 4) * precision.input.bytes,
    }
  end
  return problem, steps, elements
end

---What `tiles.needs` gives for aligned operands, and a bound on the copies.
---@param p table
---@param s table
---@return table[]
function k_major.needs(p, s)
  local problem, _, elements = k_major.copies(s)
  local needs, operands = tiles.needs(p, problem, 1), (s.m + s.n) * s.k * s.batch
  local most = max(2 * operands, SCRATCH_BYTES // precision.input.bytes)
  needs[#needs + 1] = need(at_most(elements, most), "transposed copies of at most twice the size of its operands")
  return needs
end

return k_major
