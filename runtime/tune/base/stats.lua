-- Statistics of timings.
local collections = require "gen.base.collections"

local stats = {}

---@param sorted number[]
---@return number
function stats.median_of_sorted(sorted)
  return (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

---@param numbers number[]
---@return number
function stats.median(numbers)
  local sorted = collections.merge(numbers)
  table.sort(sorted)
  return stats.median_of_sorted(sorted)
end

return stats
