local stage = include "xqgemm/stage.lua"

return {
  name = "staged",
  description = "for GPUs and few columns: blocks come through local memory, and are decoded in registers",
  suits = "gpu",
  parameters = {
    WGS = powers(32, 256, 128),
    LANES = powers(8, 128, 32), -- the work-items that share a row
    MR = powers(1, 8, 4), -- the rows and columns of each
    NR = powers(1, 8, 1),
    PRMT = { false, true }, -- whether codes become floats by NVIDIA's byte permutation
  },
  derived = function(p, block)
    local staging = stage.derived(block, p.WGS // p.LANES * p.MR, 32 * p.LANES, p.PRMT)
    local partial_sums = staging.ROWS * p.NR * (p.LANES + 1)
    return merge(staging, { TILE_CHUNKS = math.max(staging.ROWS * staging.PITCH, (partial_sums + 3) // 4) })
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

  defaults = {
    { sizes = { n = 1 } },
    { sizes = { n = 2 }, parameters = { NR = 2 } },
    { sizes = { n = 4 }, parameters = { NR = 4 } },
    { sizes = { n = 12 }, parameters = { NR = 8, MR = 2 } },
  },
}
