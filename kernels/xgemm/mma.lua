local cost = include "xgemm/cost.lua"
local k_major = include "xgemm/k_major.lua"
local products = include "xgemm/products.lua"
local tiles = include "xgemm/tiles.lua"

local shapes = instructions()
if #shapes == 0 then return false end

local BYTES = precision.input.bytes
local DEPTH = math.max(128 // BYTES, 16) -- terms in the deepest stage worth having

for _, name in ipairs(shapes) do shapes.default = shapes.default or shapes[name].cp_async and name or nil end

---Whether the operands are first copied to where their terms are adjacent. ldmatrix cannot transpose bytes.
---@param p table
---@return boolean
local function is_made_k_major(p)
  return BYTES == 1 and p.ALIGN
end

---An operand's tile in local memory. It keeps the layout of the operand, except that short terms which are not adjacent
---there are packed into words, unless ldmatrix can do that. Its columns are padded so that a warp's reads fall in
---different banks.
---@param instruction table
---@param side integer its extent along m or n
---@param terms integer
---@param is_k_major boolean
---@param mode string
---@return table
local function tile(instruction, side, terms, is_k_major, mode)
  local rows, columns = side, terms
  if is_k_major then rows, columns = terms, side end
  local by_ldmatrix = instruction.ldmatrix and (is_k_major or BYTES == 2) or false
  local packed = (is_k_major or by_ldmatrix) and 1 or math.max(4 // BYTES, 1)
  local padding_bytes = is_k_major and math.max(4 * BYTES, 16) or by_ldmatrix and 16 or 32
  local pitch = rows * packed + padding_bytes // BYTES
  return {
    side = side, k_major = is_k_major, conjugated = mode == "C", rows = rows, columns = columns, packed = packed,
    pitch = pitch, size = pitch * columns // packed, by_ldmatrix = by_ldmatrix,
  }
end

---@param p table
---@return table
local function derived(p)
  local instruction = shapes[p.SHAPE]
  local a = tile(instruction, p.MWG, p.KWG, p.transa ~= "N" or is_made_k_major(p), p.transa)
  local b = tile(instruction, p.NWG, p.KWG, p.transb == "N" or is_made_k_major(p), p.transb)
  local items = instruction.lanes * p.MWARPS * p.NWARPS
  return {
    instruction = instruction, products = products, ITEMS = items, a_tile = a, b_tile = b, STAGE = a.size + b.size,
    ASYNC = instruction.cp_async and a.packed * b.packed == 1 or false, -- else the tiles pass through registers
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
  local is_narrow = BYTES <= 4
  local loaded_bytes = (p.MWG + p.NWG) * p.KWG * BYTES
  local read_bytes = (p.MWG * p.NWARPS + p.NWG * p.MWARPS) * p.KWG * BYTES
  return {
    depth = p.KWG, stall = is_narrow and 165 or 125, unaligned_load = 0.05, unaligned_store = 0.07, copies = p.ALIGN,
    unaligned_stall = BYTES < 4 and 16 / p.ITEMS or nil, -- cp.async cannot move such elements
    step = cost.multiply_adds(p, p.KWG) / (is_narrow and 4000 / BYTES or 250) + loaded_bytes / 500 + read_bytes / 5200,
    tile = (is_narrow and 260 or 90) + p.MWG * p.NWG * precision.accumulator.bytes * 0.03,
  }
end

---@param p table
---@return boolean
local function has_usual_group(p)
  local lanes = shapes[p.SHAPE].lanes
  local items = lanes * p.MWARPS * p.NWARPS
  if lanes < 32 then return items >= 64 and items <= 256 end
  return items >= 128 and items <= 512 and math.max(p.MWARPS, p.NWARPS) <= 4
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local own = shapes[p.SHAPE].need(s)
  if own.condition == 0 then return { own } end -- the tuner knows the device, and need not look at the rest
  local list = is_made_k_major(p) and k_major.needs(p, s) or tiles.needs(p, s, p.ALIGN and 1 or nil)
  table.insert(list, 1, own)
  return list
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local kernel = { kernel = "xgemm_mma", group = { p.ITEMS, 1, 1 }, local_bytes = local_bytes(p) }
  if not is_made_k_major(p) then return tiles.launch(p, s, kernel, p.ALIGN and 1 or nil) end
  local problem, steps = k_major.copies(s)
  return { steps, tiles.launch(p, problem, kernel, 1) }
end

---Only instructions that have run on hardware: the usual one, and then those of older cards, the largest first.
---@return table[]
local function defaults()
  local list, usual = {}, shapes.default or shapes[1]
  list[1] = shapes[usual].proven and { sizes = tiles.LARGE, parameters = { ALIGN = BYTES == 2 } } or nil
  for index = #shapes, 1, -1 do
    local name = shapes[index]
    if name ~= usual and shapes[name].proven and not shapes[name].cp_async then
      list[#list + 1] = { sizes = tiles.LARGE, parameters = { SHAPE = name, ALIGN = true } }
    end
  end
  return list
end

return {
  name = "mma",
  description = "a GPU's matrix instructions or integer dot products, fed through stages of local memory",
  suits = "gpu",
  parameters = {
    MWG = powers(32, 256, BYTES <= 4 and 128 or 64), -- a work-group's tile of C
    NWG = powers(32, 256, BYTES <= 4 and 128 or BYTES == 8 and 64 or 32),
    KWG = { DEPTH // 2, DEPTH }, -- terms in a stage
    MWARPS = powers(1, 16, 2), -- the work-group's shape, in warps: the lanes that share an instruction
    NWARPS = powers(1, 16, 2),
    STAGES = { 2, 3, 4 },
    SHAPE = shapes, -- the instruction
    SPLITK = tiles.SPLITK,
    ALIGN = { false, BYTES < 16 or nil }, -- whether an unaligned operand is copied first
  },
  derived = derived,
  constraints = {
    has_usual_group,
    function(p) return math.min(p.MWG // p.MWARPS, p.NWG // p.NWARPS) >= (shapes[p.SHAPE].lanes > 1 and 16 or 4) end,
    function(p) return p.MWG * p.NWARPS <= 2 * p.NWG * p.MWARPS and p.NWG * p.MWARPS <= 2 * p.MWG * p.NWARPS end,
    -- One instruction's operands can be read while the one before runs.
    function(p) return p.KWG >= 2 * shapes[p.SHAPE].k end,
    function(p) return p.BLOCK_BYTES <= p.instruction.most_sums * (p.ITEMS <= 256 and 4 or 2) end,
    -- Every work-item copies 16 bytes at a time, and together they span a column of a tile.
    function(p) return math.min(p.MWG, p.NWG) * p.KWG * BYTES >= 16 * p.ITEMS end,
    function(p) return p.ITEMS >= math.max(p.MWG, p.NWG) end,
    -- Without asynchronous copies, the registers hold the one stage that is in flight.
    function(p) return p.ASYNC or p.STAGES == 2 and (p.MWG + p.NWG) * p.KWG * BYTES <= 256 * p.ITEMS end,
    function(p) return local_bytes(p) <= 227 << 10 end,
    tiles.one_use_of_scratch,
  },
  extensions = function(p) return shapes[p.SHAPE].extensions end,
  options = function(p) return shapes[p.SHAPE].options end,
  proven = function(p) return shapes[p.SHAPE].proven end,
  template = "xgemm/mma.cl",
  needs = needs,
  launch = launch,
  cost = function(p, s) return cost.of_tiles(p, s, tile_times(p)) end,
  defaults = defaults(),
}
