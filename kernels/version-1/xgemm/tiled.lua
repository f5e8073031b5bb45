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

---@param p table
---@return integer bytes of the sums that a work-item holds
local function block_bytes(p)
  return p.MWG // p.MDIMC * (p.NWG // p.NDIMC) * BYTES
end

---Two stages of padded tiles, in which the layers later add up their sums.
---@param p table
---@return integer
local function local_bytes(p)
  return math.max(2 * p.KWG * (p.MWG + p.NWG + 2 * WIDEST), p.KDIMC > 1 and p.MWG * p.NWG or 0) * BYTES
end

---Whether each work-item gets whole vectors of one side of the tile, and not too many.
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

-- Devices with no rows get blocks that fit the registers of any GPU.
local MODEST = { NDIMC = 16, SPLITK = 2 }

---@param rows integer
---@param columns integer
---@return table parameters for a small tile, in blocks of 4 x 4
local function thin(rows, columns)
  return { MWG = rows, NWG = columns, KWG = 16, MDIMC = rows // 4, NDIMC = columns // 4, KDIMC = 2, SPLITK = 2 }
end

return {
  name = "tiled",
  description = "portable OpenCL for GPUs: double-buffered tiles in local memory, blocks of sums in registers",
  suits = "gpu",
  parameters = {
    MWG = sides, -- a work-group's tile of C
    NWG = sides,
    KWG = powers(8, 128, 8), -- terms in a stage
    MDIMC = powers(1, 32, BYTES == 8 and 8 or 16), -- the work-group's shape
    NDIMC = powers(1, 32, BYTES <= 4 and 8 or 16),
    KDIMC = powers(1, 16), -- layers of work-items, each with its own part of a stage's terms
    KWI = { 2, 4, 16, default = 16 }, -- terms unrolled
    VWM = widths, -- elements in a load from A
    VWN = widths, -- and from B
    SWEEP = { "columns", "rows", default = BYTES == 8 and "rows" or nil }, -- the order of a block's products
    FETCH = { "early", "late", default = BYTES == 8 and "late" or nil }, -- loads, before a step's barrier or after
    SPLITK = tiles.SPLITK,
    ALIGN = { false, WIDEST > 1 and precision.input.bytes <= BYTES or nil }, -- copy unaligned operands first
  },
  constraints = {
    function(p) return divides_well(p.MWG, p.MDIMC) end,
    function(p) return divides_well(p.NWG, p.NDIMC) end,
    function(p) return work_items(p) == 128 or work_items(p) == 256 end,
    function(p) return p.KWG >= 4 * p.KDIMC and p.KWG <= 16 * p.KDIMC end,
    function(p) return block_bytes(p) <= (p.KDIMC == 1 and 512 or 256) end,
    function(p) return local_bytes(p) <= 64 << 10 end,
    -- The next stage waits in registers.
    function(p) return (p.MWG + p.NWG) * p.KWG * BYTES <= 192 * work_items(p) end,
    -- A tile may be thin one way, but not both.
    function(p) return p.MWG + p.NWG >= 32 end,
    function(p) return math.max(p.MWG, p.NWG) <= 16 * math.max(math.min(p.MWG, p.NWG), 8) end,
    function(p) return p.VWM == 1 or p.VWM <= p.MWG and p.MWG * p.KWG >= p.VWM * work_items(p) end,
    function(p) return p.VWN == 1 or p.VWN <= p.NWG and p.NWG * p.KWG >= p.VWN * work_items(p) end,
    function(p) return not p.ALIGN or p.VWM > 1 and p.VWN > 1 and block_bytes(p) >= 256 and p.KDIMC == 1 end,
    tiles.one_use_of_scratch,
    -- Only large blocks repay a search through orders of instructions.
    function(p) return p.KWI == 16 or block_bytes(p) >= 256 and p.KDIMC == 1 and p.KWG > 2 * p.KWI end,
    function(p) return p.SWEEP == "columns" or block_bytes(p) >= 256 end,
  },
  template = "xgemm/tiled.cl",
  needs = needs,
  launch = function(p, s)
    local kernel = { kernel = "xgemm_tiled", group = { work_items(p), 1, 1 }, local_bytes = local_bytes(p) }
    return tiles.launch(p, s, kernel, p.ALIGN and WIDEST or nil)
  end,
  defaults = {
    { sizes = tiles.LARGE, parameters = merge(MODEST, { VWM = WIDEST, VWN = WIDEST }) },
    { sizes = tiles.LARGE, parameters = MODEST },
    { sizes = { m = 256, n = 256, k = 256 }, parameters = thin(32, 32) },
    { sizes = { m = 16, n = 2048, k = 2048 }, parameters = thin(16, 64) },
    { sizes = { m = 2048, n = 16, k = 2048 }, parameters = thin(64, 16) },
  },
}
