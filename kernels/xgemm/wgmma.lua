local cost = include "xgemm/cost.lua"
local tiles = include "xgemm/tiles.lua"

if not precision.hardware.wgmma then return false end

local MAP_BYTES = 128 -- of a tensor map, which tells the TMA how to read an operand

---@param p table
---@return table
local function derived(p)
  local stage = (p.MWG + p.NWG) * 64 * precision.input.bytes
  -- There is room to align the stages to 1024 bytes, and as much again for the mbarriers and the drafts of the maps.
  local ring = p.STAGES * stage + 1024
  return { STAGE_BYTES = stage, RING_BYTES = ring, LOCAL_BYTES = ring + 1024 }
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local groups = min(tiles.count(p, s) * s.batch, s.device.units)
  local maps = scratch(typed(array("maps", 2 * MAP_BYTES * groups), "uchar"))
  return tiles.on_aligned(s, 1, function(A, B)
    return {
      kernel = "xgemm_wgmma",
      group = { 2 * p.NWG + 32 }, -- a warpgroup for each 64 columns, and a warp that drives the TMA
      groups = { groups },
      local_bytes = p.LOCAL_BYTES,
      arguments = { "m", "n", "k", "batch", "alpha", { A = A }, { B = B }, "beta", "C", maps },
    }
  end)
end

---@param p table
---@return TileTimes
local function tile_times(p)
  local bytes = precision.input.bytes
  local depth = p.STAGE_BYTES // ((p.MWG + p.NWG) * bytes)
  return {
    depth = depth, stall = 60, unaligned_store = 0.3, copies = true,
    step = cost.multiply_adds(p, depth) * bytes / 7200 + p.STAGE_BYTES / 490,
    tile = 410 + p.MWG * p.NWG * precision.accumulator.bytes * 0.024,
  }
end

return {
  name = "wgmma",
  description = "NVIDIA Hopper's tensor cores, fed by its tensor memory accelerator (TMA)",
  suits = "gpu",
  parameters = {
    MWG = { 64, 128, 192, 256, default = 256 }, -- a work-group's tile of C
    NWG = { 64, 128, 192, 256, default = 128 },
    STAGES = { 3, 4, 5, 6, 8, default = 4 },
  },
  derived = derived,
  constraints = {
    function(p) return p.MWG * p.NWG <= 256 * 128 end, -- registers
    function(p) return p.LOCAL_BYTES <= 227 << 10 end,
  },
  template = "xgemm/wgmma.cl",
  -- No build option selects sm_90a, so the instructions that need it are built as comments, which these remove.
  edits = { { "//sm_90a ", "" }, { ".target sm_90,", ".target sm_90a," } },
  needs = function(p, s)
    local needs = tiles.needs(p, s, 1)
    local longest = max(s.A.ld, s.B.ld, s.A.stride, s.B.stride) * precision.input.bytes
    table.insert(needs, 1, need(equal(s.device.sm, 90), "NVIDIA's SM 9.0"))
    table.insert(needs, need(less(longest, 1 << 40), "strides below 2^40 bytes"))
    return needs
  end,
  launch = launch,
  cost = function(p, s) return cost.of_tiles(p, s, tile_times(p)) end,
  defaults = { { sizes = tiles.LARGE } },
}
