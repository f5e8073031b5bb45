local cost = include "xgemm/cost.lua"
local k_major = include "xgemm/k_major.lua"
local tiles = include "xgemm/tiles.lua"

---PTX's types for the sums and the two factors, by the number format of those.
local TYPES = {
  half = "f32.f16.f16", bfloat16 = "f32.bf16.bf16", tf32 = "f32.tf32.tf32", e4m3 = "f32.e4m3.e4m3",
  e5m2 = "f32.e5m2.e5m2", char = "s32.s8.s8",
}

local shapes = instructions()
local format = shapes[1] and precision.parts == 1 and shapes[shapes[1]].factor.name
if not TYPES[format] then return false end

local MAP_BYTES = 128 -- of a tensor map, which tells the TMA how to read an operand
local READS_ANY_LAYOUT = precision.input.bytes == 2 -- other factors must be k-major
local IS_PROVEN = format == "half" or format == "bfloat16" -- on real hardware
local HAS_SHORT_SUMS = format == "e4m3" or format == "e5m2" -- and so a second set of accumulators

---@param p table
---@return table
local function derived(p)
  local stage = (p.MWG + p.NWG) * 128
  -- There is room to align the stages to 1024 bytes, and as much again for the mbarriers and the drafts of the maps.
  local ring = p.STAGES * stage + 1024
  return {
    TYPES = TYPES[format], STAGE_BYTES = stage, RING_BYTES = ring, LOCAL_BYTES = ring + 1024,
    PARTS = HAS_SHORT_SUMS and p.MWG > 128 and 2 or 1, -- of a warpgroup's tile, each with instructions of its own
    -- A second set of accumulators, or the old values of a 32-bit C, would not fit an equal share of the registers.
    TRADES_REGISTERS = not READS_ANY_LAYOUT and p.MWG > 128 and p.NWG == 128,
  }
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local groups = min(tiles.count(p, s) * s.batch, s.device.units)
  local maps = scratch(typed(array("maps", 2 * MAP_BYTES * groups), "uchar"))
  local problem, copies = s, {}
  if not READS_ANY_LAYOUT then problem, copies = k_major.copies(s) end
  local product = tiles.on_aligned(problem, 1, function(A, B)
    return {
      kernel = "xgemm_wgmma",
      -- A warpgroup for each 64 columns, and a warp that drives the TMA.
      group = { 2 * p.NWG + (p.TRADES_REGISTERS and 128 or 32) },
      groups = { groups },
      local_bytes = p.LOCAL_BYTES,
      arguments = { "m", "n", "k", "batch", "alpha", { A = A }, { B = B }, "beta", "C", maps },
    }
  end)
  return { copies, product }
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
    function(p) return not HAS_SHORT_SUMS or p.NWG <= 128 or p.MWG == 64 end,
    function(p) return p.LOCAL_BYTES <= 227 << 10 end,
  },
  proven = function() return IS_PROVEN end,
  template = "xgemm/wgmma.cl",
  -- No build option selects sm_90a, so the instructions that need it are built as comments, which these remove.
  edits = { { "//sm_90a ", "" }, { ".target sm_90,", ".target sm_90a," } },
  needs = function(p, s)
    local needs = READS_ANY_LAYOUT and tiles.needs(p, s, 1) or k_major.needs(p, s)
    local longest = max(s.A.ld, s.B.ld, s.A.stride, s.B.stride) * precision.input.bytes
    table.insert(needs, 1, need(equal(s.device.sm, 90), "NVIDIA's SM 9.0"))
    table.insert(needs, need(less(longest, 1 << 40), "strides below 2^40 bytes"))
    return needs
  end,
  launch = launch,
  cost = function(p, s) return cost.of_tiles(p, s, tile_times(p)) end,
  defaults = { IS_PROVEN and { sizes = tiles.LARGE } or nil },
}
