-- What xsoftmax and xnorm share. Each goes through a row three times: for its largest element, for a sum of terms
-- that depend on that, and to write it. A team of work-items holds the row meanwhile, so that it is read only once.
local layers = include "common/layers.lua"
local stream = include "common/stream.lua"

local rows = {}

---A matrix whose rows are adjacent in memory is a column-major one of the other shape.
rows.X = in_place(matrix("X", "columns", "rows"), "Y")
rows.Y = output(matrix("Y", "columns", "rows"))

---The work-items in a team: enough to hold a row, and more where there are too few rows to fill the device.
---@param p table
---@param s table
---@return hone.Expression
local function lanes_of(p, s)
  if p.WGS == 1 then return 1 end
  local teams = min(p.WGS // max(ceil_div(s.columns, p.RUNS * p.VW), 1), ceil_div(s.rows, s.device.units))
  return p.WGS // max(teams, 1)
end

---@param p table
---@param s table
---@param passed string[] the names of the spec's arguments, and of its integers
---@return table
local function launch(p, s, passed)
  local lanes, in_runs = lanes_of(p, s), p.FORM == "cpu" or multiple(s.columns, p.VW)
  local arguments = { "rows", "columns" } ---@type any[]
  for _, name in ipairs(passed) do
    arguments[#arguments + 1] = name
    if name == "X" or name == "Y" or name == "weight" or name == "bias" then
      in_runs = all(in_runs, stream.in_runs(p, s[name]))
    end
  end
  arguments[#arguments + 1], arguments[#arguments + 2] = { lanes = lanes }, { in_runs = in_runs }
  return {
    kernel = "by_rows", group = { p.WGS }, groups = { ceil_div(s.rows, p.WGS // lanes) }, arguments = arguments,
    local_bytes = p.WGS > 1 and 16 * p.WGS or 0,
  }
end

---Makes a whole spec.
---@param fields table a spec's, with the `template` that defines what layers/rows.cl asks for
---@return table
function rows.spec(fields)
  local passed, template, gpu_run = {}, fields.template, stream.run_of(16, "output")
  for name in sorted(fields.integers or {}) do passed[#passed + 1] = name end
  for _, each in ipairs(fields.arguments) do passed[#passed + 1] = each.name end
  fields.template = nil
  local shared = { template = template, derived = layers.derived }
  function shared.launch(p, s) return launch(p, s, passed) end
  return merge({
    requires = { "float" },
    sizes = { rows = 4096, columns = 4096 },
    index = "long",
    empty = function(s) return equal(min(s.rows, s.columns), 0) end,
    -- A work-group has WGS work-items, and each holds RUNS runs of VW elements.
    forms = stream.forms(shared, {
      general = {
        parameters = { WGS = powers(32, 256, 32), RUNS = { 1 }, VW = { 1 } }, narrower = { { WGS = 8 }, { WGS = 1 } },
      },
      gpu = {
        parameters = {
          WGS = powers(64, 1024, 256), RUNS = powers(1, 16, 32 // gpu_run), VW = stream.gpu_runs "output",
        },
        constraints = { function(p) return p.RUNS * p.VW * p.WGS <= 32768 and p.RUNS * p.VW <= 64 end },
        defaults = {
          { sizes = { columns = 4096 } },
          { sizes = { columns = 18000 }, parameters = { WGS = 1024 } },
          { sizes = { columns = 4096 }, parameters = { WGS = 64 } },
        },
      },
      cpu = { parameters = { WGS = { 1 }, RUNS = { 1024, 256 }, VW = stream.cpu_runs, AHEAD = stream.cpu_ahead } },
    }),
    terms = function(s) return s.columns end,
    tolerance = function(s) return layers.tolerance(s.columns) end,
    elements = function(s) return s.rows * s.columns * (1 + stream.output_weight) end,
  }, fields)
end

return rows
