local clblast = include "xgemm/clblast.lua"
local cost = include "xgemm/cost.lua"
local tiles = include "xgemm/tiles.lua"

local BYTES = precision.accumulator.bytes
local WIDEST = math.min(math.max(16 // BYTES, 1), 4) -- numbers in one access
local PACK_GROUP, PACK_TERMS = 64, 8 -- a work-item packs one run, in that many terms

local SUMS_FLOATS = precision.parts == 1 and precision.accumulator.format == "float"
local IS_HALF = SUMS_FLOATS and precision.input.format == "half"
local HAS_PIXELS = IS_HALF or SUMS_FLOATS and precision.input.format == "float" -- what read_imagef converts

local SHUFFLE_EXTENSIONS = {
  none = {}, intel = { "cl_intel_subgroups", "cl_intel_required_subgroup_size" }, khr = { "cl_khr_subgroup_shuffle" },
}

---@param p table
---@param name "A"|"B"
---@return boolean
local function is_packed(p, name)
  return p.PACK == name or p.PACK == "both"
end

---How a work-item reads an operand. Its outer indices, which are rows of op(A) or columns of op(B), come in runs.
---@param p table
---@param name "A"|"B"
---@return table
local function operand(p, name)
  local count, sharers, mode, stored_k_major = p.MWI, p.MDIMC, p.transa, p.transa ~= "N"
  if name == "B" then count, sharers, mode, stored_k_major = p.NWI, p.NDIMC, p.transb, p.transb == "N" end
  local run, packed = math.min(count, p.VW), is_packed(p, name)
  return {
    name = name, count = count, side = count * sharers, run = run, step = sharers * run, conjugated = mode == "C",
    packed = packed, image = p.IMAGE == name, stored_k_major = stored_k_major, k_major = stored_k_major and not packed,
    shuffled = name == "B" and p.SHUFFLE ~= "none",
  }
end

---@param p table
---@return table
local function derived(p)
  local a, b = operand(p, "A"), operand(p, "B")
  local reads_along_k = a.k_major or b.k_major and not b.shuffled
  return {
    a = a, b = b, MWG = a.side, NWG = b.side, ITEMS = p.MDIMC * p.NDIMC, PACK_TERMS = PACK_TERMS, IS_HALF = IS_HALF,
    TERMS = reads_along_k and math.min(p.KWG, p.VW) or 1, -- those that are read at once
  }
end

---@class Panels a copy of an operand, in which each tile's part is contiguous, a term after another
---@field view hone.Buffer
---@field step table the launch that fills it

---@param s table
---@param x table from `operand`
---@return Panels
local function panels(s, x)
  local outer = x.name == "A" and s.m or s.n
  local shape = matrix(x.name .. "_panels", x.side, ceil_div(outer, x.side) * s.k)
  local view = scratch(typed(batched(shape, s.batch), "input"))
  local step = {
    kernel = "xgemm_pack_" .. x.name:lower(),
    group = { PACK_GROUP, 1 },
    groups = { ceil_div(round_up(outer, x.side) // x.run * ceil_div(s.k, PACK_TERMS), PACK_GROUP), s.batch },
    arguments = { { outer = outer }, "k", { from = s[x.name] }, { to = view } },
  }
  return { view = x.image and view:as_image() or view:read_only(), step = step }
end

---All the work-items of a sub-group must have the same columns, and one of them must load each term of a step.
---@param p table
---@param device table
---@return table need
local function sub_groups(p, device)
  local least, most = device.min_sub_group, device.max_sub_group
  if p.SHUFFLE == "intel" then
    return need(all(at_most(least, p.MDIMC), at_most(p.MDIMC, most)), ("sub-groups of %d"):format(p.MDIMC))
  end
  return need(all(at_most(p.KWG, least), at_most(most, p.MDIMC)), ("sub-groups of %d to %d"):format(p.KWG, p.MDIMC))
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local list, packed = tiles.needs(p, s), 0
  for _, x in ipairs { p.a, p.b } do
    if x.packed then
      local size = panels(s, x).view.scratch_size
      list[#list + 1] = x.image and need(less(size, 1 << 33), "fewer than 2^31 pixels") or nil
      packed = packed + size
    else
      local width = x.k_major and (x.shuffled and 1 or p.TERMS) or x.run
      list[#list + 1] = need(not p.ALIGNED or width == 1 or s[x.name]:aligned(width),
        ("%s in aligned runs of %d"):format(x.name, width))
      local reach = x.k_major and min(tiles.stored(s)[x.name].columns, x.side) or p.KWG
      list[#list + 1] = need(less(reach * s[x.name].ld * precision.input.bytes, 1 << 31),
        "a shorter leading dimension of " .. x.name)
    end
  end
  list[#list + 1] = p.PACK ~= "none" and tiles.modest_scratch(s, packed) or nil
  list[#list + 1] = p.SHUFFLE ~= "none" and sub_groups(p, s.device) or nil
  return list
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local problem, steps = merge(s), {}
  for _, x in ipairs { p.a, p.b } do
    if x.packed then
      local made = panels(s, x)
      problem[x.name], steps[#steps + 1] = made.view, made.step
    end
  end
  return { steps, tiles.launch(p, problem, { kernel = "xgemm_registers", group = { p.ITEMS, 1, 1 } }) }
end

---As for `tiled`, except that each work-item's loads come from the cache. No timings of this form were fitted.
---@param p table
---@return TileTimes
local function tile_times(p)
  local loads = p.ITEMS * p.KWG * (p.MWI / p.a.run + p.NWI / (p.b.shuffled and p.KWG or p.b.run))
  return {
    depth = p.KWG, stall = 50, unaligned_store = 0.045, copies = false, packs = { a = p.a.packed, b = p.b.packed },
    step = cost.multiply_adds(p, p.KWG) / cost.PLAIN_RATE + loads / 85, tile = 90 + p.MWG * p.NWG * BYTES * 0.042,
  }
end

-- Mali has 64 registers for a work-item, and with longer steps this block would spill.
local FEW_REGISTERS = { KWG = 2, SPLITK = 2 }

-- Adreno's first cache serves only images.
local THROUGH_IMAGE = { MDIMC = 8, NDIMC = 16, MWI = 8, NWI = 4, PACK = "A", IMAGE = "A" }

---Unaligned vectors of 32-bit words cost these GPUs little, but shorter words would be loaded one at a time.
---@return table[]
local function defaults()
  local list = {}
  local function add(sizes, parameters, served, untried)
    for _, aligned in ipairs(precision.input.bytes < 4 and { true, false } or { false }) do
      list[#list + 1] = {
        sizes = sizes, parameters = merge(parameters, { ALIGNED = aligned }), families = served, untried = untried,
      }
    end
  end
  if HAS_PIXELS then
    add(tiles.LARGE, THROUGH_IMAGE, { "adreno" })
    for _, sizes in ipairs { tiles.SMALL, tiles.FEW_ROWS, tiles.FEW_COLUMNS } do
      add(sizes, FEW_REGISTERS, { "adreno" })
    end
  end
  add(tiles.LARGE, FEW_REGISTERS, { "cdna", "rdna", "gcn", "intel", "adreno", "mali", "apple", "other" })
  -- Shuffles have not run on a GPU, so they are only a place for searches to start.
  for _, lanes in ipairs(BYTES <= 4 and { 8, 16 } or {}) do
    add(tiles.LARGE, { SHUFFLE = "intel", MDIMC = lanes, NDIMC = 64 // lanes, NWI = 8, KWG = 8 }, { "intel" }, true)
  end
  return list
end

return {
  name = "registers",
  description = "for GPUs whose caches serve better than their local memory: vector loads straight into registers",
  suits = "gpu",
  parameters = {
    MDIMC = powers(2, 64, 8), -- the work-group's shape
    NDIMC = powers(1, 16, 8),
    MWI = powers(1, 16, WIDEST), -- a work-item's block of C
    NWI = powers(1, 16, BYTES <= 8 and 4 or 2),
    KWG = powers(1, 16, 4), -- terms in a step of the loop
    VW = powers(1, WIDEST, WIDEST), -- elements in a load
    ALIGNED = { false, true }, -- whether the operands that are read in place must be aligned to those loads
    PACK = { "none", "A", "B", "both" }, -- which operands are first copied into panels
    IMAGE = HAS_PIXELS and { "none", "A", "B" } or { "none" }, -- which of those is read as an image
    SHUFFLE = { "none", "intel", "khr" }, -- the extension by which a sub-group shares its loads of B
    SPLITK = { 0, 2, 8 },
  },
  derived = derived,
  constraints = {
    function(p) return p.MDIMC * p.NDIMC >= 16 and p.MDIMC * p.NDIMC <= 128 end,
    function(p) return p.MWI * p.NWI >= 2 and p.MWI * p.NWI * BYTES <= 512 end,
    function(p) return p.MDIMC * p.MWI <= 256 and p.NDIMC * p.NWI <= 256 end,
    function(p) return p.VW <= math.max(p.MWI, p.NWI) end,
    function(p) return not p.ALIGNED or p.VW > 1 and p.PACK ~= "both" end,
    function(p) return p.IMAGE == "none" or is_packed(p, p.IMAGE) end,
    function(p) return p.IMAGE == "none" or math.min(p.VW, p.IMAGE == "A" and p.MWI or p.NWI) == 4 end,
    -- Longer steps only swell the code, except where each work-item of a sub-group loads one of their terms.
    function(p) return p.SHUFFLE ~= "none" or p.KWG <= 8 end,
    function(p) return p.SHUFFLE == "none" or p.KWG >= 4 and p.KWG <= p.MDIMC and p.MDIMC >= 8 end,
    function(p) return p.SHUFFLE ~= "intel" or p.MDIMC <= 32 end,
    -- Packing pays only in large problems, and splitting k only in small ones.
    function(p) return p.PACK == "none" or p.SPLITK == 0 end,
  },
  template = "xgemm/registers.cl",
  extensions = function(p) return SHUFFLE_EXTENSIONS[p.SHUFFLE] end,
  options = function(p) return p.SHUFFLE == "khr" and "-cl-std=CL3.0" or nil end,
  needs = needs,
  launch = launch,
  cost = function(p, s) return cost.of_tiles(p, s, tile_times(p)) end,
  translate = clblast.as_registers,
  defaults = defaults(),
}
