return {
  name = "direct",
  description = "one launch of portable OpenCL, with no scratch or local memory; the fallback",
  parameters = {
    MDIMCD = powers(1, 32, 8), -- the work-group's shape
    NDIMCD = powers(1, 16, 4),
    MWID = powers(1, 8, 4), -- each work-item's block of C
    NWID = powers(1, 8, 4),
  },
  constraints = {
    function(p) return p.MDIMCD * p.NDIMCD <= 256 end,
    function(p) return p.MWID * p.NWID * precision.accumulator.bytes <= 256 end,
  },
  template = "xgemm/direct.cl",
  launch = function(p, s)
    return {
      kernel = "xgemm_direct",
      group = { p.MDIMCD, p.NDIMCD, 1 },
      groups = { ceil_div(s.m, p.MDIMCD * p.MWID) * ceil_div(s.n, p.NDIMCD * p.NWID) * s.batch, 1, 1 },
    }
  end,
}
