-- y = alpha * op(A) * x + beta * y. Work-groups divide y into blocks; where those are too few to fill the device,
-- they also divide each sum into slices, which a second launch adds up in order.
local blas = include "common/blas.lua"
local stream = include "common/stream.lua"
local transposition = include "common/transposition.lua"

local bytes = precision.accumulator.bytes

---@param s table with the mode
---@return boolean
local function is_transposed(s) return transposition.transposes(s.trans) end

---@param s table
---@return boolean
local function is_upright(s) return not is_transposed(s) end

---@param s table
---@return hone.Expression
local function x_length(s) return is_transposed(s) and s.m or s.n end

---@param s table
---@return hone.Expression
local function y_length(s) return is_transposed(s) and s.n or s.m end

---@param s table
---@return hone.Expression
local function no_product(s) return is_zero(s.alpha) end

---The accumulators that a work-group keeps in local memory.
---@param p table
---@return table
local function derived(p)
  if is_transposed(p) then return { LOCAL_NUMBERS = p.WGS * p.WPT } end
  return { LOCAL_NUMBERS = p.FORM == "cpu" and p.MWG + p.VW or p.WGS * p.VW }
end

---A work-group is divided into teams. A team's work-items, its lanes, read down one column, so a team has at most as
---many lanes as a column has runs.
---@param p table
---@param s table
---@return hone.Expression lanes
---@return hone.Expression block the elements of y that a work-group takes
local function work_group(p, s)
  if p.FORM == "cpu" then return 1, is_transposed(p) and p.WPT or p.MWG end
  local lanes = min(p.LANES, ceil_div(s.m, p.VW))
  if is_transposed(p) then return lanes, p.WGS // lanes * p.WPT end
  return lanes, lanes * p.VW
end

---Where the buffers are batched, as in xgemv_batched, a third dimension of work-groups goes through the batch.
---@param p table
---@param s table
---@return table
local function launch(p, s)
  local batch = s.y.batched and s.batch or 1
  local function grid(first, second, third) return { first, second, s.y.batched and third or nil } end
  local lanes, block = work_group(p, s)
  local length, depth = y_length(s), choose(no_product(s), 0, x_length(s))
  local blocks = ceil_div(length, block)
  local slices = max(stream.shares(p, s, length * depth * batch) // (blocks * batch), 1)
  local partial = scratch(array("partial", choose(less(1, slices), slices * length * batch, 0)))
  local finish_lanes = min(max(p.WGS // 16, 1), length)
  return {
    {
      group = grid(p.WGS, 1, 1), groups = grid(blocks, slices, batch), local_bytes = p.LOCAL_NUMBERS * bytes,
      arguments = {
        { length = length }, { depth = depth }, "alpha", "A", "x", "beta", "y", partial, { lanes = lanes },
        { in_runs = all(stream.in_runs(p, s.A), is_transposed(p) or p.FORM == "cpu" or multiple(s.m, p.VW)) },
        is_transposed(p) and { x_in_runs = stream.in_runs(p, s.x) } or nil,
      },
    },
    when(less(1, slices), {
      kernel = "xgemv_epilogue", group = grid(p.WGS, 1, 1), groups = grid(ceil_div(length, finish_lanes), 1, batch),
      arguments = {
        { length = length }, { slices = slices }, "alpha", partial:read_only(), "beta", "y", { lanes = finish_lanes },
      },
    }),
  }
end

---@param p table
---@return boolean
local function has_a_team(p) return p.LANES <= p.WGS end

return {
  description = "the product of a matrix and a vector",
  sizes = { m = 4096, n = 4096 },
  modes = { trans = precision.can.conjugate and { "N", "T", "C", "R" } or { "N", "T" } },
  arguments = {
    "m", "n", scalar "alpha", unread(matrix("A", "m", "n"), no_product), unread(vector("x", x_length), no_product),
    scalar "beta", unread(inout(vector("y", y_length)), function(s) return is_zero(s.beta) end),
  },
  index = "long",
  routines = {
    gemv = {
      description = "y = alpha * op(A) * x + beta * y, where A is m by n. If m or n is 0, y is left alone.",
      arguments = { blas.layout, blas.transposition "trans", "m", "n", "alpha", "A", "x", "beta", "y" },
      call = function(choices)
        local trans = blas.mode(choices.trans)
        if choices.layout == "column" then return { trans = trans } end
        return { trans = transposition.of_transpose[trans], m = "n", n = "m" }
      end,
    },
  },
  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0), all(no_product(s), is_one(s.beta))) end,

  -- A work-group has WGS work-items, in teams of up to LANES. Each reads WPT columns at a time.
  forms = stream.forms({ template = "xgemv/xgemv.cl", derived = derived, launch = launch }, {
    general = {
      parameters = { WGS = powers(32, 256, 64), LANES = { 32 }, WPT = powers(1, 4, 4), VW = { 1 }, WAVES = { 16 } },
      narrower = { { WGS = 8, LANES = 8 }, { WGS = 1, LANES = 1 } },
    },
    gpu = {
      parameters = {
        WGS = powers(64, 512, 256), LANES = powers(2, 256, 32), WPT = powers(1, 8, 4), VW = stream.gpu_runs "input",
        WAVES = powers(1, 64, 32),
      },
      constraints = { has_a_team, function(p) return is_upright(p) or p.LANES >= 16 end },
      defaults = {
        { where = is_upright }, { where = is_transposed, parameters = { LANES = 128, WPT = 2, WAVES = 8 } },
        -- Narrow blocks give a small product enough work-groups without a second launch.
        { untried = true, parameters = { WGS = 512, LANES = 2, WPT = 8, WAVES = 1 } },
        { untried = true, parameters = { WGS = 512, LANES = 4, WPT = 8, WAVES = 1 } },
        { untried = true, parameters = { WGS = 512, LANES = 8, WPT = 8, WAVES = 1 } },
        { untried = true, where = is_transposed, parameters = { WGS = 64, LANES = 32, WPT = 2, WAVES = 1 } },
        { untried = true, where = is_transposed, parameters = { LANES = 128, WPT = 1, WAVES = 1 } },
      },
      small = { { parameters = { WGS = 64, LANES = 32, WPT = 2 } } },
    },
    cpu = {
      parameters = {
        WGS = { 1 }, WPT = powers(2, 16, 8), VW = stream.cpu_runs, WAVES = powers(1, 16, 4),
        AHEAD = stream.cpu_ahead,
        MWG = powers(512, 32768, math.max(32768 // bytes, 512)), -- the rows that stay in the cache, if untransposed
      },
      constraints = { function(p) return is_upright(p) or p.MWG == 512 end },
    },
  }),
  ranges = { { m = { 512, 8192 }, n = { 512, 8192 } } },
  parts = { xgemv = { problems = { { trans = "N" }, { trans = "T" } } } },

  reference = function(a, i)
    local A, x, transposed, conjugated = a.A, a.x, is_transposed(a), transposition.conjugates(a.trans)
    local sum = 0
    for l = 0, x_length(a) - 1 do
      local element = transposed and A(l, i) or A(i, l)
      sum = sum + (conjugated and conj(element) or element) * x(l)
    end
    return a.alpha * sum + a.beta * a.y(i)
  end,
  terms = x_length,
  elements = function(s) return s.m * s.n + x_length(s) + 2 * y_length(s) * stream.output_weight end,
}
