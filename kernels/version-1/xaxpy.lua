-- y += alpha * x
local stream = include "common/stream.lua"

return {
  description = "a multiple of one vector added to another",
  sizes = { n = 1 << 23 },
  arguments = { "n", scalar "alpha", vector("x", "n"), inout(vector("y", "n")) },
  index = "long",
  routines = { axpy = { description = "y += alpha * x, for vectors of n elements." } },
  empty = function(s) return any(equal(s.n, 0), is_zero(s.alpha)) end,

  -- A work-group has WGS work-items, and each updates WPT runs.
  forms = stream.forms({
    template = "xaxpy.cl",
    launch = function(p, s)
      return {
        group = { p.WGS },
        groups = { ceil_div(s.n, p.WGS * p.WPT * p.VW) },
        arguments = { "n", "alpha", "x", "y", { in_runs = stream.in_runs(p, s.x, s.y) } },
      }
    end,
  }, {
    general = { parameters = { WGS = powers(32, 2048, 64), WPT = powers(1, 8, 4), VW = { 1 } } },
    gpu = { parameters = { WGS = powers(64, 1024, 256), WPT = powers(1, 8), VW = stream.gpu_runs "output" } },
    cpu = {
      parameters = { WGS = { 1 }, WPT = powers(64, 16384, 1024), VW = stream.cpu_runs, AHEAD = stream.cpu_ahead },
    },
  }),

  reference = function(a, i) return a.y(i) + a.alpha * a.x(i) end,
  elements = function(s) return s.n * (1 + 2 * stream.output_weight) end,
}
