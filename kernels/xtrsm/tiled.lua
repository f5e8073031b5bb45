local blocks = include "xtrsm/blocks.lua"
local families = include "common/families.lua"

local BYTES = precision.accumulator.bytes
local WIDEST = math.max(16 // BYTES, 1) -- numbers in one read of local memory

---Local memory holds the diagonal's reciprocals, and two each of the triangle's panels and the slabs of unknowns, which
---are padded to their pitches.
---@param p table
---@return table
local function derived(p)
  local pitch, slab_pitch = p.BLOCK + WIDEST, p.WGS + WIDEST
  return {
    ITEMS = p.BLOCK * p.WGS // (p.PARTS * p.SLAB * p.WPT), PITCH = pitch, SLAB_PITCH = slab_pitch,
    SLAB_RUN = math.min(p.SLAB, WIDEST), WPT_RUN = math.min(p.WPT, WIDEST),
    LOCAL_BYTES = 2 * (p.SLAB * (pitch + slab_pitch) + p.BLOCK) * BYTES,
  }
end

return {
  name = "tiled",
  description = "for GPUs: a work-group keeps a block of right-hand sides in registers",
  suits = "gpu",
  parameters = {
    BLOCK = powers(16, 512, 64), -- the order of a diagonal block
    SLAB = powers(4, 16, 8), -- unknowns that are solved for between barriers
    WGS = powers(4, 64, 16), -- a work-group's right-hand sides
    WPT = powers(1, 4), -- a work-item's,
    PARTS = powers(1, 4), -- and its slabs of each
  },
  derived = derived,
  constraints = {
    function(p) return p.PARTS * p.SLAB <= p.BLOCK end,
    -- The smallest block is for devices that allow no more than 16 work-items.
    function(p) return p.BLOCK > 16 or p.ITEMS == 16 end,
    function(p) return (p.ITEMS >= 64 or p.BLOCK == 16) and p.ITEMS <= 1024 and p.ITEMS >= p.WGS end,
    -- The next panel waits in registers.
    function(p) return p.ITEMS <= p.SLAB * p.BLOCK and p.SLAB * p.BLOCK // p.ITEMS * BYTES <= 128 end,
    function(p) return p.PARTS * p.SLAB * p.WPT * BYTES <= 512 end,
    function(p) return p.SLAB * BYTES <= 128 and p.LOCAL_BYTES <= 160 << 10 end,
  },
  template = "xtrsm/tiled.cl",
  launch = function(p, s)
    local groups = { ceil_div(blocks.count(s), p.WGS) }
    return blocks.launch(s, p.BLOCK, { group = { p.ITEMS }, groups = groups, local_bytes = p.LOCAL_BYTES })
  end,
  defaults = families.joined(
    families.with_small_groups({ { parameters = { BLOCK = 128, SLAB = 8, WGS = 16 } } },
      { { parameters = { BLOCK = 32, SLAB = 4, WGS = 8 } } }),
    { { parameters = { BLOCK = 16, SLAB = 4, WGS = 4 } } }),
}
