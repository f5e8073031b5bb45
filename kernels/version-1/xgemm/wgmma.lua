local tiles = include "xgemm/tiles.lua"

if not precision.hardware.wgmma then return false end

local MAP_BYTES = 128

---@param p table
---@return integer bytes of the stages, with room for their alignment and barriers
local function local_bytes(p)
  return p.STAGES * (p.MWG + p.NWG) * 128 + 2048
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local groups = min(tiles.count(p, s) * s.batch, s.device.units)
  local maps = scratch(typed(array("maps", 2 * MAP_BYTES * groups), "uchar"))
  return tiles.on_aligned(s, 1, function(A, B)
    return {
      kernel = "xgemm_wgmma",
      group = { 2 * p.NWG + 32 }, -- a warpgroup for each 64 columns, and a warp that copies
      groups = { groups },
      local_bytes = local_bytes(p),
      arguments = { "m", "n", "k", "batch", "alpha", { A = A }, { B = B }, "beta", "C", maps },
    }
  end)
end

return {
  name = "wgmma",
  description = "NVIDIA Hopper's tensor cores, fed by its copy engine",
  suits = "gpu",
  parameters = {
    MWG = { 64, 128, 192, 256, default = 256 }, -- a work-group's tile of C
    NWG = { 64, 128, 192, 256, default = 128 },
    STAGES = { 3, 4, 5, 6, 8, default = 4 },
  },
  constraints = {
    function(p) return p.MWG * p.NWG <= 256 * 128 end, -- registers
    function(p) return local_bytes(p) <= 227 << 10 end,
  },
  template = "xgemm/wgmma.cl",
  -- No build option selects sm_90a, so what needs it is built as a comment and then let in.
  edits = { { "//sm_90a ", "" }, { ".target sm_90,", ".target sm_90a," } },
  needs = function(p, s)
    local needs = tiles.needs(p, s, 1)
    local longest = max(s.A.ld, s.B.ld, s.A.stride, s.B.stride) * precision.input.bytes
    table.insert(needs, 1, need(equal(s.device.sm, 90), "NVIDIA's SM 9.0"))
    table.insert(needs, need(less(longest, 1 << 40), "strides below 2^40 bytes"))
    return needs
  end,
  launch = launch,
  defaults = { { sizes = tiles.LARGE } },
}
