-- Seeded random numbers, so that the same seed always gives the same data and the same search.
local errors = require "gen.base.errors"

---A seeded generator (SplitMix64) that is called like `math.random`.
---@param seed integer
---@return fun(low: integer?, high: integer?): any
return function(seed)
  return function(low, high)
    seed = seed + 0x9e3779b97f4a7c15
    local bits = (seed ~ seed >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    bits = bits ~ bits >> 31
    if not low then return (bits >> 11) * 2.0 ^ -53 end
    if not high then low, high = 1, low end
    if low > high then errors.at_caller("there is no number from %s to %s", low, high) end
    return low + (bits >> 1) % (high - low + 1)
  end
end
