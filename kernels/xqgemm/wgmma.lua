local fragments = include "xqgemm/fragments.lua"
local hopper = include "common/hopper.lua"

if not fragments or fragments.instruction.emulated then return false end

local MOST_PARTS = 8

---By a work-group's warpgroups: the most columns whose sums fit an equal share of the registers, and what each gets
---beyond that, when the TMA's warp is one of a whole warpgroup that gives up its own.
local REGISTERS = { [2] = { columns = 128, traded = 232 }, [4] = { columns = 16, traded = 112 } }

---@param p table
---@param block hone.Block
---@return table
local function derived(p, block)
  local made, warpgroups = fragments.derived(block, 16, 1), p.MWG // 64 * p.SLICES
  local boxes = p.NWG * p.SLICES <= 32 and 4 or p.NWG * p.SLICES <= 128 and 2 or 1
  local trades = p.NWG > REGISTERS[warpgroups].columns
  -- There is room to align B's stages to 1024 bytes, and as much again for the mbarriers and the draft of the map.
  local b_bytes = p.B_STAGES * p.SLICES * boxes * p.NWG * 128 + 1024
  return merge(made, {
    ROWS = p.MWG, WGS = 128 * warpgroups + (trades and 128 or 32), BOXES = boxes, B_BYTES = b_bytes,
    REGISTERS = trades and REGISTERS[warpgroups].traded,
    LOCAL_BYTES = 4 * warpgroups * p.STAGES * made.STAGE_BYTES + b_bytes + 1024,
  })
end

---Where there are too few tiles for the compute units, each is split along k.
---@param p table
---@param s table
---@return hone.Expression tiles
---@return hone.Expression parts of each
local function split(p, s)
  local tiles = ceil_div(s.m, p.MWG) * ceil_div(s.n, p.NWG)
  return tiles, max(min(s.device.units // max(tiles, 1), s.k // (p.NWG > 128 and 2048 or 1024), MOST_PARTS), 1)
end

---In nanoseconds, for q4_0 on an H100.
---@param p table
---@param s table
---@return table<string, hone.Expression> terms
local function cost(p, s)
  local tiles, parts = split(p, s)
  local waves, steps = ceil_div(tiles * parts, s.device.units), ceil_div(ceil_div(s.k, p.SLICES * p.SPAN), parts)
  return {
    launch = 3500,
    steps = waves * steps * p.SLICES * ((760 + 7 * p.NWG) * (p.MWG + 20) // 148),
    tiles = waves * (600 + p.MWG * p.NWG // 8),
    parts = less(1, parts) * (2000 + parts * (p.MWG * p.NWG // 18)),
  }
end

return {
  name = "wgmma",
  description = "NVIDIA Hopper's tensor cores: blocks are decoded into their registers, and the TMA brings B",
  suits = "gpu",
  parameters = {
    MWG = { 64, 128, default = 128 }, -- a work-group's tile of C
    NWG = { 8, 16, 32, 64, 96, 128, 192, 256, default = 128 },
    SLICES = { 1, 2, 4 }, -- sets of warpgroups, which divide k
    STAGES = { 2, 3, 4 },
    B_STAGES = { 3, 4, 5, 6, default = 4 },
  },
  derived = derived,
  constraints = {
    function(p) return p.MWG * p.SLICES == 128 or p.MWG * p.SLICES == 256 and p.NWG <= 96 end,
    function(p) return 64 * p.NWG * (p.SLICES - 1) <= p.SLICES * p.STAGES * p.STAGE_BYTES end, -- room for sums
    function(p) return p.LOCAL_BYTES <= 227 << 10 end,
  },
  template = "xqgemm/wgmma.cl",
  edits = hopper.EDITS,

  launch = function(p, s)
    local tiles, parts = split(p, s)
    local groups, split_tiles = min(tiles * parts, s.device.units), choose(less(1, parts), tiles, 0)
    return {
      kernel = "xqgemm", group = { p.WGS }, groups = { groups }, local_bytes = p.LOCAL_BYTES,
      arguments = {
        "m", "n", "k", "alpha", "A", "B", "beta", "C",
        scratch(typed(array("maps", hopper.MAP_BYTES * groups), "uchar")), { parts = parts },
        scratch(array("partials", max(split_tiles * parts * p.MWG * p.NWG, 1))),
        counters("arrivals", max(split_tiles * p.MWG // 16, 1)),
      },
    }
  end,
  needs = function(p, s) return fragments.needs(p, s, hopper.need(s)) end,
  cost = cost,
}
