local families = include "common/families.lua"
local grid = include "xattention/grid.lua"
local layers = include "common/layers.lua"

---A work-group has 16 work-items across, each with 4 of a block's 64 keys. One local array serves in turn for 16 terms
---of Q and K, for the rows' largest scores, and for as many rows of V as fit.
---@param p table
---@return table
local function derived(p)
  local rows, value_rows = p.DOWN * p.ROWS, 64
  local stage = 16 * (rows + 4 + 64 + 4)
  while value_rows * p.D > stage do value_rows = value_rows // 2 end
  return merge(layers.derived(), {
    BLOCK_ROWS = rows, STAGE = stage, VALUE_ROWS = value_rows, LOCAL_BYTES = (stage + 64 * (rows + 4)) * 4,
  })
end

---@param DOWN integer
---@param ROWS fun(width: integer): integer
---@return table[]
local function defaults_with(DOWN, ROWS)
  return grid.defaults({ grid.MANY }, function(width) return { D = width, DOWN = DOWN, ROWS = ROWS(width) } end)
end

-- A work-item has ROWS * D / 16 sums. Where registers are few, it takes two rows.
local function two() return 2 end
local function usual(width) return width <= 128 and 4 or 2 end
local defaults = families.joined(
  families.only(defaults_with(8, function(width) return width <= 128 and 8 or 4 end), { "nvidia" }),
  families.only(defaults_with(16, two), { "gcn", "adreno", "apple" }),
  families.with_small_groups(defaults_with(16, usual), defaults_with(4, two)))

return {
  name = "tiled",
  description = "portable OpenCL for GPUs: tiles in local memory, and a block of scores in each work-item's registers",
  suits = "gpu",
  parameters = {
    D = merge(grid.WIDTHS, { default = 64 }),
    DOWN = powers(4, 16, 16), -- work-items along the rows
    ROWS = powers(2, 8, 4), -- for each of them
  },
  derived = derived,
  constraints = { function(p) return p.ROWS * p.D <= 1024 end },
  template = "xattention/tiled.cl",
  launch = function(p, s)
    return { group = { 16, p.DOWN }, groups = { grid.blocks(s, p.BLOCK_ROWS), 1 }, local_bytes = p.LOCAL_BYTES }
  end,
  needs = grid.needs,
  defaults = defaults,
}
