-- Computes a report's statistics from every point of a group, and chooses the few points that it lists one by one.
local collections = require "gen.base.collections"
local stats = require "runtime.tune.base.stats"

local tally = {}

local BINS, MOST_STEPS, MOST_STATUSES = 40, 100, 20
local LARGEST = 1e300
local GOLDEN = (math.sqrt(5) - 1) / 2

---@class ExperimentCurve what one experiment added to a tally
---@field tally Tally
---@field count integer
---@field last integer? its last point
---@field has_seconds number?
---@field best number
---@field steps integer[] the points that improved on its best

---@class Tally its points are numbered in the order in which they were measured
---@field count integer
---@field rowids integer[]
---@field places number[] when each was measured: in seconds, or else its number in its experiment
---@field costs (number|false)[] the first objective
---@field others table<integer, number> the second objective
---@field ranked number[] the costs in ascending order; this and `best` are set by `finish`
---@field failures table<string, { status: string, count: integer, first: integer }>
---@field best integer? the first point of the least cost
local Tally = {}
Tally.__index = Tally

---@return Tally
function tally.new()
  local self = { count = 0, rowids = {}, places = {}, costs = {}, others = {}, ranked = {}, failures = {} }
  return setmetatable(self, Tally)
end

---@return ExperimentCurve
function Tally:curve()
  return { tally = self, count = 0, best = math.huge, steps = {} }
end

---Makes the function that adds a point. That may run a million times, so it avoids calling other functions.
---A figure that came from someone else's store may have any type or value, and counts only if it is a sensible number.
---@param curves ExperimentCurve[]
---@return fun(number: integer, rowid: integer, seconds: number?, failure: string?, cost: any, other: any)
function tally.adder(curves)
  local is_number = math.type
  return function(number, rowid, seconds, failure, cost, other)
    local curve = curves[number]
    local self, count = curve.tally, curve.count + 1
    local index = self.count + 1
    cost = not failure and cost and is_number(cost) and cost >= 0 and cost < LARGEST and cost or false
    self.count, self.rowids[index], self.places[index], self.costs[index] = index, rowid, seconds or count, cost
    curve.count, curve.last, curve.has_seconds = count, index, seconds
    if other and is_number(other) and other >= 0 and other < LARGEST then self.others[index] = other end
    if failure then
      local cause = self.failures[failure] or { status = failure, count = 0, first = index }
      self.failures[failure], cause.count = cause, cause.count + 1
    elseif cost and cost < curve.best then
      curve.steps[#curve.steps + 1], curve.best = index, cost
    end
  end
end

function Tally:finish()
  local costs, ranked, count, least = self.costs, self.ranked, 0, math.huge
  for index = 1, self.count do
    local cost = costs[index]
    if cost then
      count = count + 1
      ranked[count] = cost
      if cost < least then self.best, least = index, cost end
    end
  end
  table.sort(ranked)
end

---At most `most` items, evenly spaced, with the first and the last among them.
---@generic T
---@param list T[]
---@param most integer
---@return T[]
local function thin(list, most)
  if #list <= most then return list end
  local kept = {}
  for index = 0, most - 1 do kept[index + 1] = list[1 + index * (#list - 1) // (most - 1)] end
  return kept
end

---@param curve ExperimentCurve
---@return number[][] places and costs
function Tally:steps(curve)
  local steps = thin(curve.steps, MOST_STEPS)
  return collections.map(steps, function(index) return { self.places[index], self.costs[index] } end)
end

---@return number?
function Tally:median()
  return self.ranked[1] and stats.median_of_sorted(self.ranked)
end

---A histogram of the points' speeds as fractions of the best speed, in equal bins from `least` to 1.
---@return { least: number, counts: integer[] }?
function Tally:histogram()
  local best, counts = self.ranked[1], {}
  if not best then return nil end
  local worst = self.ranked[#self.ranked]
  local least = best >= 0.9 * worst and 0.9 or math.floor(10 * best / worst) / 10
  local above = 0
  for bin = BINS, 2, -1 do
    counts[bin] = self:within(1 / (least + (bin - 1) * (1 - least) / BINS)) - above
    above = above + counts[bin]
  end
  counts[1] = #self.ranked - above
  return { least = least, counts = counts }
end

---@param factor number
---@return integer how many points cost at most this many times the least
function Tally:within(factor)
  local ranked, low, high = self.ranked, 0, #self.ranked
  while low < high do
    local middle = (low + high + 1) // 2
    if ranked[middle] <= factor * ranked[1] then low = middle else high = middle - 1 end
  end
  return low
end

---@return { status: string, count: integer, first: integer }[] the commonest first
---@return integer failed
function Tally:causes()
  local causes, failed = {}, 0
  for _, cause in pairs(self.failures) do causes[#causes + 1], failed = cause, failed + cause.count end
  table.sort(causes, function(a, b) return a.count > b.count or a.count == b.count and a.first < b.first end)
  return table.move(causes, 1, MOST_STATUSES, 1, {}), failed
end

---The Pareto front, in order of cost: the points that no other beats in one objective without losing in the other.
---@return integer[]
function Tally:front()
  local costs, others, best_at = self.costs, self.others, {}
  for index = 1, self.count do
    local cost, other = costs[index], others[index]
    if cost and other and (not best_at[cost] or other < others[best_at[cost]]) then best_at[cost] = index end
  end
  local front, least = {}, math.huge
  for rank = 1, #self.ranked do
    local index = best_at[self.ranked[rank]]
    if index and others[index] < least then front[#front + 1], least = index, others[index] end
  end
  return front
end

---@param count integer
---@return integer[] the `count` points of least cost, in no particular order
function Tally:fastest(count)
  local limit, below, ties = self.ranked[math.min(count, #self.ranked)], {}, {}
  for index = 1, self.count do
    local cost = self.costs[index]
    if cost and cost < limit then below[#below + 1] = index end
    if cost == limit and #ties < count then ties[#ties + 1] = index end
  end
  return table.move(ties, 1, count - #below, #below + 1, below)
end

---@alias Reasons { sampled: boolean?, front: boolean? }

---About `allowance` points to list: all of them, or else the fastest, the front, a failure of each kind and a sample.
---@param allowance integer
---@param front integer[]
---@return table<integer, Reasons>
function Tally:choose(allowance, front)
  local chosen, quarter = {}, math.max(allowance // 4, 2)
  local rate = self.count <= allowance and 1 or (allowance - quarter) / self.count
  -- Sample by multiples of the golden ratio. Taking every n-th point could miss some values of a parameter altogether,
  -- because an exhaustive search cycles through them.
  for index = 1, self.count do
    if index * GOLDEN % 1 < rate then chosen[index] = { sampled = true } end
  end
  for _, index in ipairs(self:fastest(quarter)) do chosen[index] = chosen[index] or {} end
  for _, cause in ipairs((self:causes())) do chosen[cause.first] = chosen[cause.first] or {} end
  for _, index in ipairs(rate == 1 and front or thin(front, quarter)) do
    chosen[index] = collections.merge(chosen[index], { front = true })
  end
  return chosen
end

return tally
