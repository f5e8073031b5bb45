-- The figures of a report that rest on every point, and the choice of the few points that it lists.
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
---@field others table<integer, number> the second
---@field ranked number[] the costs, from the least; this and `best` wait for `finish`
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
function Tally:course()
  return { tally = self, count = 0, best = math.huge, steps = {} }
end

---Makes the function that adds a point. It runs a million times, so it calls nothing that it can do without.
---A figure from another's store may be anything, and counts only if it can be ranked.
---@param courses ExperimentCurve[]
---@return fun(number: integer, rowid: integer, seconds: number?, failure: string?, cost: any, other: any)
function tally.adder(courses)
  local is_number = math.type
  return function(number, rowid, seconds, failure, cost, other)
    local course = courses[number]
    local self, count = course.tally, course.count + 1
    local index = self.count + 1
    cost = not failure and cost and is_number(cost) and cost >= 0 and cost < LARGEST and cost or false
    self.count, self.rowids[index], self.places[index], self.costs[index] = index, rowid, seconds or count, cost
    course.count, course.last, course.has_seconds = count, index, seconds
    if other and is_number(other) and other >= 0 and other < LARGEST then self.others[index] = other end
    if failure then
      local cause = self.failures[failure] or { status = failure, count = 0, first = index }
      self.failures[failure], cause.count = cause, cause.count + 1
    elseif cost and cost < course.best then
      course.steps[#course.steps + 1], course.best = index, cost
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

---@param course ExperimentCurve
---@return number[][] places and costs
function Tally:steps(course)
  local steps = thin(course.steps, MOST_STEPS)
  return collections.map(steps, function(index) return { self.places[index], self.costs[index] } end)
end

---@return number?
function Tally:median()
  return self.ranked[1] and stats.median_of_sorted(self.ranked)
end

---How many points have each share of the best one's speed, in equal bins from `least` to 1.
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

---The points that no other beats in one objective without losing in the other, from the least cost.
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
---@return integer[] so many points of the least cost, in no order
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
  -- Every n-th point would miss values of a parameter that an exhaustive search cycles through.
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
