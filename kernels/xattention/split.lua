-- The forms for a few queries against many keys, which memory limits. Where the heads alone would not fill the device,
-- the keys are split into slices, which a second launch combines in order.
local grid = include "xattention/grid.lua"
local layers = include "common/layers.lua"

---A team of LANES work-items reads one key at a time, each of them RUNS runs of it.
---@param p table
---@return table
local function derived(p)
  local lanes = math.min(p.D // p.VW, p.WGS)
  local teams = p.WGS // lanes
  local exchanged = math.max(p.ROWS * p.KEYS * (p.WGS + 1), teams * p.D)
  return merge(layers.derived(), {
    LANES = lanes, TEAMS = teams, RUNS = p.D // p.VW // lanes, EXCHANGED = exchanged,
    LOCAL_BYTES = (exchanged + teams * p.ROWS * p.KEYS) * 4 + 16 * p.ROWS + 128,
  })
end

---@param p table
---@param s table
---@return table
local function launch(p, s)
  local blocks, rows = grid.blocks(s, p.ROWS), grid.blocks(s, 1)
  local slices = max(min(ceil_div(s.device.units * p.WAVES, blocks), s.keys // (p.WGS == 1 and 1024 or 256)), 1)
  local partial = scratch(array("partial", choose(less(1, slices), rows * slices * (s.value_size + 2), 0)))
  local function arguments(...) return { "causal", "heads", "kv_heads", "queries", "keys", "value_size", "O", ... } end
  return {
    {
      group = { p.WGS, 1 }, groups = { blocks, slices }, local_bytes = p.LOCAL_BYTES,
      arguments = arguments("has_mask", "head_size", "scale", "Q", "K", "V", "mask", partial),
    },
    when(less(1, slices), {
      kernel = "xattention_combine", group = { p.WGS }, groups = { rows },
      arguments = arguments({ slices = slices }, partial:read_only()),
    }),
  }
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local in_runs = all(multiple(s.head_size, p.VW), multiple(s.value_size, p.VW))
  local aligned = p.WGS == 1 or all(s.Q:aligned(p.VW), s.K:aligned(p.VW), s.V:aligned(p.VW))
  return grid.needs(p, s, need(in_runs, ("head sizes that are multiples of %d"):format(p.VW)),
    need(aligned, ("Q, K and V aligned to %d elements"):format(p.VW)))
end

---@param widths integer[]
---@param WGS integer
---@param list table[] gains them
---@return table[] list
local function defaults(widths, WGS, list)
  for _, D in ipairs(widths) do
    for _, ROWS in ipairs { 1, 4 } do
      local parameters = { D = D, WGS = WGS, ROWS = ROWS }
      list[#list + 1] = { sizes = grid.sizes(ROWS == 1 and 1 or 3, D), parameters = parameters }
    end
  end
  return list
end

local shared = { derived = derived, template = "xattention/split.cl", launch = launch, needs = needs }

-- A work-group has WGS work-items and ROWS rows. A team takes KEYS keys in a step, and reads them in runs of VW.
return {
  merge(shared, {
    name = "split",
    description = "portable OpenCL for a few queries on a GPU: teams of work-items share out the keys",
    suits = "gpu",
    parameters = {
      D = { 64, 128, 256, default = 128 }, WGS = powers(64, 256, 128), ROWS = powers(1, 8, 4),
      KEYS = powers(4, 16, 8), VW = { 8, 4 }, WAVES = powers(2, 32, 8),
    },
    constraints = { function(p) return p.ROWS * p.KEYS <= 64 end },
    defaults = defaults({ 64, 128, 256 }, 64, defaults({ 64, 128, 256 }, 128, {})),
  }),
  merge(shared, {
    name = "split_cpu",
    description = "the same for a CPU, where one work-item is the whole team",
    suits = "cpu",
    parameters = {
      D = { 256 }, WGS = { 1 }, ROWS = powers(1, 8, 4), KEYS = { 8, 16 }, VW = { 8, 4, 16 }, WAVES = powers(1, 8, 4),
      AHEAD = { 16, 0, 32 }, -- how many keys ahead it prefetches
    },
    defaults = defaults({ 256 }, 1, {}),
  }),
}
