local grid = include "xattention/grid.lua"
local layers = include "common/layers.lua"

-- The scores must come out of one product laid out as the next takes them, as they do from this instruction.
local instruction = instructions().m16n8k16
if not (instruction and precision.input.bytes == 2 and precision.output.bytes == 2) then return false end

---@param p table
---@return table
local function derived(p)
  local rows = 16 * p.TILES * p.WARPS
  return merge(layers.derived(), {
    instruction = instruction, BLOCK_ROWS = rows, LOCAL_BYTES = 2 * (rows + 2 * p.KB) * (p.D + 8),
  })
end

-- It has no defaults, as it has run only as an emulation.
return {
  name = "mma",
  description = "NVIDIA's tensor cores from SM 8.0 on, with the scores kept in registers between the two products",
  suits = "gpu",
  parameters = {
    D = { 32, 64, 96, 128, 256, default = 128 },
    WARPS = { 4, 8, 2 },
    TILES = { 1, 2 }, -- of 16 rows, for each warp
    KB = powers(16, 128, 64), -- keys in a block
    HOLDQ = { true, false }, -- whether Q stays in registers, or is read again from local memory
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
    return { group = { 32 * p.WARPS }, groups = { grid.blocks(s, p.BLOCK_ROWS) }, local_bytes = p.LOCAL_BYTES }
  end,
  needs = function(p, s)
    return grid.needs(p, s, instruction.need(s),
      need(all(multiple(s.head_size, 8), multiple(s.value_size, 8)), "head sizes that are multiples of 8"),
      need(all(s.Q:aligned(8), s.K:aligned(8), s.V:aligned(8), s.O:aligned(2)), "Q, K and V aligned to 16 bytes"))
  end,
}
