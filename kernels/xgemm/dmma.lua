local dmma_time = include "xgemm/dmma-time.lua"
local products = include "xgemm/products.lua"
local tiles = include "xgemm/tiles.lua"

-- A precision has instructions only if its arithmetic is the usual one.
local FORMAT, BYTES = precision.input.format, precision.input.bytes
if #instructions() == 0 or FORMAT ~= "float" and FORMAT ~= "double" then return false end

local shapes = instructions { "double/m16n8k4", "double/m16n8k8", "double/m8n8k4" }
local RUN = 16 // BYTES -- elements in the widest copy
local LANES = 32

---@param number integer
---@param most integer
---@return integer the largest power of two that divides `number`, up to `most`
local function even_part(number, most)
  return math.min(number & -number, most)
end

---An operand's tile in local memory, which keeps the operand's layout. Its columns are padded so that a warp's reads
---fall in different banks. The work-items form a grid over it, and copy it in `parts` of one run each.
---@param side integer its extent along m or n
---@param terms integer
---@param items integer
---@param is_k_major boolean
---@param mode string
---@return table
local function tile(side, terms, items, is_k_major, mode)
  local rows, columns = side, terms
  if is_k_major then rows, columns = terms, side end
  local padding = is_k_major and 4 or 2 * RUN
  local pitch, down = rows % (2 * padding) == 0 and rows + padding or rows, even_part(rows // RUN, LANES)
  return {
    k_major = is_k_major, conjugated = mode == "C", rows = rows, columns = columns, pitch = pitch,
    size = pitch * columns, down = down, parts = rows // (down * RUN) * ceil_div(columns, items // down),
  }
end

---How the work-items share the writing of C: a grid `down` rows high, in which each takes blocks of 16 or fewer.
---@param p table
---@param items integer
---@return { down: integer, rows: integer, columns: integer }
local function blocks_of_c(p, items)
  local down = even_part(p.MWG, LANES)
  local rows, columns = p.MWG // down, 1
  while p.NWG % (2 * columns * items // down) == 0 and 2 * rows * columns <= 16 do columns = 2 * columns end
  return { down = down, rows = rows, columns = columns }
end

---@param p table
---@return integer
local function work_items(p)
  return LANES * p.MWARPS * p.NWARPS * p.KWARPS
end

---@param p table
---@return integer doubles that a work-item sums in
local function accumulators(p)
  return p.MWG // p.MWARPS * p.NWG // p.NWARPS * precision.parts // LANES
end

---@param p table
---@return table
local function derived(p)
  local items = work_items(p)
  local a = tile(p.MWG, p.KWG, items, p.transa ~= "N", p.transa)
  local b = tile(p.NWG, p.KWG, items, p.transb == "N", p.transb)
  local sums_pitch = p.MWG + 8
  return {
    instruction = shapes[p.SHAPE], products = products, ITEMS = items, ACCUMULATORS = accumulators(p),
    a_tile = a, b_tile = b, c_blocks = blocks_of_c(p, items), SUMS_PITCH = sums_pitch,
    -- The stages later hold the sums of each k-slice of warps.
    LOCAL_NUMBERS = math.max(p.STAGES * (a.size + b.size), p.KWARPS * p.NWG * sums_pitch),
  }
end

---@param p table
---@return integer
local function local_bytes(p)
  return p.LOCAL_NUMBERS * BYTES + 128
end

---@param p table
---@param s table
---@return table step
local function launch(p, s)
  local whole, cut, slices = dmma_time.split(p, s)
  local partial = scratch(array("partial", p.SPLITK * s.device.units * p.MWG * p.NWG)):with { may_alias = true }
  return {
    kernel = "xgemm_dmma", group = { p.ITEMS }, groups = { whole + cut * slices }, local_bytes = local_bytes(p),
    arguments = {
      "m", "n", "k", "alpha", { A = s.A }, { B = s.B }, "beta", "C", { whole = whole }, { cut = cut }, partial,
      counters("arrivals", s.device.units),
    },
  }
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local shape = shapes[p.SHAPE]
  local own = shape.need(s)
  if own.condition == 0 then return { own } end -- the tuner knows the device, and need not look at the rest
  local is_worthwhile = FORMAT == "double" or shape.emulated or s.device.fast_double
  return { own, need(is_worthwhile, "tensor cores that are fast in double"), table.unpack(tiles.needs(p, s)) }
end

---Tiles that have won on an H100, each with the values of SPLITK to try: MWG, NWG, KWG, MWARPS, NWARPS, KWARPS, STAGES.
local SHORTLIST = precision.parts > 1 and {
  { 64, 64, 16, BYTES == 8 and 4 or 2, 2, 1, 3, split = { 1 } }, { 64, 32, 16, 2, 2, 1, 3, split = { 1, 2 } },
  { 32, 32, 16, 2, 2, 1, 4, split = { 1, 3 } }, { 16, 32, 32, 1, 1, 4, 4, split = { 1, 2 } },
  { 16, 16, 64, 1, 1, 8, 3, split = { 1, 2 } },
} or {
  { 128, 128, 32, 4, 2, 1, 3, split = { 1, 2 } }, { 128, 96, 16, 4, 2, 1, 4, split = { 1, 2 } },
  { 128, 64, 32, 4, 2, 1, 4, split = { 1 } }, { 128, 64, 16, 2, 2, 1, 4, split = { 1, 2, 3 } },
  { 96, 96, 32, 4, 2, 1, 4, split = { 1, 2 } }, { 96, 64, 16, 2, 2, 1, 4, split = { 1, 2, 3 } },
  { 64, 96, 16, 2, 2, 1, 4, split = { 1, 2, 3 } }, { 64, 64, 16, 2, 2, 1, 3, split = { 0, 1 } },
  { 64, 64, 32, 2, 2, 1, 3, split = { 1, 2, 3 } }, { 64, 64, 32, 2, 2, 2, 4, split = { 1 } },
  { 64, 48, 32, 2, 1, 2, 3, split = { 1, 2 } }, { 48, 64, 32, 1, 2, 2, 3, split = { 1, 2 } },
  { 48, 48, 64, 2, 1, 4, 3, split = { 1 } }, { 64, 32, 64, 2, 1, 4, 3, split = { 1 } },
  { 48, 32, 64, 2, 1, 4, 4, split = { 1 } }, { 32, 48, 64, 2, 1, 4, 4, split = { 1 } },
  { 64, 32, 32, 2, 1, 2, 3, split = { 1, 2 } }, { 64, 32, 16, 2, 2, 1, 3, split = { 0 } },
  { 32, 64, 32, 1, 2, 2, 3, split = { 1, 2 } }, { 32, 64, 16, 1, 4, 1, 4, split = { 0 } },
  { 32, 32, 64, 2, 1, 4, 4, split = { 1, 2 } }, { 32, 16, 128, 1, 1, 8, 3, split = { 1 } },
  { 32, 16, 64, 1, 1, 4, 4, split = { 0, 2 } }, { 16, 16, 128, 1, 1, 8, 3, split = { 0, 1, 2 } },
  { 16, 32, 64, 1, 1, 4, 4, split = { 1, 2 } }, { 8, 32, 128, 1, 1, 8, 3, split = { 1 } },
  { 128, 32, 32, 4, 1, 2, 4, split = { 1 } }, { 96, 80, 32, 4, 1, 2, 4, split = { 1 } },
  { 96, 64, 32, 2, 2, 2, 4, split = { 1 } }, { 96, 32, 32, 4, 1, 2, 4, split = { 1 } },
  { 80, 128, 32, 2, 4, 1, 3, split = { 1 } }, { 80, 96, 32, 2, 2, 2, 4, split = { 1 } },
  { 80, 64, 32, 2, 2, 2, 4, split = { 1 } }, { 80, 48, 64, 2, 1, 4, 3, split = { 1 } },
  { 80, 32, 64, 2, 1, 4, 3, split = { 1 } }, { 64, 96, 32, 2, 2, 2, 4, split = { 1 } },
  { 40, 64, 64, 1, 2, 4, 3, split = { 1 } }, { 32, 96, 64, 1, 2, 4, 3, split = { 1 } },
}

---@return table[] defaults from which `hone cover` and searches start
local function starting_points()
  local list = {}
  for _, entry in ipairs(SHORTLIST) do
    local parameters = {}
    for index, name in ipairs { "MWG", "NWG", "KWG", "MWARPS", "NWARPS", "KWARPS", "STAGES" } do
      parameters[name] = entry[index]
    end
    for _, split in ipairs(entry.split) do
      list[#list + 1] = { untried = true, parameters = merge(parameters, { SPLITK = split }) }
    end
  end
  return list
end

return {
  name = "dmma",
  description = "NVIDIA's tensor cores for double, which also multiply floats exactly; always one launch",
  suits = "gpu",
  parameters = {
    MWG = { 8, 16, 32, 40, 48, 64, 80, 96, 128, 256, default = 64 }, -- a work-group's tile of C
    NWG = { 16, 32, 48, 64, 80, 96, 128, default = 64 },
    KWG = powers(16, 128, 16), -- terms in a stage
    MWARPS = powers(1, 8, 2), -- the work-group's shape, in warps
    NWARPS = powers(1, 8, 2),
    KWARPS = powers(1, 8),
    STAGES = { 2, 3, 4, 6, default = 3 },
    SHAPE = shapes, -- the instruction
    SPLITK = { 0, 1, 2, 3, default = 1 },
  },
  derived = derived,
  constraints = {
    function(p) return work_items(p) >= 128 and work_items(p) <= 256 end,
    function(p) return p.MWG % (8 * p.MWARPS) == 0 and p.NWG % (16 * p.NWARPS) == 0 end,
    function(p) return accumulators(p) <= 72 end,
    -- A warp's part of the tile is nearly square, and is not small if the warps could share k instead.
    function(p) return p.MWG * p.NWARPS <= 2 * p.NWG * p.MWARPS and p.NWG * p.MWARPS <= 4 * p.MWG * p.NWARPS end,
    function(p) return accumulators(p) >= 16 or p.KWARPS >= 4 end,
    -- One instruction's operands are read while the one before runs.
    function(p) return p.KWG >= 2 * p.KWARPS * shapes[p.SHAPE].k and p.KWG <= 32 * p.KWARPS end,
    function(p) return local_bytes(p) <= 227 << 10 end,
  },
  template = "xgemm/dmma.cl",
  needs = needs,
  launch = launch,
  cost = dmma_time.cost,
  defaults = starting_points(),
}
