local collections = require "gen.base.collections"
local evaluation_log = require "runtime.tune.search.evaluation_log"
local files = require "gen.base.files"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local priors = require "runtime.tune.search.prior"
local progress = require "runtime.cli.progress"
local recorded_space = require "runtime.tune.search.recorded_space"
local replay = require "runtime.tune.search.replay"
local strategies = require "runtime.tune.search.strategy"

local common = options.common
local BUDGETS, SEEDS = { 25, 50, 100, 200 }, 20

---Reads `a,b`, adding to what earlier uses of the option gave.
---@param read fun(text: string): any
---@param expected string
---@return fun(text: string, earlier: any[]?): any[]?, string
local function list_of(read, expected)
  return function(text, earlier)
    local list = earlier or {}
    for word in text:gmatch("[^,]+") do
      local item = read(word:match("^%s*(.-)%s*$"))
      if not item then return nil, expected end
      if not collections.index_of(list, item) then list[#list + 1] = item end
    end
    return #list > 0 and list or nil, expected
  end
end

---The deviation is that between seeds on one space: the root of the spaces' mean variance.
---@param scores Score[]
---@return Score
local function mean(scores)
  local total = { fractions = {}, deviations = {}, thinking_ms = 0 }
  for _, score in ipairs(scores) do
    total.thinking_ms = total.thinking_ms + score.thinking_ms / #scores
    for index, fraction in ipairs(score.fractions) do
      total.fractions[index] = (total.fractions[index] or 0) + fraction / #scores
      total.deviations[index] = math.sqrt((total.deviations[index] or 0) ^ 2 + score.deviations[index] ^ 2 / #scores)
    end
  end
  return total
end

---@param results table[]
---@param budgets integer[]
---@param each boolean?
---@return string
local function tabulate(results, budgets, each)
  local rows = { collections.append(collections.append({ "evaluations" }, budgets), { "ms an evaluation" }) }
  local function add(label, score)
    local cells = collections.map(score.fractions, function(fraction, index)
      return ("%.3f (%.3f)"):format(fraction, score.deviations[index])
    end)
    rows[#rows + 1] = collections.append(collections.append({ label }, cells), { ("%.2f"):format(score.thinking_ms) })
  end
  for _, result in ipairs(results) do
    add(result.strategy, result)
    for _, score in ipairs(each and result.spaces or {}) do add("  " .. files.stem(score.space), score) end
  end
  return output.columns(rows)
end

---Gives each recording the priors that suit it, other than itself.
---@param recordings Recording[]
---@param sources PriorSource[]
---@return table<Recording, Prior[]>
local function match_priors(recordings, sources)
  local matched, refusals, used = {}, {}, {}
  for _, recording in ipairs(recordings) do
    matched[recording] = collections.map(sources, function(source)
      if (files.absolute(source.name) or source.name) == (files.absolute(recording.name) or recording.name) then
        return nil
      end
      local found = priors.all(recording.space, { source }, function(text) refusals[source] = text end)[1]
      used[source] = used[source] or found
      return found
    end)
  end
  output.remarks(collections.map(sources, function(source) return not used[source] and refusals[source] end))
  return matched
end

---@param given table
---@return Report
local function run(given)
  local budgets, seeds, names = given.evals or BUDGETS, given.seeds or SEEDS, given.strategy or strategies.names()
  table.sort(budgets)
  local chosen = collections.map(names, function(name) return strategies.load(name, given.option) end)
  local recordings = collections.map(given, function(path)
    return recorded_space.read(path, nil, nil, given.objective)
  end)
  for _, recording in ipairs(recordings) do output.remarks(recording.remarks) end
  local matched = match_priors(recordings, recorded_space.read_priors(given.prior, given.objective))
  local log <close> = evaluation_log.open(given.log, collections.append({ table.unpack(given) }, given.prior or {}))
  local shown <close> = progress.new()
  local results = collections.map(chosen, function(strategy, index)
    local request = { strategy = strategy, seed = given.seed or 1, width = given.jobs, log = log }
    local scores = collections.map(recordings, function(recording)
      shown:stage(("%s on %s"):format(names[index], recording.name))
      request.priors = matched[recording]
      return collections.merge(replay.score(recording, request, seeds, budgets), {
        space = recording.name, priors = collections.map(request.priors, function(prior) return prior.name end),
      })
    end)
    return collections.merge(mean(scores), { strategy = names[index], spaces = scores })
  end)
  return {
    text = ("Best time in the space / best found; mean (standard deviation) of %d seeds on each space\n"):format(seeds)
      .. tabulate(results, budgets, given.each),
    data = { budgets = budgets, seeds = seeds, strategies = results },
  }
end

---@type Command
return {
  summary = "Compare strategies on recorded spaces, over seeds and budgets",
  operand = "FILE...",
  examples = {
    {
      purpose = "See how near to the best point of a recorded space two strategies come in 20 and in 50 tries",
      line = "hone compare space.csv --strategy bayesian,random --evals 20,50",
    },
  },
  options = {
    { name = "strategy", value = "NAME|FILE.lua,...", help = "the strategies (default: all that are shipped)",
      read = list_of(tostring, "names or files, with commas between") },
    common.option, common.prior,
    collections.merge(common.objective, { help = "a recorded FIGURE to minimise, or 1/FIGURE (default: time_ms)" }),
    { name = "evals", value = "N,...", help = "the budgets (default: " .. table.concat(BUDGETS, ",") .. ")",
      read = list_of(options.integer(1), "whole numbers, with commas between") },
    { name = "seeds", value = "N", help = "runs on each space (default: " .. SEEDS .. ")", read = options.integer(1) },
    collections.merge(common.seed, { help = "the first run's seed (default: 1)" }),
    collections.merge(common.jobs, { help = "imitate this many workers (default: 1)" }),
    { name = "each", help = "also show each space's figures" },
    common.log,
  },
  run = run,
}
