local cost = include "xgemm/cost.lua"
local tiles = include "xgemm/tiles.lua"

local hardware = precision.hardware.mma
if not hardware then return false end

local BYTES = precision.input.bytes
local DEPTH = math.max(128 // BYTES, 16) -- terms in the deepest stage worth having
local FRAGMENT_TERMS = BYTES == 2 and 8 or 4 -- those that one register of each lane of a warp holds

local shapes, first_sm = {}, {}
for index, shape in ipairs(hardware.shapes) do
  shapes[index], first_sm[shape.name] = shape.name, shape.sm
end

---An operand's tile, which keeps its layout in local memory. Its columns are padded so that a warp's reads fall in
---different banks.
---@param side integer its extent along m or n
---@param terms integer
---@param k_major boolean
---@param mode string
---@return table
local function tile(side, terms, k_major, mode)
  local rows, columns = side, terms
  if k_major then rows, columns = terms, side end
  local pitch = rows + (BYTES == 16 and not k_major and 2 or FRAGMENT_TERMS)
  return {
    side = side, k_major = k_major, conjugated = mode == "C", rows = rows, columns = columns, pitch = pitch,
    size = pitch * columns,
  }
end

---@param p table
---@return table
local function derived(p)
  local a, b = tile(p.MWG, p.KWG, p.transa ~= "N", p.transa), tile(p.NWG, p.KWG, p.transb == "N", p.transb)
  local items, stage = 32 * p.MWARPS * p.NWARPS, a.size + b.size
  return {
    FRAGMENT_TERMS = FRAGMENT_TERMS, ITEMS = items, a_tile = a, b_tile = b, STAGE = stage,
    BLOCK_BYTES = p.MWG * p.NWG * precision.accumulator.bytes // items, -- a work-item's accumulators
  }
end

---@param p table
---@return integer
local function local_bytes(p)
  return p.STAGES * p.STAGE * BYTES
end

---@param p table
---@return TileTimes
local function tile_times(p)
  local is_narrow = BYTES <= 2
  local loaded_bytes = (p.MWG + p.NWG) * p.KWG * BYTES
  local read_bytes = (p.MWG * p.NWARPS + p.NWG * p.MWARPS) * p.KWG * BYTES
  return {
    depth = p.KWG, stall = is_narrow and 165 or 125, unaligned_load = 0.05, unaligned_store = 0.07, copies = p.ALIGN,
    step = cost.multiply_adds(p, p.KWG) / (is_narrow and 4000 / BYTES or 250) + loaded_bytes / 500 + read_bytes / 5200,
    tile = (is_narrow and 260 or 90) + p.MWG * p.NWG * precision.accumulator.bytes * 0.03,
  }
end

return {
  name = "mma",
  description = "NVIDIA's tensor cores from SM 8.0 on, through mma.sync and a pipeline of asynchronous copies",
  suits = "gpu",
  parameters = {
    MWG = powers(32, 256, BYTES == 2 and 128 or 64), -- a work-group's tile of C
    NWG = powers(32, 256, BYTES == 2 and 128 or BYTES == 8 and 64 or 32),
    KWG = { DEPTH // 2, DEPTH }, -- terms in a stage
    MWARPS = powers(1, 4, 2), -- the work-group's shape, in warps
    NWARPS = powers(1, 4, 2),
    STAGES = { 2, 3, 4 },
    SHAPE = shapes, -- of the instruction
    SPLITK = tiles.SPLITK,
    ALIGN = { false, BYTES < 16 or nil }, -- whether an unaligned operand is copied first
  },
  derived = derived,
  constraints = {
    function(p) return p.ITEMS >= 128 and p.ITEMS >= math.max(p.MWG, p.NWG) end,
    function(p) return p.MWG >= 16 * p.MWARPS and p.NWG >= 16 * p.NWARPS end,
    function(p) return p.MWG * p.NWARPS <= 2 * p.NWG * p.MWARPS and p.NWG * p.MWARPS <= 2 * p.MWG * p.NWARPS end,
    function(p) return p.BLOCK_BYTES <= (p.ITEMS <= 256 and 512 or 256) end,
    -- One instruction's operands are read while the one before runs.
    function(p) return p.KWG >= 2 * tonumber(p.SHAPE:match "k(%d+)") end,
    -- Every work-item copies 16 bytes at a time.
    function(p) return math.min(p.MWG, p.NWG) * p.KWG * BYTES >= 16 * p.ITEMS end,
    function(p) return local_bytes(p) <= 227 << 10 end,
    tiles.one_use_of_scratch,
  },
  template = "xgemm/mma.cl",
  needs = function(p, s)
    local needs, sm = tiles.needs(p, s, p.ALIGN and 1 or nil), first_sm[p.SHAPE]
    table.insert(needs, 1, need(at_most(sm, s.device.sm), ("NVIDIA's SM %.1f or later"):format(sm / 10)))
    return needs
  end,
  launch = function(p, s)
    local kernel = { kernel = "xgemm_mma", group = { p.ITEMS, 1, 1 }, local_bytes = local_bytes(p) }
    return tiles.launch(p, s, kernel, p.ALIGN and 1 or nil)
  end,
  cost = function(p, s) return cost.of_tiles(p, s, tile_times(p)) end,
  defaults = { { sizes = tiles.LARGE, parameters = { ALIGN = BYTES == 2 } } },
}
