-- A += alpha * x * y'
local blas = include "common/blas.lua"
local stream = include "common/stream.lua"

---A row-major update is the column-major one with the vectors exchanged.
---@param conjugating boolean
---@param description string
---@return table
local function routine(conjugating, description)
  return {
    description = description,
    arguments = { blas.layout, "m", "n", "alpha", "x", "y", "A" },
    call = function(choices)
      if choices.layout == "column" then return { conjugated = conjugating and "y" or "none" } end
      return { conjugated = conjugating and "x" or "none", m = "n", n = "m", x = "y", y = "x" }
    end,
  }
end

---@param p table
---@return integer runs down a column, for each work-item
local function runs_of(p) return p.FORM == "cpu" and p.RUNS or p.WPT end

return {
  description = "the product of two vectors added to a matrix",
  sizes = { m = 4096, n = 4096 },
  modes = { conjugated = precision.can.conjugate and { "none", "x", "y" } or { "none" } },
  arguments = { "m", "n", scalar "alpha", vector("x", "m"), vector("y", "n"), inout(matrix("A", "m", "n")) },
  index = "long",
  routines = precision.can.conjugate and {
    geru = routine(false, "A += alpha * x * transpose(y), where A is m by n, in complex precisions."),
    gerc = routine(true, "A += alpha * x * transpose(conj(y)), where A is m by n, in complex precisions."),
  } or { ger = routine(false, "A += alpha * x * transpose(y), where A is m by n, in real precisions.") },
  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0), is_zero(s.alpha)) end,

  -- A work-group is WGS1 by WGS2. A work-item updates WPT columns, and in each WPT runs, or on a CPU, RUNS.
  forms = stream.forms({
    template = "xger.cl",
    launch = function(p, s)
      return {
        group = { p.WGS1, p.WGS2 },
        groups = { ceil_div(s.m, p.WGS1 * runs_of(p) * p.VW) * ceil_div(s.n, p.WGS2 * p.WPT), 1 },
        arguments = {
          "m", "n", "alpha", "x", "y", "A",
          { in_runs = stream.in_runs(p, s.A) }, { x_in_runs = stream.in_runs(p, s.x) },
        },
      }
    end,
    needs = function(p, s)
      return { need(at_most(p.WGS1 * p.WGS2, s.device.group_size), ("work-groups of %d"):format(p.WGS1 * p.WGS2)) }
    end,
  }, {
    general = {
      parameters = { WGS1 = powers(4, 512, 32), WGS2 = powers(1, 256, 2), WPT = powers(1, 4, 2), VW = { 1 } },
    },
    gpu = {
      parameters = {
        WGS1 = powers(32, 512, 128), WGS2 = powers(1, 8, 2), WPT = powers(1, 4, 2), VW = stream.gpu_runs "output",
      },
      constraints = { function(p) return p.WGS1 * p.WGS2 <= 1024 end },
    },
    cpu = {
      parameters = {
        WGS1 = { 1 }, WGS2 = { 1 }, WPT = powers(1, 8, 4), RUNS = powers(64, 2048, 1024), VW = stream.cpu_runs,
        AHEAD = stream.cpu_ahead,
      },
    },
  }),

  reference = function(a, i, j)
    local x, y = a.x(i), a.y(j)
    return a.A(i, j) + a.alpha * (a.conjugated == "x" and conj(x) or x) * (a.conjugated == "y" and conj(y) or y)
  end,
  elements = function(s) return 2 * s.m * s.n * stream.output_weight + s.m + s.n end,
}
