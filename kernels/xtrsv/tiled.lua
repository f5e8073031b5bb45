local blocks = include "xtrsv/blocks.lua"
local families = include "common/families.lua"

local BYTES = precision.accumulator.bytes

---Local memory holds a square of A, whose columns are padded to PITCH; the square's unknowns and right-hand sides; and
---the partial sums of each k-slice.
---@param p table
---@return table
local function derived(p)
  local block = p.TRSV_BLOCK_SIZE
  local pitch = block + 1
  return { PITCH = pitch, SHARE = block // p.LAYERS, LOCAL_BYTES = block * (pitch + 2 + p.LAYERS) * BYTES }
end

return {
  name = "tiled",
  description = "for GPUs: a work-group takes a square of A through local memory",
  suits = "gpu",
  parameters = {
    TRSV_BLOCK_SIZE = powers(8, 128, BYTES <= 4 and 64 or 32),
    LAYERS = powers(1, 16, 4), -- k-slices: the work-items that share each row of a block
    SLAB = powers(1, 16, 4), -- unknowns that are solved for between barriers
  },
  derived = derived,
  constraints = {
    -- The smallest block is for devices that allow no more than 16 work-items.
    function(p) return p.TRSV_BLOCK_SIZE > 8 or p.LAYERS == 2 and p.SLAB == 4 end,
    function(p) return p.TRSV_BLOCK_SIZE * p.LAYERS >= 64 or p.TRSV_BLOCK_SIZE == 8 end,
    function(p) return p.TRSV_BLOCK_SIZE * p.LAYERS <= 1024 end,
    -- Two squares wait in registers.
    function(p) return p.SHARE * BYTES <= 128 end,
    function(p) return p.SLAB * BYTES <= 64 end,
  },
  template = "xtrsv/tiled.cl",
  launch = function(p, s, stored)
    return blocks.launch(s, p.TRSV_BLOCK_SIZE, { p.TRSV_BLOCK_SIZE, p.LAYERS }, p.LOCAL_BYTES, stored)
  end,
  defaults = families.joined(
    families.with_small_groups({ {} }, { { parameters = { TRSV_BLOCK_SIZE = 16 } } }, { "adreno", "mali" }),
    { { parameters = { TRSV_BLOCK_SIZE = 8, LAYERS = 2 } } }),
}
