-- Picks the problems that get rows. Once a cost is fitted, a variant needs only enough of them to mark where it wins.
local collections = require "gen.base.collections"

---@class Won a problem, with the variant that is fastest there
---@field name string
---@field sizes table<string, integer>

---@param a Won
---@param b Won
---@return number doublings of a size from the one to the other, or infinity if they have different variants
local function distance(a, b)
  local sum = a.name == b.name and 0 or math.huge
  for name, size in collections.sorted(a.sizes) do
    sum = sum + math.abs(math.log(math.max(size, 1) / math.max(b.sizes[name], 1), 2))
  end
  return sum
end

---Takes the middle problem of each variant, and then always the one that is farthest from its variant's others.
---@param all Won[] from the smallest up
---@param most integer unless there are more variants
---@return table<Won, boolean> picked
return function(all, most)
  local picked, count, away, by_name = {}, 0, {}, {}
  local function pick(one)
    picked[one], count = true, count + 1
    for _, other in ipairs(all) do away[other] = math.min(away[other] or math.huge, distance(one, other)) end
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
