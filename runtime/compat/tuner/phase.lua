-- Runs one phase of a tuner, and prints each point as a row of a table.
local collections = require "gen.base.collections"
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local system = require "native.system"
local target = require "runtime.cli.target"
local tuning = require "runtime.tune.kernel.tuning"

local phases = {}

local SEED = 42

---The configurations that a phase chooses from. If the incumbent is outside the phase's space, it has no neighbours
---there, so those of the first known configuration are used.
local AMONG = {
  all = function(search) return search.space end,
  known = function(search) return search.known end,
  neighbours = function(search) return search.space:neighbours(search.best() or search.known[1]) end,
}

---Tries one in `fraction` of the configurations, picked at random.
---@param search table
local function sample(search)
  local fraction, among = search.option("fraction", 1), AMONG[search.option("among", "all")]
  if not search.best() then search.measure(search.known[1] or search.space:random()) end
  local configurations, moved = among(search), {}
  for place = 1, math.floor(#configurations / fraction) do
    local other = fraction > 1 and search.random(place, #configurations) or place
    search.submit(configurations[moved[other] or other])
    moved[other] = moved[place] or place
  end
end

---@param problem Problem
---@return Observer
local function table_of_points(problem)
  local count = 0
  return {
    stage = function() end,
    watch = function() end,
    say = function(_, text) print("* " .. text) end,
    point = function(_, point)
      count = count + 1
      io.stdout:write(("| %4d | %s | %s | %s |\n"):format(count, forms.describe(point.values),
        point.ms and output.speed(problem, point.ms) or "-", point.status)):flush()
    end,
  }
end

---@class TunerJob
---@field session Session
---@field tuner Tuner
---@field part Part
---@field given table

---@param job TunerJob
---@param phase Phase
---@param sizes table<string, integer>
---@return Point[] points those that passed, without the incumbent if it is outside the phase's space
---@return Point incumbent
local function search(job, phase, sizes)
  local wanted = { size = sizes, mode = phase.modes, set = phase.set }
  local settings = target.settings(job.part, job.part.problems[1], wanted)
  local problem, fraction = target.problem(job.part.spec, settings), job.given.fraction or phase.fraction or 1
  print(("* Tuning %s on %s"):format(problem, job.session.device.identity.name))
  local result = tuning.run(job.session, {
    problem = problem, pinned = settings.set, seed = SEED, runs = job.given.runs, tags = { "clblast" },
    evaluations = math.huge, seconds = math.huge, siblings = not job.tuner.own_modes, shares_budget = true,
    strategy = {
      name = "clblast", description = "", shipped = false, instance = function() return sample end,
      options = { among = phase.among, fraction = tostring(fraction) },
    },
  }, table_of_points(problem))
  if result.strategy_error then error(result.strategy_error, 0) end
  if result.winner then
    print(("* Found best result %s"):format(output.speed(problem, result.after_ms)))
    print(("* Best parameters: %s"):format(forms.describe(result.winner.values):gsub(",", " ")))
  end
  return collections.filter(result.points, function(point)
    return point.ms and forms.describe(collections.merge(point.values, settings.set)) == forms.describe(point.values)
  end), result.incumbent
end

---The sizes of the part's problems. With -fraction, only that share of them, from the smallest.
---@param job TunerJob
---@return table<string, integer>[]
function phases.ladder(job)
  local count = math.max(math.floor(#job.part.problems / (job.given.fraction or 1)), 1)
  return collections.map(job.part.problems, function(problem, place) return place <= count and problem.sizes end)
end

---@param job TunerJob
---@param phase Phase
---@return Point[] points if the phase tunes several problems, each point has its problem's SIZE among its values
---@return Point? incumbent
function phases.run(job, phase)
  if not phase.ladder then
    local sizes = {}
    for name in pairs(job.part.spec.sizes) do sizes[name] = job.given[name] end
    return search(job, phase, job.tuner.sizes and job.tuner.sizes(job.given) or sizes)
  end
  local points = {}
  for _, sizes in ipairs(phases.ladder(job)) do
    for _, point in ipairs(system.interrupted() and {} or search(job, phase, sizes)) do
      points[#points + 1] = collections.merge(point, { values = collections.merge(point.values, { SIZE = sizes.m }) })
    end
  end
  return points
end

return phases
