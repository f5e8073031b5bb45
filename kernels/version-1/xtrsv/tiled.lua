local launch_blocks = include "xtrsv/blocks.lua"

local BYTES = precision.accumulator.bytes

---A padded square of A, its unknowns, its right-hand sides, and each layer's sums.
---@param p table
---@return integer
local function local_bytes(p)
  return p.TRSV_BLOCK_SIZE * (p.TRSV_BLOCK_SIZE + 3 + p.LAYERS) * BYTES
end

return {
  name = "tiled",
  description = "for GPUs: a work-group takes a square of A through local memory",
  suits = "gpu",
  parameters = {
    TRSV_BLOCK_SIZE = powers(16, 128, BYTES <= 4 and 64 or 32),
    LAYERS = powers(1, 16, 4), -- work-items for each row of a block
    SLAB = powers(1, 16, 4), -- unknowns that are solved for between barriers
  },
  constraints = {
    function(p) return p.TRSV_BLOCK_SIZE * p.LAYERS >= 64 and p.TRSV_BLOCK_SIZE * p.LAYERS <= 1024 end,
    -- Two squares wait in registers.
    function(p) return p.TRSV_BLOCK_SIZE // p.LAYERS * BYTES <= 128 end,
    function(p) return p.SLAB * BYTES <= 64 end,
  },
  template = "xtrsv/tiled.cl",
  launch = function(p, s)
    return launch_blocks(s, p.TRSV_BLOCK_SIZE, { p.TRSV_BLOCK_SIZE, p.LAYERS }, local_bytes(p))
  end,
  defaults = { {} },
}
