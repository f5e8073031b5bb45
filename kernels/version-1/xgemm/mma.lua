local tiles = include "xgemm/tiles.lua"

local hardware = precision.hardware.mma
if not hardware then return false end

local BYTES = precision.input.bytes
local DEPTH = math.max(128 // BYTES, 16) -- terms in the deepest stage worth having

local shapes, first_sm = {}, {}
for index, shape in ipairs(hardware.shapes) do
  shapes[index], first_sm[shape.name] = shape.name, shape.sm
end

---@param p table
---@return integer
local function work_items(p)
  return 32 * p.MWARPS * p.NWARPS
end

---@param p table
---@return integer bytes of the sums that a work-item holds
local function block_bytes(p)
  return p.MWG * p.NWG * precision.accumulator.bytes // work_items(p)
end

---Each stored column of a tile is padded, by at most the depth of one of the instruction's blocks.
---@param p table
---@return integer
local function local_bytes(p)
  local padding = BYTES == 2 and 8 or 4
  local function tile(side, deep) return side * p.KWG + padding * (deep and side or p.KWG) end
  return p.STAGES * (tile(p.MWG, p.transa ~= "N") + tile(p.NWG, p.transb == "N")) * BYTES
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
  constraints = {
    function(p) return work_items(p) >= 128 and work_items(p) >= math.max(p.MWG, p.NWG) end,
    function(p) return p.MWG >= 16 * p.MWARPS and p.NWG >= 16 * p.NWARPS end,
    function(p) return p.MWG * p.NWARPS <= 2 * p.NWG * p.MWARPS and p.NWG * p.MWARPS <= 2 * p.MWG * p.NWARPS end,
    function(p) return block_bytes(p) <= (work_items(p) <= 256 and 512 or 256) end,
    -- One instruction's operands are read while the one before runs.
    function(p) return p.KWG >= 2 * tonumber(p.SHAPE:match "k(%d+)") end,
    -- Every work-item copies 16 bytes at a time.
    function(p) return math.min(p.MWG, p.NWG) * p.KWG * BYTES >= 16 * work_items(p) end,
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
    local kernel = { kernel = "xgemm_mma", group = { work_items(p), 1, 1 }, local_bytes = local_bytes(p) }
    return tiles.launch(p, s, kernel, p.ALIGN and 1 or nil)
  end,
  defaults = { { sizes = tiles.LARGE, parameters = { ALIGN = BYTES == 2 } } },
}
