local families = include "common/families.lua"
local stage = include "xqgemm/stage.lua"

---@param common table parameters of them all
---@param for_four table those for four columns
---@param for_more table those for any more
---@return table[] defaults
local function by_columns(common, for_four, for_more)
  local defaults = {}
  for index, n in ipairs { 1, 2, 4, 12, 32 } do
    local own = n <= 2 and { NR = n } or n == 4 and for_four or for_more
    defaults[index] = { sizes = { n = n }, parameters = merge(common, own) }
  end
  return defaults
end

local FOUR, EIGHT, NARROW_FOUR = { LANES = 16, NR = 4 }, { LANES = 16, NR = 8 }, { LANES = 8, NR = 4 }
local NVIDIA = precision.input.bytes == 4 and by_columns({ PRMT = true, WGS = 256 }, FOUR, EIGHT) or {} -- else mma
local USUAL = by_columns({}, FOUR, EIGHT)
local SMALL = by_columns({ WGS = 64, LANES = 16, MR = 1 }, NARROW_FOUR, NARROW_FOUR)

return {
  name = "staged",
  description = "for GPUs and few columns: blocks come through local memory, and are decoded in registers",
  suits = "gpu",
  parameters = {
    WGS = powers(32, 256, 128),
    LANES = powers(8, 128, 32), -- the work-items that share a row
    MR = powers(1, 8, 2), -- the rows and columns of each
    NR = powers(1, 8, 1),
    PRMT = { false, true }, -- whether codes become floats by NVIDIA's byte permutation
  },
  derived = function(p, block)
    local staging = stage.derived(block, p.WGS // p.LANES * p.MR, 32 * p.LANES, p.PRMT)
    local partial_sums = staging.ROWS * p.NR * (p.LANES + 1)
    local chunks = staging.ROWS * staging.PITCH + 9 * p.LANES * p.NR
    return merge(staging, { TILE_CHUNKS = math.max(chunks, (partial_sums + 3) // 4) })
  end,
  constraints = {
    function(p) return p.LANES <= p.WGS and p.MR * p.NR <= 32 end,
    function(p) return 16 * p.TILE_CHUNKS <= 48 << 10 end,
  },
  template = "xqgemm/staged.cl",

  launch = function(p, s)
    return {
      kernel = "xqgemm", group = { p.WGS }, groups = { ceil_div(s.m, p.ROWS) * ceil_div(s.n, p.NR) },
      local_bytes = 16 * p.TILE_CHUNKS,
    }
  end,
  needs = function(p, s)
    return {
      stage.reaches_rows(p, s), stage.aligned_columns(s), need(any(not p.PRMT, less(0, s.device.sm)), "NVIDIA's prmt"),
    }
  end,

  -- The usual ones take too many registers for the families that are named here.
  defaults = families.joined(families.only(NVIDIA, { "nvidia" }),
    families.with_small_groups(USUAL, SMALL, { "adreno", "apple", "gcn", "mali" })),
}
