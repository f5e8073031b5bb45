---Vector registers, by their number of floats: AVX2 or pairs of NEON's, and AVX-512.
local cpu = include "common/cpu.lua"

local REGISTERS = { [8] = 16, [16] = 32 }

return {
  name = "packed",
  description = "for CPUs and many columns: each core decodes blocks into its cache, and runs a micro-kernel over them",
  suits = "cpu",
  parameters = {
    VW = { 8, 16 }, -- floats in a vector
    NV = { 1, 2, 3, default = 2 }, -- the micro-kernel's tile, in vectors of columns
    MR = { 4, 6, 8, 12, default = 6 }, -- and in rows
    MC = { 12, 24, 48, 96, 192, default = 96 }, -- the cache block
    NC = { 48, 96, 128, 256, default = 128 },
    KC = { 256, 512, 1024 },
  },
  derived = function(p, block)
    local pitch = p.KC + 16 -- the extra line keeps rows in different sets of the cache
    return {
      NR = p.NV * p.VW, PITCH = pitch, SCALE_VECTORS = math.ceil(block.elements / block.group / 8),
      LOCAL_BYTES = 4 * p.MC * (pitch + p.NC) + 256,
    }
  end,
  constraints = {
    function(p) return p.MR * p.NV >= 8 and (p.MR + 1) * p.NV < REGISTERS[p.VW] end,
    function(p) return p.MC % p.MR == 0 and p.NC % (p.NV * p.VW) == 0 end,
  },
  template = "xqgemm/packed.cl",

  launch = function(p, s)
    local panels = scratch(array("panels", round_up(s.n, p.NR) * s.k))
    -- Blocks of rows are made equal, and as many as keep all the cores busy to the end.
    local share = round_up(ceil_div(s.m, round_up(ceil_div(s.m, p.MC), s.device.units)), p.MR)
    return {
      {
        kernel = "xqgemm_pack", group = { 1, 1 }, groups = { s.k // 32, ceil_div(s.n, p.NR) },
        arguments = { "n", "k", "B", panels },
      },
      {
        kernel = "xqgemm", group = { 1, 1 }, groups = { ceil_div(s.m, share), ceil_div(s.n, p.NC) },
        arguments = { "m", "n", "k", "alpha", "A", panels:read_only(), "beta", "C", { share = share } },
        local_bytes = p.LOCAL_BYTES,
      },
    }
  end,
  needs = function(p, s)
    return { p.VW == 16 and cpu.need_vectors(s, 64) or nil }
  end,

  -- Selection takes the first whose needs are met.
  defaults = {
    { sizes = { n = 64 }, parameters = { VW = 16, MR = 12 } },
    { sizes = { n = 64 } },
    { sizes = { n = 64 }, parameters = { MC = 12 } },
  },
}
