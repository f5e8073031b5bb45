local clblast = include "xgemm/clblast.lua"
local cost = include "xgemm/cost.lua"
local families = include "common/families.lua"
local tiles = include "xgemm/tiles.lua"

local BYTES = precision.accumulator.bytes
local WIDEST = BYTES <= 4 and 4 or BYTES <= 8 and 2 or 1 -- numbers in one access
local widths = WIDEST > 1 and { 1, WIDEST } or { 1 }
local sides = { 1, 4, 8, 16, 32, 64, 128, 256, default = BYTES <= 4 and 128 or 64 }

---@param p table
---@return integer
local function work_items(p)
  return p.MDIMC * p.NDIMC * p.KDIMC
end

---An operand's tile in local memory. A k-major one is transposed on its way there, and is padded so that those stores
---fall in different banks.
---@param side integer its extent along m or n
---@param k_major boolean
---@param mode string
---@return { side: integer, k_major: boolean, conjugated: boolean, pitch: integer }
local function tile(side, k_major, mode)
  return { side = side, k_major = k_major, conjugated = mode == "C", pitch = k_major and side + WIDEST or side }
end

---@param p table
---@return table
local function derived(p)
  local MWG, NWG, MWI, NWI = p.MWG, p.NWG, p.MWG // p.MDIMC, p.NWG // p.NDIMC
  local a, b = tile(MWG, p.transa ~= "N", p.transa), tile(NWG, p.transb == "N", p.transb)
  local stage = p.KWG * (a.pitch + b.pitch)
  return {
    WIDEST = WIDEST, ITEMS = work_items(p), a_tile = a, b_tile = b, STAGE = stage,
    MWI = MWI, NWI = NWI, BLOCK_BYTES = MWI * NWI * BYTES, -- a work-item's accumulators
    -- Two stages, in which the k-slices later add up their accumulators.
    LOCAL_NUMBERS = math.max(2 * stage, p.KDIMC > 1 and MWG * NWG or 0),
  }
end

---Whether the work-items that share one side of the tile get whole vectors of it, and at most four each.
---@param side integer
---@param sharers integer
---@return boolean
local function divides_well(side, sharers)
  return side >= sharers * math.min(side, WIDEST) and side <= sharers * 4 * WIDEST
end

