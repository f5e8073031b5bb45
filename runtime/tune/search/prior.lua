-- Priors: what the points of another device, problem or precision say about the configurations of a space.
local collections = require "gen.base.collections"
local features = require "runtime.tune.search.features"
local new_process = require "native.gaussian"
local new_random = require "gen.base.random"

local prior = {}

prior.MOST, prior.FEWEST_TIMES = 16, 8

-- Configurations that a prior lacks are predicted from its fastest points and a sample of the rest.
local FASTEST, SAMPLED = 48, 144
-- A prior is left out if its points surely predict each other with a lower correlation than this.
local LEAST_CORRELATION, FEWEST_TO_JUDGE = 0.35, 20
local ANCHORS = 60 -- good configurations whose neighbours show how much each parameter matters

---@class PriorPoint
---@field values Values
---@field ms number? absent for a failure

---@class PriorSource
---@field name string
---@field about ExperimentInfo?
---@field points PriorPoint[]

---@class Prior
---@field name string
---@field about ExperimentInfo
---@field space Space
---@field features Feature[]
---@field process table
---@field ranked { code: integer, ms: number? }[] its points that are in the space, the fastest first
---@field scores table<integer, number> by code
---@field importance table<string, number> of each parameter, with a mean of 1
local Prior = {}
Prior.__index = Prior

---Tools write a switch as true, "True" or 1, and a number may be in quotes.
---@param value Value
---@return Value
local function plainest(value)
  local text = tostring(value):lower()
  return text == "true" and 1 or text == "false" and 0 or tonumber(value) or text
end

---The points, with each value as the space writes it.
---@param space Space
---@param points PriorPoint[]
---@return PriorPoint[]
local function respelt(space, points)
  local own = {}
  for _, parameter in ipairs(space.parameters) do
    own[parameter.name] = {}
    for _, value in ipairs(parameter.values) do own[parameter.name][plainest(value)] = value end
  end
  return collections.map(points, function(point)
    local changes
    for name, value in pairs(point.values) do
      if own[name] and not space.places[name][value] then
        changes = changes or {}
        changes[name] = own[name][plainest(value)]
      end
    end
    return changes and { values = collections.merge(point.values, changes), ms = point.ms } or point
  end)
end

