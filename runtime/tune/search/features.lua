-- How a model sees configurations and times: as lists of features, and as scores.
local collections = require "gen.base.collections"

local features = {}

-- What a difference in one parameter adds to the squared distance between two configurations.
local WHOLE_RANGE = 0.7 -- from a number's least value to its greatest
local ANY_CHANGE = 0.04 -- of a number, however small
local POWER_OF_TWO = 0.1 -- of a number, between one that is and one that is not
local OTHER_CHOICE = 0.2 -- of a switch or a word
local OTHER_FORM = 1

---@class Feature: Weights
---@field name string the parameter
---@field at table<Value, number> where each value lies
---@field absent number where any other lies, and the forms that lack the parameter

---@class Weights what `native.gaussian` is told of a feature
---@field slope number? a gap adds this times its square to the squared distance
---@field step number? and any gap adds this
---@field linear number? the variance of the coefficient by which the feature itself adds to the score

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

---@param space Space
---@return Feature[]
function features.of(space)
  local all = {}
  for _, parameter in ipairs(space.parameters) do collections.append(all, features_of(parameter)) end
  return all
end

---@param list Feature[]
---@param values Values|Configuration
---@return number[]
function features.place(list, values)
  local point = {}
  for index, feature in ipairs(list) do point[index] = feature.at[values[feature.name]] or feature.absent end
  return point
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
function features.normal_scores(times)
  local sorted, first, last, scores = {}, {}, {}, {}
  for _, ms in pairs(times) do sorted[#sorted + 1] = ms end
  table.sort(sorted)
  for rank, ms in ipairs(sorted) do first[ms], last[ms] = first[ms] or rank, rank end
  for index, ms in pairs(times) do scores[index] = -normal_quantile((first[ms] + last[ms] - 1) / 2 / #sorted) end
  return scores
end

return features
