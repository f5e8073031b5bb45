-- What xsoftmax and xnorm share. Each goes through a row three times: for its largest element, for a sum of terms
-- that depend on that, and to write it. A team of work-items holds the row meanwhile, so that it is read only once.
local families = include "common/families.lua"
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
  local to_hold, to_fill = ceil_div(s.columns, p.RUNS * p.VW), ceil_div(p.WGS, max(ceil_div(s.rows, s.device.units), 1))
  return 1 << ceil_log(min(max(to_hold, to_fill), p.WGS))
end

---@param p table
---@param s table
---@param passed string[] the names of the spec's arguments, and of its integers
---@return table
local function launch(p, s, passed)
  local lanes, aligned = lanes_of(p, s), multiple(s.columns, p.VW)
  local step = {
    kernel = "by_rows", group = { p.WGS }, groups = { ceil_div(s.rows, p.WGS // lanes) },
    arguments = { "rows", "columns", { lanes = lanes }, table.unpack(passed) },
    local_bytes = p.WGS > 1 and 16 * p.WGS or 0,
  }
  if p.FORM ~= "gpu" then return step end
  for _, name in ipairs(passed) do
    if name == "X" or name == "Y" or name == "weight" or name == "bias" then
      aligned = all(aligned, stream.in_runs(p, s[name]))
    end
  end
  return { when(aligned, merge(step, { kernel = "by_aligned_rows" })), when(unless(aligned), step) }
end

---@param p table
---@param s table
---@return table[]
local function gpu_needs(p, s)
  return {
    need(at_most(s.columns, 1 << 30), "at most 2^30 columns"),
    p.SHUFFLES and need(at_most(50, s.device.sm), "NVIDIA's SM 5.0 or later") or nil,
  }
end

local SHORT, LONG, VERY_LONG = 4096, 10000, 40000 -- the rows for which there are defaults

---@param columns integer
---@param parameters table
---@return table default
local function at(columns, parameters) return { sizes = { columns = columns }, parameters = parameters } end

---A work-item holds 32 elements, or 16 where registers are few, and a work-group is about as large as a row needs.
---@return table[]
local function gpu_defaults()
  local WGS = precision.output.bytes == 2 and 128 or 256
  local nvidia = {
    at(SHORT, { WGS = WGS, SHUFFLES = true }), at(LONG, { WGS = 2 * WGS, SHUFFLES = true }),
    at(VERY_LONG, { WGS = 1024, SHUFFLES = true }),
  }
  local function everywhere(values) return { at(SHORT, values), at(LONG, values), at(VERY_LONG, values) } end
  return families.joined(families.only(nvidia, { "nvidia" }),
    families.only(everywhere { RUNS = 4, VW = 4 }, { "adreno", "apple" }),
    families.with_small_groups(families.joined({ at(VERY_LONG, { WGS = 1024 }) }, everywhere {}),
      everywhere { WGS = 64, RUNS = 4, VW = 4 }))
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
    selects_by = function(s) return { s.columns } end, -- the teams adapt to the number of rows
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
          SHUFFLES = { false, true }, -- whether a team adds up by NVIDIA's shuffles, or in local memory
        },
        needs = gpu_needs,
        constraints = { function(p) return p.RUNS * p.VW * p.WGS <= 32768 and p.RUNS * p.VW <= 64 end },
        defaults = gpu_defaults(),
      },
      cpu = { parameters = { WGS = { 1 }, RUNS = { 1024, 256 }, VW = stream.cpu_runs, AHEAD = stream.cpu_ahead } },
    }),
    terms = function(s) return s.columns end,
    tolerance = function(s) return layers.tolerance(s.columns) end,
    elements = function(s) return s.rows * s.columns * (1 + stream.output_weight) end,
  }, fields)
end

return rows
