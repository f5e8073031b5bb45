local tiles = include "xgemm/tiles.lua"

if not precision.hardware.wgmma then return false end

local RUN = 16 // precision.input.bytes -- the copy engine wants columns aligned to this many elements
local MAP_BYTES, ALIGN_GROUP = 128, 256

---@param p table
---@return integer bytes of the stages, with room for their alignment and barriers
local function local_bytes(p)
  return p.STAGES * (p.MWG + p.NWG) * 128 + 2048
end

---@class Realigned an operand as the copy engine will read it
---@field aligned Expression whether it is fit as it stands
---@field copy View scratch space, which is empty if it is
---@field step table the launch that fills that

---@param s table
---@param name string
---@return Realigned
local function realign(s, name)
  local stored, aligned = tiles.stored(s)[name], s[name]:aligned(RUN)
  local shape = matrix(name .. "_copy", round_up(stored.rows, RUN), choose(aligned, 0, stored.columns))
  local copy = scratch(typed(batched(shape, s.batch), "input"))
  local step = {
    kernel = "xgemm_align",
    group = { ALIGN_GROUP, 1 },
    groups = { ceil_div(ceil_div(stored.rows, RUN) * stored.columns, ALIGN_GROUP), s.batch },
    arguments = { { rows = stored.rows }, { columns = stored.columns }, { from = s[name] }, { to = copy } },
  }
  return { aligned = aligned, copy = copy:read_only(), step = step }
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local groups = min(tiles.count(p, s) * s.batch, s.device.units)
  local maps = scratch(typed(array("maps", 2 * MAP_BYTES * groups), "uchar"))
  local function multiply(A, B)
    return {
      kernel = "xgemm_wgmma",
      group = { 2 * p.NWG + 32 }, -- a warpgroup for each 64 columns, and a warp that copies
      groups = { groups },
      local_bytes = local_bytes(p),
      arguments = { "m", "n", "k", "batch", "alpha", { A = A }, { B = B }, "beta", "C", maps },
    }
  end
  local a, b = realign(s, "A"), realign(s, "B")
  local function with_b(A)
    return { when(b.aligned, multiply(A, s.B)), when(unless(b.aligned), { b.step, multiply(A, b.copy) }) }
  end
  return { when(a.aligned, with_b(s.A)), when(unless(a.aligned), { a.step, with_b(a.copy) }) }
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
    local copied = realign(s, "A").copy.scratch_size + realign(s, "B").copy.scratch_size
    return {
      need(equal(s.device.sm, 90), "NVIDIA's SM 9.0"),
      tiles.countable(p, s),
      need(less(max(s.A.ld, s.B.ld, s.A.stride, s.B.stride), (1 << 40) // precision.input.bytes), "strides below 2^40 bytes"),
      tiles.affordable(s, copied * precision.input.bytes),
    }
  end,
  launch = launch,
  defaults = { { sizes = tiles.LARGE } },
}
