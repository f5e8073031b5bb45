-- How far apart two problems are: the logarithm of the product, over their sizes, of the larger over the smaller.
local collections = require "gen.base.collections"

---@param sizes table<string, integer>
---@param others table<string, integer> a size that these lack counts as equal
---@return number
return function(sizes, others)
  local sum = 0
  for name, size in collections.sorted(sizes) do
    sum = sum + math.abs(math.log(math.max(others[name] or size, 1) / math.max(size, 1)))
  end
  return sum
end
