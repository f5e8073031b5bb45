local blocks = include "xtrsm/blocks.lua"
local families = include "common/families.lua"

local BYTES = precision.accumulator.bytes

---Local memory holds two panels of the triangle, whose columns are padded to PITCH, and a slab of unknowns.
---@param p table
---@return table
local function derived(p)
  local pitch = p.BLOCK + 4
  return { ITEMS = p.WGS * p.BLOCK // p.SLAB, PITCH = pitch, LOCAL_BYTES = p.SLAB * (2 * pitch + p.WGS) * BYTES }
end

return {
  name = "tiled",
  description = "for GPUs: a work-group keeps a block of right-hand sides in registers",
  suits = "gpu",
  parameters = {
    BLOCK = powers(16, 512, 64), -- the order of a diagonal block
    SLAB = powers(4, 16, 8), -- a work-item's unknowns
    WGS = powers(4, 64, 16), -- a work-group's right-hand sides
  },
  derived = derived,
  constraints = {
    -- The smallest block is for devices that allow no more than 16 work-items.
    function(p) return p.BLOCK > 16 or p.ITEMS == 16 end,
    function(p) return (p.ITEMS >= 64 or p.BLOCK == 16) and p.ITEMS <= 1024 end,
    -- The next panel waits in registers.
    function(p) return p.WGS <= p.SLAB * p.SLAB and p.SLAB * p.SLAB // p.WGS * BYTES <= 64 end,
    function(p) return p.SLAB * BYTES <= 128 and p.LOCAL_BYTES <= 96 << 10 end,
  },
  template = "xtrsm/tiled.cl",
  launch = function(p, s)
    local groups = { ceil_div(blocks.count(s), p.WGS), 1 }
    local kernel = { group = { p.WGS, p.BLOCK // p.SLAB }, groups = groups, local_bytes = p.LOCAL_BYTES }
    return blocks.launch(s, p.BLOCK, kernel)
  end,
  defaults = families.joined(
    families.with_small_groups({ { parameters = { BLOCK = 128, SLAB = 8, WGS = 16 } } },
      { { parameters = { BLOCK = 32, SLAB = 4, WGS = 8 } } }),
    { { parameters = { BLOCK = 16, SLAB = 4, WGS = 4 } } }),
}
