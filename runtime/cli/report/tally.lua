-- The figures of a report that rest on every point, and the choice of the few points that it lists.
local tables = require "gen.tables"

local tally = {}

local BINS, MOST_STEPS, MOST_STATUSES = 40, 100, 20
local GOLDEN = (math.sqrt(5) - 1) / 2

---@class Course what one experiment added to a tally
---@field tally Tally
---@field count integer
---@field length number how far it got, in seconds or else in points
---@field best number
---@field steps integer[] the points that improved on its best

---@class Tally its points are numbered in the order in which they were measured
---@field count integer
---@field rowids integer[]
---@field places number[] when each was measured: in seconds, or else its number in its experiment
---@field costs (number|false)[] the first objective
---@field others (number|false)[] the second
---@field ranked number[] the costs, from the least, once `finish` has run
---@field failures table<string, { status: string, count: integer, first: integer }>
---@field has_seconds boolean?
local Tally = {}
Tally.__index = Tally

---@return Tally
function tally.new()
  return setmetatable({ count = 0, rowids = {}, places = {}, costs = {}, others = {}, ranked = {}, failures = {} }, Tally)
end

---@return Course
function Tally:course()
  return { tally = self, count = 0, length = 0, best = math.huge, steps = {} }
end

---@param course Course
---@param rowid integer
---@param seconds number?
---@param failure string? its status
---@param cost number?
---@param other number?
function tally.add(course, rowid, seconds, failure, cost, other)
  local self = course.tally
  local index, place = self.count + 1, seconds or course.count + 1
  self.count, course.count, self.has_seconds = index, course.count + 1, seconds ~= nil
  self.rowids[index], self.places[index] = rowid, place
  self.costs[index], self.others[index] = not failure and cost or false, other or false
  if place > course.length then course.length = place end
  if failure then
    local cause = self.failures[failure] or { status = failure, count = 0, first = index }
    self.failures[failure], cause.count = cause, cause.count + 1
  elseif cost then
    self.ranked[#self.ranked + 1] = cost
    if cost < course.best then course.steps[#course.steps + 1], course.best = index, cost end
  end
end

function Tally:finish()
  table.sort(self.ranked)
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

---@param course Course
---@return number[][] places and costs
function Tally:steps(course)
  return tables.map(thin(course.steps, MOST_STEPS), function(index) return { self.places[index], self.costs[index] } end)
end

---@return number?
function Tally:median()
  local count = #self.ranked
  return count > 0 and (self.ranked[(count + 1) // 2] + self.ranked[count // 2 + 1]) / 2 or nil
end

---How many points have each share of the best one's speed, in equal bins from `least` to 1.
---@return { least: number, counts: integer[] }?
function Tally:histogram()
  local best, counts = self.ranked[1], {}
  if not best then return nil end
  local function share(cost) return cost == best and 1 or best / cost end
  local least = math.min(math.floor(10 * share(self.ranked[#self.ranked])) / 10, 0.9)
  for bin = 1, BINS do counts[bin] = 0 end
  local bin, width = BINS, (1 - least) / BINS
  for _, cost in ipairs(self.ranked) do
    while bin > 1 and share(cost) < least + (bin - 1) * width do bin = bin - 1 end
    counts[bin] = counts[bin] + 1
  end
  return { least = least, counts = counts }
end

---@param factor number
---@return integer how many points cost at most this many times the least
function Tally:within(factor)
  local ranked, count = self.ranked, 0
  while ranked[count + 1] and ranked[count + 1] <= factor * ranked[1] do count = count + 1 end
  return count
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
  for _, cost in ipairs(self.ranked) do
    local index = best_at[cost]
    if index and others[index] < least then front[#front + 1], least = index, others[index] --[[@as number]] end
  end
  return front
end

---@param count integer
---@return integer[] so many points of the least cost, in no order
function Tally:fastest(count)
  local limit, below, ties = self.ranked[math.min(count, #self.ranked)], {}, {}
  for index, cost in ipairs(self.costs) do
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
    chosen[index] = tables.merge(chosen[index], { front = true })
  end
  return chosen
end

return tally
