-- What `search.model()` gives a strategy: a Gaussian process that follows the search, and says which of
-- the configurations offered to it is the most promising.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local features = require "runtime.tune.search.features"
local new_process = require "native.gaussian"

local surrogate = {}

-- A process holds at most FULL points. In a longer search it gets the fastest and a sample of the rest.
local FULL, FASTEST, SAMPLED = 512, 160, 160

-- With priors, a score is a weighted sum of theirs, plus a remainder. The process learns both the weights and that.
local EXPECTED_WEIGHT, WEIGHT_VARIANCE = 0.4, 0.25 -- of all the priors together
local SCORE_SLOPE = 0.1 -- configurations that did alike elsewhere are near each other
local REMAINDER_SCALE = 3 -- of squared distances, as the remainder is rougher than the score
local LEAST_IMPORTANCE = 0.02 -- of a parameter that did not matter elsewhere
local FASTEST_ELSEWHERE = 400 -- of the priors' points, which every model is offered

---@class Model
---@field loop Loop
---@field random function
---@field features Feature[]
---@field priors Prior[]
---@field expected table<Configuration, number> the score that the priors lead one to expect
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
  for _, configuration in ipairs(configurations) do
    self.loop.space:code(configuration)
    if not self.number[configuration] and not self.loop:has_tried(configuration) then self:add(configuration) end
  end
end

---@param configuration Configuration
function Model:add(configuration)
  local point, expected = features.place(self.features, configuration), 0
  for _, prior in ipairs(self.priors) do
    point[#point + 1] = prior:score(configuration)
    expected = expected + EXPECTED_WEIGHT * point[#point] / #self.priors
  end
  point[#point + 1], self.expected[configuration] = 1, expected
  local number = self.process:add(point, expected)
  self.pool[number], self.number[configuration] = configuration, number
end

---@param configuration Configuration
function Model:observe(configuration)
  if not self.number[configuration] then self:add(configuration) end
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

---The weights of the parameters' features, then of each prior's score, and last of a constant.
---@return Weights[]
function Model:weights()
  local count = #self.priors
  if count == 0 then return self.features end
  local weights = collections.map(self.features, function(feature)
    local importance = 0
    for _, prior in ipairs(self.priors) do importance = importance + (prior.importance[feature.name] or 1) / count end
    local scale = REMAINDER_SCALE * (LEAST_IMPORTANCE + (1 - LEAST_IMPORTANCE) * importance)
    return { slope = scale * feature.slope, step = scale * feature.step }
  end)
  for _ = 1, count do weights[#weights + 1] = { slope = SCORE_SLOPE / count, linear = WEIGHT_VARIANCE / count } end
  return collections.append(weights, { { linear = 1 } })
end

function Model:restart()
  local offered = self.pool
  self.process = new_process(self:weights())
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
  -- Scores are centred on the points measured, which are better than most. So are the expected ones.
  local scores, centre, count = features.normal_scores(times), 0, 0
  for index, configuration in ipairs(self.observed) do
    if scores[index] then centre, count = centre + self.expected[configuration], count + 1 end
  end
  for index, score in pairs(scores) do scores[index] = score - self.expected[self.observed[index]] + centre / count end
  self.process:fit(scores)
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
---@param priors Prior[]
---@return Model
function surrogate.new(loop, random, priors)
  local self = setmetatable({
    loop = loop, random = random, features = features.of(loop.space), priors = priors, pool = {}, expected = {},
  }, Model)
  self:follow()
  for _, prior in ipairs(priors) do self:offer(prior:fastest(FASTEST_ELSEWHERE // #priors)) end
  return self
end

return surrogate
