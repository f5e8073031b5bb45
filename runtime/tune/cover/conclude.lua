-- From a group's timings to its rows: chooses the set, races it against the incumbents, checks it and stores it.
local collections = require "gen.base.collections"
local fit_costs = require "runtime.tune.cover.fit_costs"
local forms = require "gen.spec.form"
local probes = require "runtime.tune.kernel.probes"
local spread = require "runtime.tune.cover.spread"
local subset = require "runtime.tune.search.subset"
local system = require "native.system"
local winners = require "runtime.tune.store.winners"

-- An incumbent from outside the set is one more program to build, so it stays only if it is faster than this.
local TOLERATED = 1.02
local MOST_ROWS = 64 -- of a sample's problems. More would add little to the predictions, and slow each new choice.

---@class Placing the variant that is to have a problem's row
---@field demand Demand
---@field name string
---@field before_ms number?
---@field after_ms number

---@class Member a variant that has rows
---@field values Values
---@field rows integer
---@field is_kept boolean whether it is an incumbent that the set could not match
---@field check CheckResult
---@field checked_at Problem
---@field fit Fit? of its cost

---@class Cover
---@field group Group
---@field demands Demand[] the problems that there was time for
---@field placings Placing[]
---@field members Member[]
---@field contenders integer
---@field evaluations integer? of its searches
---@field of_best number the set's speed over that of the fastest contender at each problem

---@param demand Demand
---@param name string
---@param other string
---@return boolean whether each timing of the one is below each of the other
local function is_clearly_faster(demand, name, other)
  return math.max(table.unpack(demand.samples[name])) < math.min(table.unpack(demand.samples[other]))
end

---Races two variants, unless their timings so far leave no doubt.
---@param worker Worker
---@param timings Timings
---@param demand Demand
---@param old string
---@param name string
---@return RaceResult[]? results unless one failed
local function race(worker, timings, demand, old, name)
  local wins = is_clearly_faster(demand, name, old)
  if not (wins or is_clearly_faster(demand, old, name)) then
    local racers = { timings.variants[old], timings.variants[name] }
    return (timings.runner:race(worker, demand.experiment.trial, racers, false))
  end
  return collections.map({ old, name }, function(each)
    return { ms = demand.times[each], timings = demand.samples[each], wins = wins and each == name }
  end)
end

---@param worker Worker
---@param timings Timings
---@param demand Demand
---@param chosen string[]
---@return Placing? placing unless no variant runs there
local function place(worker, timings, demand, chosen)
  local name, old = subset.fastest(demand, chosen), forms.describe(demand.incumbent.values)
  if name and not demand.points[name] then
    timings:measure(worker, demand, name)
    if not demand.times[name] then return place(worker, timings, demand, chosen) end
  end
  local before_ms = not timings.banned[old] and demand.times[old] or nil
  if not (name and before_ms) or name == old then
    name = name or before_ms and old
    return name and { demand = demand, name = name, before_ms = before_ms, after_ms = demand.times[name] }
  end
  local racers = race(worker, timings, demand, old, name)
  if not racers then
    timings.banned[name] = true
    return nil
  end
  local before, after = racers[1], racers[2]
  local replaces = after.wins or not collections.index_of(chosen, old) and after.ms <= TOLERATED * before.ms
  if not replaces then name, after = old, before end
  return { demand = demand, name = name, before_ms = before.ms, after_ms = after.ms }
end

---Gives each variant that is to have rows a winner's check, at the middle one of its problems. At the others, its
---whole output was compared when it was timed.
---@param timings Timings
---@param placings Placing[]
---@param checked table<string, { check: CheckResult, checked_at: Problem }> gains those that pass
local function check_placed(timings, placings, checked)
  local problems_of = {}
  for _, each in ipairs(placings) do
    problems_of[each.name] = not checked[each.name]
      and collections.append(problems_of[each.name] or {}, { each.demand.problem }) or nil
  end
  timings.session.pool:map(collections.keys(problems_of), function(worker, name)
    local problem = problems_of[name][(#problems_of[name] + 1) // 2]
    local check = probes.check(worker, timings.runner, problem, timings.variants[name])
    checked[name] = check.status == "ok" and { check = check, checked_at = problem } or nil
    if checked[name] then return end
    timings.banned[name] = true
    timings.session.pool.on_warning(("%s is left out: %s: %s"):format(name, check.status, check.message))
  end)
end

---A workload's problems all get rows, and so do those whose variants have no costs.
---@param timings Timings
---@param chosen string[]
---@return Demand[]
local function deserving_rows(timings, chosen)
  local won = collections.map(timings.demands, function(demand)
    local name = not demand.calls and subset.fastest(demand, chosen)
    return name and timings.variants[name].cost and { name = name, sizes = demand.problem.sizes, demand = demand }
  end)
  local picked, is_spared = spread(won, MOST_ROWS), {}
  for _, each in ipairs(won) do is_spared[each.demand] = not picked[each] end
  return collections.filter(timings.demands, function(demand) return not is_spared[demand] end)
end

---Starts again whenever a variant fails, with the variants that it had outrun.
---@param timings Timings
---@param most integer variants
---@return string[] chosen
---@return Placing[]
---@return table<string, { check: CheckResult, checked_at: Problem }>
local function settle(timings, most)
  local checked = {}
  while not system.interrupted() do
    local banned, chosen = #collections.keys(timings.banned), subset.choose(timings.demands, timings:standing(), most)
    local deserving = deserving_rows(timings, chosen)
    local placings = collections.filter(timings.session.pool:map(deserving, function(worker, demand)
      return place(worker, timings, demand, chosen) or false
    end), function(placing) return placing end)
    check_placed(timings, placings, checked)
    if #collections.keys(timings.banned) == banned then return chosen, placings, checked end
    for _, demand in ipairs(timings.demands) do timings:enter(timings:best_at(demand).values) end
    timings:fill(math.huge)
  end
  return {}, {}, {}
end

---@param timings Timings
---@param placing Placing
---@param member Member
---@return Row
local function row_of(timings, placing, member)
  local problem, fit = placing.demand.problem, member.fit
  local row = winners.measured(timings.session.device, problem, member.values, placing.after_ms)
  if fit then
    local ms = fit.ms(timings:terms_at(placing.demand, placing.name) --[[@as table]])
    row.timing = collections.merge(row.timing, { weights = fit.weights, fitted_ms = tonumber(("%.4g"):format(ms)) })
  end
  row.checks = member.check.summary
    .. (problem == member.checked_at and "" or (", at %s; and its whole output here"):format(member.checked_at:text()))
  return row
end

---@param timings Timings
---@param most integer variants
---@return Cover? cover unless the command was interrupted
return function(timings, most)
  local chosen, placings, checked = settle(timings, most)
  if system.interrupted() then return nil end
  local members, member_of, fits = {}, {}, fit_costs(timings:samples_to_fit())
  local rows = collections.map(placings, function(placing)
    local name = placing.name
    if not member_of[name] then
      member_of[name] = collections.merge(checked[name], {
        values = timings.variants[name].values, rows = 0, is_kept = not collections.index_of(chosen, name),
        fit = fits[name],
      })
      table.insert(members, member_of[name])
    end
    member_of[name].rows = member_of[name].rows + 1
    return row_of(timings, placing, member_of[name])
  end)
  for _, refusal in ipairs(winners.put_all(timings.group.spec, rows)) do timings.session.pool.on_warning(refusal) end
  return {
    group = timings.group, demands = timings.demands, placings = placings, members = members,
    contenders = #timings:standing(), of_best = math.exp(-subset.loss(timings.demands, chosen, timings:standing())),
  }
end
