local LEAST_ROWS = 32 -- in a share, whose first rows are not fetched ahead

return {
  name = "dots",
  description = "for CPUs and few columns: dot products straight from the blocks",
  suits = "cpu",
  parameters = {
    MR = { 1, 2, 3, 4, default = 4 }, -- rows and columns at a time
    NR = { 1, 2, 3, 4 },
    WAVES = { 4, 16, 64, default = 16 }, -- shares of the rows for each core
    AHEAD = { 512, 2048, 8192, default = 8192 }, -- the least bytes by which rows are fetched ahead
  },
  derived = function(_, block)
    local scale_vectors = math.ceil(block.elements / block.group / 8)
    return { SCALE_VECTORS = scale_vectors, BLOCK_VECTORS = block.elements // 8 + scale_vectors }
  end,
  constraints = { function(p) return p.MR * p.NR <= 8 end },
  template = "xqgemm/dots.cl",

  launch = function(p, s)
    local across = ceil_div(s.n, p.NR)
    local share = round_up(max(ceil_div(s.m * across, p.WAVES * s.device.units), LEAST_ROWS), p.MR)
    local items = min(ceil_div(s.m, share) * across, s.device.units)
    local arranged = scratch(array("arranged", items * (s.k // p.BLOCK.elements) * p.NR * p.BLOCK_VECTORS * 8))
    return {
      kernel = "xqgemm", group = { 1 }, groups = { items },
      arguments = { "m", "n", "k", "alpha", "A", "B", "beta", "C", arranged, { share = share }, counters("claims", 1) },
    }
  end,

  defaults = {
    { sizes = { n = 1 } },
    { sizes = { n = 2 }, parameters = { MR = 2, NR = 2 } },
    { sizes = { n = 4 }, parameters = { MR = 2, NR = 4 } },
  },
}