---The points that can be placed among the space's configurations, though they need not be valid ones.
---@param space Space
---@param points PriorPoint[]
---@return PriorPoint[]?
---@return string? reason why they are another kernel's
local function placeable(space, points)
  local foreign, is_shared, kept = {}, false, {}
  for _, point in ipairs(points) do
    local has_place = not space.places.FORM or space.places.FORM[point.values.FORM] ---@type boolean|integer
    for name, value in pairs(has_place and point.values or {}) do
      local places = space.places[name]
      if not places and foreign[name] ~= nil and foreign[name] ~= value then
        return nil, ("it varies %s, which is no parameter here"):format(name)
      end
      if places then is_shared = true else foreign[name] = value end
      has_place = has_place and (not places or places[value] or not next(places, (next(places))))
    end
    kept[#kept + 1] = has_place and point or nil
  end
  if not is_shared then return nil, "it has none of the parameters or forms that are searched here" end
  return kept
end

---Ranks tell the many slow points apart, and speeds show by how much the few fast ones lead. A score is half of each.
---@param points PriorPoint[]
---@return number[]
local function scores_of(points)
  local ranks = features.normal_scores(collections.map(points, function(point) return point.ms or math.huge end))
  local least, sum, squares = math.huge, 0, 0
  for _, point in ipairs(points) do least = math.min(least, point.ms or least) end
  local speeds = collections.map(points, function(point)
    return point.ms == least and 1 or point.ms and least / point.ms or 0
  end)
  for _, speed in ipairs(speeds) do sum = sum + speed end
  for _, speed in ipairs(speeds) do squares = squares + (speed - sum / #speeds) ^ 2 end
  local deviation = math.max(math.sqrt(squares / #speeds), 1e-9)
  return collections.map(speeds, function(speed, index)
    return (ranks[index] + (speed - sum / #speeds) / deviation) / 2
  end)
end

---The first `kept` of `count` places and others at random, `most` in all, in a random order.
---@param count integer
---@param kept integer
---@param most integer
---@return integer[]
local function sample(count, kept, most)
  local random, places = new_random(1), {}
  for place = 1, count do places[place] = place end
  local function shuffle(first, last, end_of_pool)
    for place = first, last do
      local drawn = random(place, end_of_pool)
      places[place], places[drawn] = places[drawn], places[place]
    end
  end
  most = math.min(most, count)
  shuffle(kept + 1, most, count)
  shuffle(1, most, most)
  return { table.unpack(places, 1, most) }
end

---@param points PriorPoint[] the fastest first
---@param scores number[]
---@return boolean whether the times may depend on the parameters
function Prior:fit(points, scores)
  local chosen = sample(#points, FASTEST, FASTEST + SAMPLED)
  for _, place in ipairs(chosen) do
    self.process:observe(self.process:add(features.place(self.features, points[place].values)))
  end
  local correlation = self.process:fit(collections.map(chosen, function(place) return scores[place] end))
  return #chosen < FEWEST_TO_JUDGE or correlation + 2 / math.sqrt(#chosen) >= LEAST_CORRELATION
end

---Higher for faster, with a mean of about 0 and a deviation of about 1.
---@param configuration Configuration
---@return number
function Prior:score(configuration)
  return self.scores[self.space:code(configuration)]
    or self.process:estimate(features.place(self.features, configuration))
end

---@param count integer
---@return Configuration[]
function Prior:fastest(count)
  local first = { table.unpack(self.ranked, 1, math.min(count, #self.ranked)) }
  return collections.map(first, function(point) return self.space:configuration(point.code) end)
end

---How much the score changes with each parameter, beside what the usual distance would lead one to expect.
function Prior:weigh_parameters()
  local change, expected, total = {}, {}, 0
  for _, place in ipairs(sample((#self.ranked + 3) // 4, 0, ANCHORS)) do
    local anchor = self.space:configuration(self.ranked[place].code)
    local from, score = features.place(self.features, anchor), self:score(anchor)
    for _, neighbour in ipairs(self.space:neighbours(anchor)) do
      local to, name = features.place(self.features, neighbour), nil
      for index, feature in ipairs(self.features) do
        if to[index] ~= from[index] then
          name = feature.name
          expected[name] = (expected[name] or 0) + feature.slope * (to[index] - from[index]) ^ 2 + feature.step
        end
      end
      if name then change[name] = (change[name] or 0) + (self:score(neighbour) - score) ^ 2 end
    end
  end
  local names = collections.keys(change)
  for _, name in ipairs(names) do total = total + change[name] / expected[name] end
  for _, name in ipairs(total > 0 and names or {}) do
    self.importance[name] = change[name] / expected[name] * #names / total
  end
end

---@param points PriorPoint[]
---@return PriorPoint[]
local function fastest_first(points)
  local times, order = {}, {}
  for index, point in ipairs(points) do times[index], order[index] = point.ms or math.huge, index end
  table.sort(order, function(a, b) return times[a] < times[b] or times[a] == times[b] and a < b end)
  return collections.map(order, function(index) return points[index] end)
end

---@param space Space
---@param source PriorSource
---@return Prior?
---@return string? reason why it is of no use for this space
function prior.new(space, source)
  local points, reason = placeable(space, respelt(space, source.points))
  if not points then return nil, reason end
  points = fastest_first(points)
  if not (points[prior.FEWEST_TIMES] or {}).ms then
    return nil, ("fewer than %d of its times are for values that are searched here"):format(prior.FEWEST_TIMES)
  end
  local list, scores = features.of(space), scores_of(points)
  local self = setmetatable({
    name = source.name, about = source.about or {}, space = space, features = list, process = new_process(list),
    ranked = {}, scores = {}, importance = {},
  }, Prior)
  if not self:fit(points, scores) then return nil, "its times do not seem to depend on its parameters" end
  for place, point in ipairs(points) do
    local code = space:code_for(point.values)
    if code and not self.scores[code] then
      self.scores[code], self.ranked[#self.ranked + 1] = scores[place], { code = code, ms = point.ms }
    end
  end
  self:weigh_parameters()
  return self
end

---A prior as a strategy sees it.
---@return table
function Prior:for_strategy()
  return {
    name = self.name, precision = self.about.precision, sizes = collections.merge(self.about.sizes),
    modes = collections.merge(self.about.modes), device = collections.merge(self.about.device),
    points = function()
      return collections.map(self.ranked, function(point)
        return { configuration = self.space:configuration(point.code), ms = point.ms }
      end)
    end,
  }
end

---The priors that some sources give for a space.
---@param space Space
---@param sources PriorSource[]
---@param on_refusal? fun(text: string)
---@return Prior[]
function prior.all(space, sources, on_refusal)
  return collections.map(sources, function(source)
    local made, reason = prior.new(space, source)
    if reason and on_refusal then on_refusal(("the prior %s is left out: %s"):format(source.name, reason)) end
    return made
  end)
end

return prior
