local families = include "common/families.lua"
local grid = include "xattention/grid.lua"
local layers = include "common/layers.lua"

if not grid.FACTOR then return false end

local instruction = instructions().m16n8k16

---@param p table
---@return table
local function derived(p)
  local rows = 16 * p.TILES * p.WARPS
  return merge(layers.derived(), {
    instruction = instruction, FACTOR = grid.FACTOR, BLOCK_ROWS = rows, LOCAL_BYTES = 2 * (rows + 2 * p.KB) * (p.D + 8),
  })
end

-- The defaults take at most 48 KiB of local memory, which every card allows.
local FOR_MANY_ROWS = {
  [64] = { TILES = 2 }, [128] = { TILES = 2, WARPS = 2, KB = 32, HOLDQ = false },
  [256] = { WARPS = 2, KB = 16, HOLDQ = false },
}

---@param width integer
---@return table parameters
local function for_many_rows(width)
  local D = math.max(width, 64)
  return merge(FOR_MANY_ROWS[D], { D = D })
end

---@param width integer
---@return table parameters
local function for_few_rows(width)
  return { D = math.max(width, 64), WARPS = 1, KB = 32, HOLDQ = width <= 128, WAVES = 8 }
end

return {
  name = "mma",
  description = "NVIDIA's tensor cores from SM 8.0 on, with the scores kept in registers between the two products",
  suits = "gpu",
  parameters = {
    D = { 32, 64, 96, 128, 256, default = 128 },
    WARPS = { 4, 8, 2, 1 },
    TILES = { 1, 2 }, -- of 16 rows, for each warp
    KB = powers(16, 128, 64), -- keys in a block
    HOLDQ = { true, false }, -- whether Q stays in registers, or is read again from local memory
    WAVES = powers(1, 8, 2), -- the keys are split for up to so many work-groups on each compute unit
  },
  derived = derived,
  constraints = {
    -- With more registers for the output and the scores, or for those and Q, it spills.
    function(p) return p.TILES * (p.D + p.KB) // 2 <= 160 end,
    function(p) return not p.HOLDQ or p.TILES * (3 * p.D + 2 * p.KB) // 4 <= 144 end,
    -- Every work-item makes as many copies of 16 bytes.
    function(p) return p.KB * p.D // 8 % (32 * p.WARPS) == 0 end,
  },
  template = "xattention/mma.cl",
  launch = function(p, s)
    local blocks = grid.blocks(s, p.BLOCK_ROWS)
    local slices = max(min(s.device.units * p.WAVES // max(blocks, 1), s.keys // 256), 1)
    return grid.in_slices(s, slices, 128, {
      group = { 32 * p.WARPS, 1 }, groups = { blocks, slices }, local_bytes = p.LOCAL_BYTES,
      arguments = { grid.mask_in_runs(s) },
    })
  end,
  needs = function(p, s) return grid.needs_of_fragments(p, s, instruction.need(s)) end,
  defaults = families.only(families.joined(
    grid.defaults({ grid.MANY }, for_many_rows), grid.defaults({ grid.ONE, grid.FEW }, for_few_rows)), { "nvidia" }),
}
