local fragments = include "xqgemm/fragments.lua"
local hopper = include "common/hopper.lua"

if not fragments then return false end

---@param p table
---@param block hone.Block
---@return table
local function derived(p, block)
  local made, warps = fragments.derived(block, 16 * p.MT, p.BULK and p.SLICES or 1), p.WARPS * p.SLICES
  local rows, rings = 16 * p.MT * p.WARPS, p.BULK and p.WARPS or warps
  local stage_bytes = rings * made.STAGE_BYTES + p.SLICES * p.NWG * (2 * made.SPAN + 16)
  return merge(made, {
    ROWS = rows, RINGS = rings, WGS = 32 * warps,
    LOCAL_BYTES = p.STAGES * stage_bytes + 4 * (p.SLICES - 1) * rows * math.max(p.NWG, 8) + 128,
  })
end

---@param p table
---@param s table
---@return hone.Expression
local function tiles(p, s)
  return ceil_div(s.m, p.ROWS) * ceil_div(s.n, p.NWG)
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  if not p.BULK then return fragments.needs(p, s, p.instruction.need(s)) end
  -- For SM 12.0 the assembler turns each bulk copy into a call of the driver's code.
  return fragments.needs(p, s, hopper.need(s),
    need(all(s.A:aligned(16), multiple(s.k, p.SPAN)),
      "A's rows to start at multiples of 16 bytes, and k to be a multiple of 256"))
end

---In nanoseconds, for q4_0 on an H100.
---@param p table
---@param s table
---@return table<string, hone.Expression> terms
local function cost(p, s)
  local spans = ceil_div(tiles(p, s), s.device.units) * round_up(ceil_div(s.k, p.SPAN), p.SLICES)
  return { launch = 3500, spans = spans * p.WARPS * (110 * p.MT + 5 * p.NWG) }
end

return {
  name = "mma",
  description = "NVIDIA's tensor cores: blocks are decoded straight into their registers",
  suits = "gpu",
  parameters = {
    WARPS = powers(1, 8, 2), -- that divide a work-group's rows
    MT = { 1, 2 }, -- each takes 16 times as many
    NWG = powers(1, 64, 8), -- a work-group's columns
    SLICES = powers(1, 16, 2), -- sets of such warps, which divide k
    STAGES = { 2, 3, 4 },
    RESIDENT = { 1, 2, 3, 4, 7, default = 2 }, -- work-groups for each compute unit
    BULK = { false, true }, -- whether Hopper's copy engine brings the weights
  },
  derived = derived,
  constraints = {
    function(p) return p.WARPS * p.SLICES >= 2 and p.WARPS * p.SLICES <= 16 end,
    function(p) return p.WARPS * p.SLICES * p.RESIDENT <= 32 and p.NWG <= 16 * p.MT * p.WARPS end,
    function(p) return not p.BULK or p.SPAN_BYTES % 16 == 0 and not p.instruction.emulated end,
    function(p) return (p.LOCAL_BYTES + 1024) * p.RESIDENT <= 228 << 10 end,
  },
  template = "xqgemm/mma.cl",

  launch = function(p, s)
    return {
      kernel = "xqgemm", group = { p.WGS }, groups = { min(tiles(p, s), p.RESIDENT * s.device.units) },
      local_bytes = p.LOCAL_BYTES,
    }
  end,
  needs = needs,
  cost = cost,

  defaults = {
    { sizes = { n = 1 }, parameters = { WARPS = 1, NWG = 1, SLICES = 4, RESIDENT = 4 }, families = { "nvidia" } },
    { sizes = { n = 2 }, parameters = { SLICES = 4 }, families = { "nvidia" } },
    { sizes = { n = 4 }, parameters = { SLICES = 4 }, families = { "nvidia" } },
    { sizes = { n = 12 }, parameters = { WARPS = 4, NWG = 16, SLICES = 1, RESIDENT = 4 }, families = { "nvidia" } },
    { sizes = { n = 32 }, parameters = { WARPS = 4, NWG = 64, SLICES = 1 }, families = { "nvidia" } },
  },
}
