local families = include "common/families.lua"
local stage = include "xqgemm/stage.lua"

return {
  name = "decoded",
  description = "for GPUs and many columns: panels of A are decoded into scratch space, and xgemm multiplies them",
  suits = "gpu",
  parameters = {
    WGS = powers(32, 256, 128),
    LANES = powers(8, 32, 32), -- the work-items that share a row
    PANEL = powers(1, 256, 128), -- the most that is decoded at a time, in MiB
  },
  derived = function(p, block) return stage.derived(block, p.WGS // p.LANES, 32 * p.LANES) end,
  template = "xqgemm/decoded.cl",

  launch = function(p, s)
    local panels = ceil_div(s.m * s.k * precision.input.bytes, p.PANEL << 20)
    local most = min(round_up(ceil_div(s.m, max(panels, 1)), 256), s.m)
    local dense = scratch(typed(matrix("dense", s.k, most), "input"))
    return times(ceil_div(s.m, most), function(panel)
      local first = panel * most
      local rows = min(most, s.m - first)
      return {
        {
          kernel = "xqgemm_decode", group = { p.WGS }, groups = { ceil_div(rows, p.ROWS) * ceil_div(s.k, p.STEP) },
          arguments = { { m = rows }, "k", { A = s.A:at(0, first) }, dense },
          local_bytes = 16 * p.ROWS * p.PITCH + 160 * p.WGS,
        },
        call("xgemm", {
          transa = "T", transb = "N", m = rows, n = s.n, k = s.k, alpha = s.alpha, A = dense:read_only(), B = s.B,
          beta = s.beta, C = s.C:at(first, 0),
        }),
      }
    end)
  end,
  needs = function(p, s) return { stage.reaches_rows(p, s) } end,

  defaults = families.with_small_groups({ { sizes = { n = 128 } } },
    { { sizes = { n = 128 }, parameters = { WGS = 64, LANES = 16 } } }, { "adreno", "apple", "mali" }),
}
