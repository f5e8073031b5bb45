-- Picks the few choices that together serve a list of cases best, where each case takes the fastest of them.
local collections = require "gen.base.collections"

local subset = {}

local LEAST_GAIN = 0.0001 -- in the mean time, for which one more choice is worth having
local UNSERVED = 100 -- times the best time, which is what a case counts for if no choice serves it

---@class Case
---@field weight number
---@field times table<string, number> by choice, for those that serve it

---The fastest of some choices. Of two that are as fast, the earlier.
---@param case Case
---@param choices string[]
---@return string?
function subset.fastest(case, choices)
  local best
  for _, choice in ipairs(choices) do
    if (case.times[choice] or math.huge) < (case.times[best] or math.huge) then best = choice end
  end
  return best
end

---@param cases Case[]
---@param chosen string[]
---@param all string[]
---@return fun(added: string?): number loss with one more choice
local function losses(cases, chosen, all)
  local served = collections.map(cases, function(case)
    local best = case.times[subset.fastest(case, all)]
    return best and { case = case, best = best, own = case.times[subset.fastest(case, chosen)] or math.huge }
  end)
  return function(added)
    local loss, weight = 0, 0
    for _, each in ipairs(served) do
      local own = math.min(each.own, each.case.times[added] or math.huge)
      loss, weight = loss + each.case.weight * math.log(math.min(own / each.best, UNSERVED)), weight + each.case.weight
    end
    return weight > 0 and loss / weight or 0
  end
end

---The logarithm of the weighted geometric mean, over the cases, of the time with `chosen` over that with `all`.
---@param cases Case[]
---@param chosen string[]
---@param all string[]
---@return number
function subset.loss(cases, chosen, all)
  return losses(cases, chosen, all)()
end

---@param cases Case[]
---@param chosen string[]
---@param all string[]
---@param place integer in `chosen`, or just past its end
---@param least_gain number
---@return boolean changed whether another choice did better there
local function improve(cases, chosen, all, place, least_gain)
  local first, best = chosen[place], chosen[place]
  local others = collections.filter(chosen, function(choice) return choice ~= first end)
  local loss_with = losses(cases, others, all)
  local best_loss = loss_with(first) - least_gain
  for _, choice in ipairs(all) do
    local loss = loss_with(choice)
    if loss < best_loss then best, best_loss = choice, loss end
  end
  chosen[place] = best
  return best ~= first
end

---Adds the choice that gains most, and then exchanges earlier ones for as long as that helps. So an all-rounder
---that was best alone gives way to specialists.
---@param cases Case[]
---@param all string[]
---@param most integer
---@return string[] chosen each of which is the fastest of them in some case
function subset.choose(cases, all, most)
  local chosen = {}
  while #chosen < most and improve(cases, chosen, all, #chosen + 1, LEAST_GAIN) do
    repeat
      local changed = false
      for place = 1, #chosen do changed = improve(cases, chosen, all, place, 1e-9) or changed end
    until not changed
  end
  local used = collections.map(cases, function(case) return subset.fastest(case, chosen) end)
  return collections.filter(chosen, function(choice) return collections.index_of(used, choice) end)
end

return subset
