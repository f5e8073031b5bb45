-- The space of CLBlast's GEMM, as the AutoTuningAssociation's benchmark hub has it: 116,928 valid configurations
-- of 663,552. It is only for counting: the template is never expanded.
return {
  sizes = { n = 1 },
  arguments = { output(array("c", "n")) },
  parameters = {
    MWG = powers(16, 128, 32), NWG = powers(16, 128, 32), KWG = { 16, 32 }, KWI = { 2 },
    MDIMC = powers(8, 32), NDIMC = powers(8, 32), MDIMA = powers(8, 32), NDIMB = powers(8, 32),
    VWM = powers(1, 8), VWN = powers(1, 8),
    STRM = { 0, 1 }, STRN = { 0, 1 }, SA = { 0, 1 }, SB = { 0, 1 },
  },
  constraints = {
    function(p) return p.KWG % p.KWI == 0 end,
    function(p) return p.MWG % (p.MDIMC * p.VWM) == 0 end,
    function(p) return p.NWG % (p.NDIMC * p.VWN) == 0 end,
    function(p) return p.MWG % (p.MDIMA * p.VWM) == 0 end,
    function(p) return p.NWG % (p.NDIMB * p.VWN) == 0 end,
    function(p) return p.KWG % (p.MDIMC * p.NDIMC / p.MDIMA) == 0 end,
    function(p) return p.KWG % (p.MDIMC * p.NDIMC / p.NDIMB) == 0 end,
    function(p) return not (p.MWG == 128 and p.NWG == 128 and p.MDIMC == 8 and p.NDIMC == 8) end,
  },
  template = "xgemm/direct.cl",
  launch = function() return {} end,
  reference = function() return 0 end,
}
