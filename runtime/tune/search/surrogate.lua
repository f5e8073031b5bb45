-- What `search.model()` gives a strategy: a Gaussian process that follows the search, and says which of
-- the configurations offered to it is the most promising.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local new_process = require "native.gaussian"

local surrogate = {}

-- What a difference in one parameter adds to the squared distance between two configurations.
local WHOLE_RANGE = 0.7 -- from a number's least value to its greatest
local ANY_CHANGE = 0.04 -- of a number, however small
local POWER_OF_TWO = 0.1 -- of a number, between one that is and one that is not
local OTHER_CHOICE = 0.2 -- of a switch or a word
local OTHER_FORM = 1

-- A process holds at most FULL points. In a longer search it gets the fastest and a sample of the rest.
local FULL, FASTEST, SAMPLED = 512, 160, 160

---@class Feature
---@field name string the parameter
---@field at table<Value, number> where each value lies
---@field absent number where any other lies, and the forms that lack the parameter
---@field slope number
---@field step number

---@param value number
---@return boolean
local function is_power_of_two(value)
  local whole = math.tointeger(value)
  return whole ~= nil and whole & (whole - 1) == 0
end

---@param parameter { name: string, values: Value[] }
---@return Feature[]
local function features_of(parameter)
  local name, values = parameter.name, collections.merge(parameter.values)
  if #values == 1 then return {} end
  local is_scale = #values > 2 and #collections.filter(values, function(value) return math.type(value) end) == #values
  if is_scale then table.sort(values) end
  local place, power = {}, {}
  for rank, value in ipairs(values) do place[value] = (rank - 1) / (#values - 1) end
  if not is_scale then
    return { { name = name, at = place, absent = -1, slope = 0, step = name == "FORM" and OTHER_FORM or OTHER_CHOICE } }
  end
  local powers = collections.filter(values, is_power_of_two)
  for _, value in ipairs(powers) do power[value] = 1 end
  local size = { name = name, at = place, absent = 0.5, slope = WHOLE_RANGE, step = ANY_CHANGE }
  local roundness = { name = name, at = power, absent = 0, slope = 0, step = POWER_OF_TWO }
  return { size, #powers > 0 and #powers < #values and roundness or nil }
end

---Tukey's approximation to the quantiles of the standard normal distribution.
---@param share number
---@return number
local function normal_quantile(share)
  return 4.91 * (share ^ 0.14 - (1 - share) ^ 0.14)
end

---Scores that keep only the order of the times, so that neither their scale nor a dreadful one matters.
---@param times table<integer, number> with holes
---@return table<integer, number> higher for faster, and normally distributed
local function normal_scores(times)
  local sorted, first, last, scores = {}, {}, {}, {}
  for _, ms in pairs(times) do sorted[#sorted + 1] = ms end
  table.sort(sorted)
  for rank, ms in ipairs(sorted) do first[ms], last[ms] = first[ms] or rank, rank end
  for index, ms in pairs(times) do scores[index] = -normal_quantile((first[ms] + last[ms] - 1) / 2 / #sorted) end
  return scores
end

---@class Model
---@field loop Loop
---@field random function
---@field features Feature[]
---@field process table
---@field pool Configuration[] the process's candidates
---@field number table<Configuration, integer> each one's place in the pool
---@field observed Configuration[]
---@field followed integer how much of `loop.tried` has been taken in
---@field fitted integer? the evaluations at the last fit
local Model = {}
Model.__index = Model

---Adds configurations to those that `suggest` chooses from.
---@param configurations Configuration[]
function Model:offer(configurations)
  local point = {}
  for _, configuration in ipairs(configurations) do
    self.loop.space:code(configuration)
    if not self.number[configuration] and not self.loop:has_tried(configuration) then self:add(configuration, point) end
  end
end

---@param configuration Configuration
---@param point number[] scratch space
function Model:add(configuration, point)
  for index, feature in ipairs(self.features) do
    point[index] = feature.at[configuration[feature.name]] or feature.absent
  end
  local number = self.process:add(point)
  self.pool[number], self.number[configuration] = configuration, number
end

---@param configuration Configuration
function Model:observe(configuration)
  if not self.number[configuration] then self:add(configuration, {}) end
  self.process:observe(self.number[configuration])
  self.observed[#self.observed + 1] = configuration
end

---@param configuration Configuration
---@return number? ms infinite for a failure, and nothing while it is under way
function Model:time(configuration)
  local point = self.loop.points[configuration]
  return point and (point.ms or math.huge)
end

---The tried configurations that a new process should know: those under way, the fastest, and some others.
---@return Configuration[]
function Model:digest()
  if #self.loop.tried <= FASTEST + SAMPLED then return self.loop.tried end
  local order = collections.map(self.loop.tried, function(configuration, index)
    return { configuration = configuration, ms = self:time(configuration) or 0, index = index }
  end)
  table.sort(order, function(a, b) return a.ms < b.ms or a.ms == b.ms and a.index < b.index end)
  local kept = {}
  for place = 1, FASTEST + SAMPLED do
    local drawn = place <= FASTEST and place or self.random(place, #order)
    kept[place], order[drawn] = order[drawn].configuration, order[place]
  end
  return kept
end

function Model:restart()
  local offered = self.pool
  self.process = new_process(
    collections.map(self.features, function(feature) return feature.slope end),
    collections.map(self.features, function(feature) return feature.step end))
  self.pool, self.number, self.observed, self.followed = {}, {}, {}, #self.loop.tried
  for _, configuration in ipairs(self:digest()) do self:observe(configuration) end
  self:offer(offered)
end

---Takes in what has been started and measured since the last call.
function Model:follow()
  local tried = self.loop.tried
  if self.fitted == self.loop.evaluations and self.followed == #tried then return end
  if not self.process or #self.observed + #tried - self.followed > FULL then self:restart() end
  for index = self.followed + 1, #tried do self:observe(tried[index]) end
  self.fitted, self.followed = self.loop.evaluations, #tried
  local times = {}
  for index, configuration in ipairs(self.observed) do times[index] = self:time(configuration) end
  self.process:fit(normal_scores(times))
end

---The untried configuration, of those offered, whose expected score plus `boldness` standard deviations is highest.
---@param boldness number
---@return Configuration?
function Model:suggest(boldness)
  if not math.type(boldness) then errors.at_caller("suggest takes a number, the boldness") end
  self:follow()
  return self.pool[self.process:best(boldness)]
end

---@param loop Loop
---@param random function
---@return Model
function surrogate.new(loop, random)
  local self = { loop = loop, random = random, features = {}, pool = {} }
  for _, parameter in ipairs(loop.space.parameters) do collections.append(self.features, features_of(parameter)) end
  setmetatable(self, Model):follow()
  return self
end

return surrogate
