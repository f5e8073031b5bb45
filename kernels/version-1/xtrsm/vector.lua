local blocks = include "xtrsm/blocks.lua"

local BYTES = precision.accumulator.bytes
local WORD_BYTES = BYTES // precision.parts
local LEAST_SHARE = 1 << 18 -- terms; fewer do not pay for waking a core

---The packed triangle, and a strip of unknowns.
---@param p table
---@return integer
local function local_bytes(p)
  return (p.BLOCK * (p.BLOCK + p.SLAB) // 2 + p.BLOCK * p.NV * p.VW) * BYTES
end

return {
  name = "vector",
  description = "for CPUs, and the fallback: a core substitutes in vectors of right-hand sides",
  suits = "cpu",
  parameters = {
    BLOCK = powers(16, 512, 32), -- the order of a diagonal block
    SLAB = powers(2, 8, 4), -- unknowns in registers,
    NV = powers(1, 4), -- each for this many vectors
    VW = powers(2, 16, 16 // WORD_BYTES), -- of this many right-hand sides
  },
  constraints = {
    function(p) return p.VW * WORD_BYTES >= 16 and p.VW * WORD_BYTES <= 64 end,
    function(p) return p.SLAB * p.NV >= 4 and p.SLAB * p.NV * precision.parts <= 16 end,
    function(p) return local_bytes(p) <= 1 << 20 end,
  },
  template = "xtrsm/vector.cl",
  launch = function(p, s)
    local order = min(blocks.order(s), p.BLOCK)
    local worthwhile = ceil_div(order * order * blocks.count(s), LEAST_SHARE)
    local cores = min(s.device.units, ceil_div(blocks.count(s), p.NV * p.VW), worthwhile)
    return blocks.launch(s, p.BLOCK, { group = { 1 }, groups = { cores }, local_bytes = local_bytes(p) })
  end,
  -- The compiler splits vectors that are wider than the registers.
  defaults = { { parameters = { VW = math.min(64 // BYTES, 16), BLOCK = BYTES <= 8 and 128 or 64 } } },
}
