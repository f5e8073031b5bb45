local families = include "common/families.lua"
local grid = include "xattention/grid.lua"
local hopper = include "common/hopper.lua"
local layers = include "common/layers.lua"

if not grid.FACTOR then return false end

local CACHED_BYTES = 16 << 20 -- of K and V, that stay in the L2 cache while every compute unit reads them
local MOST_BYTES = 227 << 10 -- of local memory

---How the registers are shared out, by the number of warpgroups that multiply.
local REGISTERS = { { multiplying = 255 }, { multiplying = 232, copying = 40 }, { multiplying = 160, copying = 32 } }

---@param p table
---@return table
local function derived(p)
  local boxes, rows = (p.D + 63) // 64, 64 * p.WARPGROUPS
  -- There is room to align the tiles to 1024 bytes, and as much again for the small arrays.
  local function tile_bytes(q_tiles) return 128 * boxes * (p.STAGES * p.KB + q_tiles * rows) + 1024 end
  local q_tiles = not p.HOLDQ and tile_bytes(2) + 1024 <= MOST_BYTES and 2 or 1
  return merge(layers.derived(), {
    FACTOR = grid.FACTOR, BOXES = boxes, BLOCK_ROWS = rows, Q_TILES = q_tiles, TILE_BYTES = tile_bytes(q_tiles),
    LOCAL_BYTES = tile_bytes(q_tiles) + 1024, REGISTERS = REGISTERS[p.WARPGROUPS],
  })
end

---@param p table
---@param s table
---@return table
local function launch(p, s)
  local blocks, matrices = grid.blocks(s, p.BLOCK_ROWS), s.kv_heads * s.batch
  local slices = max(min(s.device.units // max(blocks, 1), s.keys // (p.WARPGROUPS == 1 and 256 or 512)), 1)
  local groups = min(blocks * slices, s.device.units)
  local sections = ceil_div(matrices, max(CACHED_BYTES // max(2 * s.keys * (s.head_size + s.value_size), 1), 1))
  return grid.in_slices(s, slices, 128, {
    group = { 128 * (p.WARPGROUPS + 1) }, groups = { groups }, local_bytes = p.LOCAL_BYTES,
    arguments = {
      "batch", scratch(typed(array("maps", 2 * hopper.MAP_BYTES * groups), "uchar")), counters("counter", 1),
      { slices = slices }, { section = ceil_div(matrices, max(sections, 1)) }, grid.mask_in_runs(s),
    },
  })
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local longest = max(s.K.ld, s.K.stride, s.K.outer_stride, s.V.ld, s.V.stride, s.V.outer_stride)
  return grid.needs_of_fragments(p, s, hopper.need(s), need(less(longest, 1 << 39), "strides below 2^40 bytes"))
end

local WIDTHS = { 32, 64, 96, 128, 192, 256 }
local FOR_MANY_ROWS = {
  [64] = { STAGES = 6 }, [96] = { STAGES = 6 }, [128] = { STAGES = 6 },
  [192] = { STAGES = 3, HOLDQ = false }, [256] = { KB = 64, HOLDQ = false },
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
  return { D = math.max(width, 64), WARPGROUPS = 1, KB = width <= 64 and 128 or 64, HOLDQ = false }
end

return {
  name = "wgmma",
  description = "NVIDIA Hopper's tensor cores, which multiply some keys while the softmax of others is found",
  suits = "gpu",
  parameters = {
    D = { 64, 96, 128, 192, 256, default = 128 },
    WARPGROUPS = { 1, 2, 3, default = 2 }, -- of 64 rows each
    KB = { 64, 80, 96, 128, 176, default = 128 }, -- keys in a step
    STAGES = { 3, 4, 6, default = 4 }, -- each holds a step's keys, or its values
    HOLDQ = { true, false }, -- whether Q stays in registers, or is read again from local memory
  },
  derived = derived,
  constraints = {
    -- The sums, Q, the scores and the weights must leave some registers.
    function(p) return ((p.HOLDQ and 3 or 2) * p.D + 3 * p.KB) // 4 + 32 <= REGISTERS[p.WARPGROUPS].multiplying end,
    function(p) return p.LOCAL_BYTES <= MOST_BYTES end,
  },
  template = "xattention/wgmma.cl",
  edits = hopper.EDITS,
  launch = launch,
  needs = needs,
  defaults = families.only(families.joined(
    grid.defaults({ grid.MANY }, for_many_rows, WIDTHS),
    grid.defaults({ grid.ONE, grid.FEW, grid.SOME }, for_few_rows, WIDTHS)), { "nvidia" }),
}
