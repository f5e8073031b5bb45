-- result = x' * y, in two stages: work-groups sum a share each, and then one sums their sums.
local stream = include "common/stream.lua"

---@param conjugated string
---@param description string
---@return table
local function routine(conjugated, description)
  return {
    description = description,
    arguments = { "n", "result", "x", "y" },
    call = function() return { conjugated = conjugated } end,
  }
end

return {
  description = "the dot product of two vectors",
  sizes = { n = 1 << 22 },
  modes = { conjugated = precision.can.conjugate and { "none", "x" } or { "none" } },
  arguments = { "n", output(vector("result", 1)), vector("x", "n"), vector("y", "n") },
  index = "long",
  routines = precision.can.conjugate and {
    dotu = routine("none", "result = the sum of x[i] * y[i], in complex precisions."),
    dotc = routine("x", "result = the sum of conj(x[i]) * y[i], in complex precisions."),
  } or { dot = routine("none", "result = the sum of x[i] * y[i], in real precisions.") },

  -- WGS1 and WGS2 are the stages' work-groups. A work-item keeps WPT runs of sums.
  forms = stream.forms({
    template = "xdot.cl",
    launch = function(p, s)
      local shares = max(stream.shares(p, s, s.n), 1)
      local sums = scratch(array("sums", shares))
      return {
        {
          group = { p.WGS1 }, groups = { shares }, local_bytes = p.WGS1 * precision.accumulator.bytes,
          arguments = { "n", "result", "x", "y", sums, { in_runs = stream.in_runs(p, s.x, s.y) } },
        },
        when(less(1, shares), {
          kernel = "xdot_epilogue", group = { p.WGS2 }, groups = { 1 },
          local_bytes = p.WGS2 * precision.accumulator.bytes,
          arguments = { { shares = shares }, sums:read_only(), "result" },
        }),
      }
    end,
  }, {
    general = {
      parameters = {
        WGS1 = powers(32, 1024, 64), WGS2 = powers(32, 1024, 64), WPT = { 2 }, VW = { 1 }, WAVES = { 16 },
      },
    },
    gpu = {
      parameters = {
        WGS1 = powers(128, 1024, 256), WGS2 = powers(256, 1024), WPT = powers(1, 4, 2), VW = stream.gpu_runs "input",
        WAVES = powers(2, 64, 32),
      },
    },
    cpu = {
      parameters = {
        WGS1 = { 1 }, WGS2 = { 1 }, WPT = powers(1, 8, 4), VW = stream.cpu_runs, WAVES = powers(1, 16, 4),
        AHEAD = stream.cpu_ahead,
      },
    },
  }),

  reference = function(a)
    local x, y, conjugated, sum = a.x, a.y, a.conjugated == "x", 0
    for i = 0, a.n - 1 do sum = sum + (conjugated and conj(x(i)) or x(i)) * y(i) end
    return sum
  end,
  terms = function(s) return s.n end,
  elements = function(s) return 2 * s.n + stream.output_weight end,
}