---An operand is read in vectors, at 32-bit offsets from the tile's corner.
---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local list = tiles.needs(p, s, p.ALIGN and WIDEST or nil)
  for name, width in sorted { A = p.VWM, B = p.VWN } do
    local stored = tiles.stored(s)[name]
    local aligned = width == 1 or p.ALIGN or all(s[name]:aligned(width), multiple(stored.rows, width))
    list[#list + 1] = need(aligned, ("%s in aligned runs of %d"):format(name, width))
    local reach = min(stored.columns, 256) * (s[name].ld + 128) -- allowing for the padding of a copy
    list[#list + 1] = need(less(reach, 1 << 32), "a shorter leading dimension of " .. name)
  end
  return list
end

---@param p table
---@return TileTimes
local function tile_times(p)
  local loaded_bytes, loads = (p.MWG + p.NWG) * p.KWG * precision.input.bytes, (p.MWG / p.VWM + p.NWG / p.VWN) * p.KWG
  local local_bytes = p.MDIMC * p.NDIMC * (p.MWI + p.NWI) * p.KWG * BYTES
  return {
    depth = p.KWG, stall = 100, unaligned_store = 0.045, copies = p.ALIGN,
    step = cost.multiply_adds(p, p.KWG) / cost.PLAIN_RATE + loaded_bytes / 150 + loads / 85 + local_bytes / 9000,
    tile = 90 + p.MWG * p.NWG * BYTES * (0.042 + 0.012 * (p.KDIMC - 1)),
  }
end

-- For large problems, each family gets the largest block that spills nothing and leaves room for two waves or more.
local VECTORS = { VWM = WIDEST, VWN = WIDEST }
local LARGE_BLOCKS = { NDIMC = 16, SPLITK = 2 }
local MEDIUM_BLOCKS = {
  MWG = BYTES <= 8 and 64 or 32, NWG = BYTES <= 4 and 64 or 32, MDIMC = 16, NDIMC = 8, SWEEP = "columns",
}
local SMALL_BLOCKS = merge(MEDIUM_BLOCKS, { NDIMC = 16 })

-- Adreno, Apple and Mali get the form `registers`.
local WITH_LOCAL_MEMORY = { "nvidia", "cdna", "rdna", "gcn", "intel", "other" }

---@param parameters table
---@param ... string families
---@return table default
local function large(parameters, ...)
  return { sizes = tiles.LARGE, parameters = parameters, families = { ... } }
end

---@param rows integer
---@param columns integer
---@return table parameters for a small tile, in blocks of 4 x 4
local function thin(rows, columns)
  return { MWG = rows, NWG = columns, KWG = 16, MDIMC = rows // 4, NDIMC = columns // 4, KDIMC = 2, SPLITK = 2 }
end

return {
  name = "tiled",
  description = "portable OpenCL for GPUs: double-buffered tiles in local memory, accumulators in registers",
  suits = "gpu",
  parameters = {
    MWG = sides, -- a work-group's tile of C
    NWG = sides,
    KWG = powers(8, 128, 8), -- terms in a stage
    MDIMC = powers(1, 32, BYTES == 8 and 8 or 16), -- the work-group's shape
    NDIMC = powers(1, 32, BYTES <= 4 and 8 or 16),
    KDIMC = powers(1, 16), -- k-slices: sets of work-items, each with its own part of a stage's terms
    KWI = { 2, 4, 16, default = 16 }, -- terms unrolled
    VWM = widths, -- elements in a load from A
    VWN = widths, -- and from B
    SWEEP = { "columns", "rows", default = BYTES == 8 and "rows" or nil }, -- the order of a block's products
    FETCH = { "early", "late", default = BYTES == 8 and "late" or nil }, -- loads, before a step's barrier or after
    SPLITK = tiles.SPLITK,
    ALIGN = { false, WIDEST > 1 and precision.input.bytes <= BYTES or nil }, -- copy unaligned operands first
  },
  derived = derived,
  constraints = {
    function(p) return divides_well(p.MWG, p.MDIMC) end,
    function(p) return divides_well(p.NWG, p.NDIMC) end,
    function(p) return work_items(p) >= 32 and work_items(p) <= 256 end,
    function(p) return p.KWG >= 4 * p.KDIMC and p.KWG <= 16 * p.KDIMC end,
    -- A tile may be thin one way, but not both.
    function(p) return p.MWG + p.NWG >= 32 end,
    function(p) return math.max(p.MWG, p.NWG) <= 16 * math.max(math.min(p.MWG, p.NWG), 8) end,
    -- The next stage waits in registers.
    function(p) return (p.MWG + p.NWG) * p.KWG * BYTES <= 192 * work_items(p) end,
    function(p) return p.BLOCK_BYTES <= (p.KDIMC == 1 and 512 or 256) and p.LOCAL_NUMBERS * BYTES <= 64 << 10 end,
    function(p) return p.VWM == 1 or p.VWM <= p.MWG and p.MWG * p.KWG >= p.VWM * work_items(p) end,
    function(p) return p.VWN == 1 or p.VWN <= p.NWG and p.NWG * p.KWG >= p.VWN * work_items(p) end,
    function(p) return not p.ALIGN or p.KDIMC == 1 and p.VWM > 1 and p.VWN > 1 and p.BLOCK_BYTES >= 256 end,
    tiles.one_use_of_scratch,
    -- Only large blocks repay a search through orders of instructions.
    function(p) return p.KWI == 16 or p.KDIMC == 1 and p.KWG > 2 * p.KWI and p.BLOCK_BYTES >= 256 end,
    function(p) return p.SWEEP == "columns" or p.BLOCK_BYTES >= 256 end,
  },
  template = "xgemm/tiled.cl",
  needs = needs,
  launch = function(p, s)
    local kernel = { kernel = "xgemm_tiled", group = { p.ITEMS, 1, 1 }, local_bytes = p.LOCAL_NUMBERS * BYTES }
    return tiles.launch(p, s, kernel, p.ALIGN and WIDEST or nil)
  end,
  cost = function(p, s) return cost.of_tiles(p, s, tile_times(p)) end,
  translate = function(row) return clblast.as_tiled(row, WIDEST) end,
  defaults = families.joined({
    large(merge(LARGE_BLOCKS, VECTORS), "nvidia", "cdna", "rdna"),
    large(LARGE_BLOCKS, "nvidia", "cdna", "rdna"),
    large(SMALL_BLOCKS, "gcn", "other"),
    large(merge(MEDIUM_BLOCKS, VECTORS), "cdna", "rdna", "intel"),
    large(MEDIUM_BLOCKS, "cdna", "rdna", "gcn", "intel", "other"),
  }, families.only({
    { sizes = tiles.SMALL, parameters = thin(32, 32) },
    { sizes = tiles.FEW_ROWS, parameters = thin(16, 64) },
    { sizes = tiles.FEW_COLUMNS, parameters = thin(64, 16) },
  }, WITH_LOCAL_MEMORY)),
}
