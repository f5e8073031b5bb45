-- Fits the weights of a cost's terms to measured times, by least squares of the relative errors.
local collections = require "gen.base.collections"

local LEAST_SAMPLES, SWEEPS = 4, 500
local LEAST_WEIGHT, MOST_WEIGHT = 0.05, 20
-- Draws each weight towards 1, so that a term which the samples say little about stays as the spec wrote it.
local RIDGE = 0.02

---@class TimedTerms
---@field ms number
---@field terms table<string, number>

---@param terms table<string, number>
---@param names string[]
---@param weights table<string, number>
---@return number
local function weighted_sum(terms, names, weights)
  local sum = 0
  for _, name in ipairs(names) do sum = sum + terms[name] * (weights[name] or 1) end
  return sum
end

---@param samples TimedTerms[]
---@param names string[]
---@param weights table<string, number>
---@return number scale the geometric mean of time over cost
---@return number error the root mean square of the logarithms' errors, with that scale
local function scale_of(samples, names, weights)
  local sum, squares = 0, 0
  for _, sample in ipairs(samples) do
    local log = math.log(sample.ms / math.max(weighted_sum(sample.terms, names, weights), 1e-3))
    sum, squares = sum + log, squares + log * log
  end
  return math.exp(sum / #samples), math.sqrt(math.max(squares / #samples - (sum / #samples) ^ 2, 0))
end

---The best weight for one term, with the others held.
---@param samples TimedTerms[]
---@param names string[]
---@param weights table<string, number>
---@param name string
---@param scale number
---@return number
local function best_weight(samples, names, weights, name, scale)
  local moment, norm = RIDGE, RIDGE
  for _, sample in ipairs(samples) do
    local own = scale * sample.terms[name] / sample.ms
    local all = scale * weighted_sum(sample.terms, names, weights) / sample.ms
    moment, norm = moment + own * (1 - all + own * weights[name]), norm + own * own
  end
  return math.min(math.max(moment / norm, LEAST_WEIGHT), MOST_WEIGHT)
end

---@param samples TimedTerms[] of one variant, at least one
---@return table<string, number>? weights unless there is nothing to fit, or too little to fit it to
---@return number error
return function(samples)
  local names, weights = collections.keys(samples[1].terms), {}
  local scale, plain_error = scale_of(samples, names, weights)
  if #names < 2 or #samples < LEAST_SAMPLES then return nil, plain_error end
  for _, name in ipairs(names) do weights[name] = 1 end
  for _ = 1, SWEEPS do
    local change = 0
    for _, name in ipairs(names) do
      local weight = best_weight(samples, names, weights, name, scale)
      weights[name], change = weight, math.max(change, math.abs(weight - weights[name]))
    end
    if change < 1e-4 then break end
  end
  for _, name in ipairs(names) do weights[name] = tonumber(("%.2f"):format(weights[name])) end
  local _, fitted_error = scale_of(samples, names, weights)
  return fitted_error < plain_error and weights or nil, math.min(fitted_error, plain_error)
end
