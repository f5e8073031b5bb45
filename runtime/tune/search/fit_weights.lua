-- Fits the weights of a cost's terms to measured times, by least squares of the relative errors.
local collections = require "gen.base.collections"

local LEAST_SAMPLES, SWEEPS = 4, 300
local LEAST_WEIGHT, MOST_WEIGHT, LEAST_COST = 0.05, 20, 1e-3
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
    local log = math.log(sample.ms / math.max(weighted_sum(sample.terms, names, weights), LEAST_COST))
    sum, squares = sum + log, squares + log * log
  end
  return math.exp(sum / #samples), math.sqrt(math.max(squares / #samples - (sum / #samples) ^ 2, 0))
end

---Solves the normal equations one weight at a time, each within its bounds.
---@param samples TimedTerms[]
---@param names string[]
---@param scale number
---@return table<string, number> weights to two decimals
local function best_weights(samples, names, scale)
  local products, sums, weights = {}, {}, {}
  for _, name in ipairs(names) do
    products[name], sums[name], weights[name] = { [name] = RIDGE }, RIDGE, 1
    for _, sample in ipairs(samples) do
      local own = scale * sample.terms[name] / sample.ms
      sums[name] = sums[name] + own
      for _, other in ipairs(names) do
        products[name][other] = (products[name][other] or 0) + own * scale * sample.terms[other] / sample.ms
      end
    end
  end
  for _ = 1, SWEEPS do
    for _, name in ipairs(names) do
      local step = (sums[name] - weighted_sum(products[name], names, weights)) / products[name][name]
      weights[name] = math.min(math.max(weights[name] + step, LEAST_WEIGHT), MOST_WEIGHT)
    end
  end
  for _, name in ipairs(names) do weights[name] = tonumber(("%.2f"):format(weights[name])) end
  return weights
end

---@class Fit
---@field weights table<string, number>? unless there is nothing to fit, or too little to fit it to
---@field error number as `scale_of` gives it
---@field ms fun(terms: table<string, number>): number the time that it gives for a problem's terms

---@param samples TimedTerms[]
---@param names string[]
---@param weights table<string, number>?
---@return Fit
local function fit_with(samples, names, weights)
  local scale, left = scale_of(samples, names, weights or {})
  return {
    weights = weights, error = left,
    ms = function(terms) return scale * math.max(weighted_sum(terms, names, weights or {}), LEAST_COST) end,
  }
end

---@param samples TimedTerms[] of one variant, at least one
---@return Fit
return function(samples)
  local names = collections.keys(samples[1].terms)
  local plain = fit_with(samples, names)
  if #names < 2 or #samples < LEAST_SAMPLES then return plain end
  local fitted = fit_with(samples, names, best_weights(samples, names, (scale_of(samples, names, {}))))
  return fitted.error < plain.error and fitted or plain
end
