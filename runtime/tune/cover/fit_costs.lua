-- Fits the costs of a group's variants together. Much of a cost's error at a problem is the same for all variants, as
-- when the problem's data just fits the cache. That part changes no choice, so it is left out of the fit.
local collections = require "gen.base.collections"
local fit_weights = require "runtime.tune.search.fit_weights"

local ROUNDS = 4

---@class ProblemsTerms: TimedTerms
---@field problem any the same in every variant's sample of that problem

---How much slower than their fitted costs the variants are at each problem. The geometric mean over them is 1.
---@param samples table<string, ProblemsTerms[]>
---@param fits table<string, Fit>
---@return table<any, number>
local function common_errors(samples, fits)
  local problems, sums, counts, mean, factors = {}, {}, {}, 0, {}
  for name, own in collections.sorted(samples) do
    for _, sample in ipairs(own) do
      local problem = sample.problem
      problems[#problems + 1] = not sums[problem] and problem or nil
      sums[problem] = (sums[problem] or 0) + math.log(sample.ms / fits[name].ms(sample.terms))
      counts[problem] = (counts[problem] or 0) + 1
    end
  end
  for _, problem in ipairs(problems) do mean = mean + sums[problem] / counts[problem] / #problems end
  for _, problem in ipairs(problems) do factors[problem] = math.exp(sums[problem] / counts[problem] - mean) end
  return factors
end

---@param samples table<string, ProblemsTerms[]> by variant, each with at least one
---@return table<string, Fit>
return function(samples)
  local fits = {}
  for round = 1, ROUNDS do
    local factors = round > 1 and common_errors(samples, fits) or {}
    for name, own in pairs(samples) do
      fits[name] = fit_weights(collections.map(own, function(sample)
        return { terms = sample.terms, ms = sample.ms / (factors[sample.problem] or 1) }
      end))
    end
  end
  return fits
end
