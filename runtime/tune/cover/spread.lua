-- Picks the problems that get rows. Once a cost is fitted, a variant needs only enough of them to mark where it wins.
local collections = require "gen.base.collections"
local distance = require "runtime.tune.cover.distance"

---@class Won a problem, with the variant that is fastest there
---@field name string
---@field sizes table<string, integer>

---Takes the middle problem of each variant, and then always the one that is farthest from its variant's others.
---@param all Won[] from the smallest up
---@param most integer unless there are more variants
---@return table<Won, boolean> picked
return function(all, most)
  local picked, count, away, by_name = {}, 0, {}, {}
  local function pick(one)
    picked[one], count = true, count + 1
    for _, other in ipairs(by_name[one.name]) do
      away[other] = math.min(away[other] or math.huge, distance(one.sizes, other.sizes))
    end
  end
  for _, each in ipairs(all) do by_name[each.name] = collections.append(by_name[each.name] or {}, { each }) end
  for _, own in collections.sorted(by_name) do pick(own[(#own + 1) // 2]) end
  while count < math.min(most, #all) do
    local farthest
    for _, each in ipairs(all) do
      if not picked[each] and (not farthest or away[each] > away[farthest]) then farthest = each end
    end
    pick(farthest)
  end
  return picked
end
