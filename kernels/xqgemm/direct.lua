return {
  name = "direct",
  description = "one launch of portable OpenCL, with no scratch or local memory; the fallback",
  parameters = { WGS = powers(1, 64, 16), NR = powers(1, 4, 2) },
  narrower = { { WGS = 8 }, { WGS = 1 } },
  template = "xqgemm/direct.cl",
  launch = function(p, s)
    return { kernel = "xqgemm", group = { p.WGS, 1 }, groups = { ceil_div(s.m, p.WGS), ceil_div(s.n, p.NR) } }
  end,
}
