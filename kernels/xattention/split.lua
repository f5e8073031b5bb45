-- The forms for a few queries against many keys, which memory limits.
local families = include "common/families.lua"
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
  local blocks = grid.blocks(s, p.ROWS)
  local slices = max(min(ceil_div(s.device.units * p.WAVES, blocks), s.keys // (p.WGS == 1 and 1024 or 256)), 1)
  return grid.in_slices(s, slices, p.WGS, {
    group = { p.WGS, 1 }, groups = { blocks, slices }, local_bytes = p.LOCAL_BYTES,
  })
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

---@param for_one_row table parameters
---@param for_few table those that differ for a few queries, which take four rows unless these say otherwise
---@param least integer the smallest D
---@return table[]
local function defaults(for_one_row, for_few, least)
  local function at(own)
    return function(width) return merge(merge(for_one_row, own), { D = math.max(width, least) }) end
  end
  return families.joined(grid.defaults({ grid.ONE }, at { ROWS = 1 }),
    grid.defaults({ grid.FEW }, at(merge({ ROWS = 4 }, for_few))))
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
      KEYS = powers(2, 16, 8), VW = { 8, 4 }, WAVES = powers(2, 32, 8),
    },
    constraints = { function(p) return p.ROWS * p.KEYS <= 64 end },
    defaults = families.with_small_groups( -- Longer steps and runs spill on Intel's GPUs.
      defaults({ KEYS = 4 }, { VW = 4 }, 64), defaults({ WGS = 64, KEYS = 4 }, { KEYS = 2, VW = 4 }, 64)),
  }),
  merge(shared, {
    name = "split_cpu",
    description = "the same for a CPU, where one work-item is the whole team",
    suits = "cpu",
    parameters = {
      D = { 256 }, WGS = { 1 }, ROWS = powers(1, 8, 4), KEYS = { 8, 16 }, VW = { 8, 4, 16 }, WAVES = powers(1, 8, 4),
      AHEAD = { 16, 0, 32 }, -- how many keys ahead it prefetches
    },
    defaults = defaults({}, {}, 256),
  }),
}
