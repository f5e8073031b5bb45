local blocks = include "xtrsm/blocks.lua"

local BYTES = precision.accumulator.bytes

---@param p table
---@return integer
local function work_items(p)
  return p.WGS * p.BLOCK // p.SLAB
end

---Two padded panels of the triangle, and a slab of unknowns.
---@param p table
---@return integer
local function local_bytes(p)
  return p.SLAB * (2 * (p.BLOCK + 4) + p.WGS) * BYTES
end

return {
  name = "tiled",
  description = "for GPUs: a work-group keeps a block of right-hand sides in registers",
  suits = "gpu",
  parameters = {
    BLOCK = powers(32, 512, 64), -- the order of a diagonal block
    SLAB = powers(4, 16, 8), -- a work-item's unknowns
    WGS = powers(4, 64, 16), -- a work-group's right-hand sides
  },
  constraints = {
    function(p) return work_items(p) >= 64 and work_items(p) <= 1024 end,
    -- The next panel waits in registers.
    function(p) return p.WGS <= p.SLAB * p.SLAB and p.SLAB * p.SLAB // p.WGS * BYTES <= 64 end,
    function(p) return p.SLAB * BYTES <= 128 and local_bytes(p) <= 96 << 10 end,
  },
  template = "xtrsm/tiled.cl",
  launch = function(p, s)
    local groups = { ceil_div(blocks.count(s), p.WGS), 1 }
    local kernel = { group = { p.WGS, p.BLOCK // p.SLAB }, groups = groups, local_bytes = local_bytes(p) }
    return blocks.launch(s, p.BLOCK, kernel)
  end,
  defaults = { { parameters = { BLOCK = 128, SLAB = 8, WGS = 16 } } },
}
