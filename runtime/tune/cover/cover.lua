-- Chooses, for a device, the few variants that best cover a sample of problems. Each group times the known variants at
-- all its problems, searches at a few of them, times those winners at the rest, and then concludes.
local collections = require "gen.base.collections"
local conclude = require "runtime.tune.cover.conclude"
local db_rows = require "gen.emit.db_rows"
local devices = require "runtime.tune.workers.devices"
local distance = require "runtime.tune.cover.distance"
local experiments = require "runtime.tune.kernel.experiment"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local method_of_request = require "runtime.tune.store.method"
local new_random = require "gen.base.random"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local system = require "native.system"
local timings_of = require("runtime.tune.cover.timings").new
local winners = require "runtime.tune.store.winners"

local cover = {}

local RUNNING_SHARE = 0.3 -- of a group's time, that the device may spend on its problems outside the searches
local BUILDING_SHARE = 0.4 -- of a group's time, for the variants that are known at the start
-- The shares of the time after the survey by which each step ends. The rest is for the races and the checks.
local SEARCH_END, FILL_END = 0.5, 0.8
local LEAST_SEARCH_SECONDS = 4
local PROMISING = 0.98 -- of the best time so far, which a search's winner must beat to be timed everywhere
local MOST_STARTS = 4 -- of each kind, for a search
local RESERVES = 3 -- the runners-up of a search that are kept, in case its winner fails its check

---@class CoverRequest: Request
---@field most_variants integer

---@param spec Spec
---@param device Device
---@param sizes table<string, integer>
---@return Values[] those that have won on other devices of the type, at the nearest problems
local function won_elsewhere(spec, device, sizes)
  local away = {}
  local rows = collections.filter(db_rows.shipped(), function(row)
    return row.kernel == spec.name and row.precision == spec.precision.name and row.device.type == device.identity.type
  end)
  for index, row in ipairs(rows) do away[row] = distance(sizes, row.sizes) + index * 1e-9 end
  table.sort(rows, function(a, b) return away[a] < away[b] end)
  return collections.map(rows, function(row) return row.parameters end)
end

---The fastest contenders at a problem, the latest winners of searches at others, and other devices' winners.
---@param timings Timings
---@param demand Demand
---@param space Space
---@return Configuration[]
local function starting_points(timings, demand, space)
  local function values_of(name) return timings.variants[name].values end
  local timed = collections.filter(timings:standing(), function(name) return demand.times[name] end)
  local untimed = collections.filter(timings:standing(), function(name) return not demand.samples[name] end)
  table.sort(timed, function(a, b) return demand.times[a] < demand.times[b] end)
  local found = {}
  for _, list in ipairs {
    collections.map(timed, values_of),
    collections.map(untimed, function(_, index) return values_of(untimed[#untimed + 1 - index]) end),
    won_elsewhere(timings.group.spec, timings.session.device, demand.problem.sizes),
  } do
    local room = #found + MOST_STARTS
    for _, values in ipairs(list) do
      local configuration = #found < room and space:find(values)
      found[#found + 1] = configuration and not collections.index_of(found, configuration) and configuration or nil
    end
  end
  return found
end

---@param timings Timings
---@param demand Demand
---@param runner Runner
---@param request CoverRequest
---@param observer Observer
---@param deadline number
---@return integer evaluations
local function search_at(timings, demand, runner, request, observer, deadline)
  local problem, session, best = demand.problem, timings.session, timings:best_at(demand)
  local space = feasible_space.space(problem, session.device, {
    pinned = request.pinned, draw = new_random(request.seed + collections.index_of(timings.demands, demand)),
  })
  local experiment = experiments.new(session, runner, problem, method_of_request(request))
  observer:stage("searching at " .. tostring(problem))
  local evaluations, failure = experiment:search(collections.merge(request, { problem = problem }), observer, {
    space = space, budget = { evaluations = request.evaluations, deadline = deadline }, incumbent = best,
    labels = { problem = tostring(problem) }, known = function() return starting_points(timings, demand, space) end,
  })
  if failure then error(failure, 0) end
  local faster = collections.filter(experiment.points, function(point)
    return point.ms and point.ms < PROMISING * (best.ms or math.huge)
  end)
  table.sort(faster, function(a, b) return a.ms < b.ms end)
  for rank = 1, math.min(#faster, 1 + RESERVES) do timings:note(demand, faster[rank]) end
  for _, point in ipairs(collections.filter(experiment.points, winners.shows_wrong)) do timings:note(demand, point) end
  timings:enter(timings:best_at(demand).values)
  return evaluations
end

---Searches at as many problems as there is time for: a workload's heaviest, or else some of every size.
---@param timings Timings
---@param request CoverRequest
---@param observer Observer
---@param deadline number
---@return integer evaluations
local function search(timings, request, observer, deadline)
  local demands, evaluations = timings.demands, 0
  local count = math.min(math.floor((deadline - system.seconds()) / LEAST_SEARCH_SECONDS), #demands)
  if count < 1 or request.evaluations < 2 then return 0 end
  -- A search's many losers are kept out of the program cache.
  local runner = runners.new(timings.group.spec, timings.session.device, { time_limit = request.time_limit })
  for turn = 1, count do
    local demand = demands[demands[1].calls and turn or #demands - (turn - 1) * #demands // count]
    local now = system.seconds()
    if now > deadline or system.interrupted() then break end
    evaluations = evaluations + search_at(timings, demand, runner, request, observer,
      now + (deadline - now) / (count - turn + 1))
  end
  return evaluations
end

---@param timings Timings
---@param earlier Cover[]
local function enter_known(timings, earlier)
  local group = timings.group
  for _, done in ipairs(earlier) do
    for _, member in ipairs(done.group.spec == group.spec and done.members or {}) do timings:enter(member.values) end
  end
  local own_type = devices.suited_type(timings.session.device)
  for _, form in ipairs(group.spec.forms) do
    for _, default in ipairs(form.defaults) do
      local suits = (default.suits or form.suits or own_type) == own_type or timings.pinned.FORM
      -- The defaults for this GPU's family are among the incumbents, and those for others are not worth building.
      if suits and not default.families and (not default.where or default.where(group.modes)) then
        timings:enter(collections.merge(default.parameters, { FORM = form.name }))
      end
    end
  end
end

---@param session Session
---@param group Group
---@param earlier Cover[]
---@param request CoverRequest
---@param observer Observer
---@return Cover? cover unless the command was interrupted
local function cover_group(session, group, earlier, request, observer)
  recheck_rows.on_device(session, group.spec, request.time_limit)
  local deadline = system.seconds() + request.seconds
  local runner = runners.new(group.spec, session.device, { time_limit = request.time_limit, use_cache = true })
  local timings, shapes, room = timings_of(session, runner, group, request.pinned), group.shapes, session.jobs
  -- The sizes that there was time for in the first modes are kept in the others, which skip the search if need be.
  local leader = collections.filter(earlier, function(done) return done.group == group.follows end)[1]
  if leader then shapes = { table.unpack(shapes, 1, math.min(#leader.demands, #shapes)) } end
  for _, shape in ipairs(shapes) do room = math.min(room, runner:room_for_workers(shape.problem)) end
  session.pool:resize(room)

  observer:stage("building the known variants of " .. group.name)
  local method = collections.merge(method_of_request(request), { strategy = "cover" })
  timings:start(shapes, method)
  enter_known(timings, earlier)
  timings:build(system.seconds() + (leader and 1 or BUILDING_SHARE) * request.seconds)
  observer:stage(("timing %d known variants at %d problems"):format(#timings.contenders, #shapes))
  timings:survey(shapes, method, leader and math.huge or RUNNING_SHARE * request.seconds,
    leader and math.huge or math.max(deadline, system.seconds() + request.seconds / 2))
  local surveyed = system.seconds()
  local function by(share) return surveyed + share * math.max(deadline - surveyed, request.seconds / 2) end
  local evaluations = search(timings, request, observer, by(SEARCH_END))
  observer:stage(("timing the %d contenders where they have not been"):format(#timings.contenders))
  timings:fill(by(FILL_END))
  observer:stage("racing the set against the incumbents, and checking it")
  local done = conclude(timings, request.most_variants)
  return done and collections.merge(done, { evaluations = evaluations })
end

---@param session Session
---@param groups Group[]
---@param request CoverRequest without a problem
---@param observer Observer
---@return Cover[] covers of the groups that there was time for
function cover.run(session, groups, request, observer)
  local deadline, shares, covers = system.seconds() + request.seconds, 0, {}
  for _, group in ipairs(groups) do shares = shares + group.share end
  local usual = request.seconds / shares
  for index, group in ipairs(groups) do
    local left = deadline - system.seconds()
    if system.interrupted() or index > 1 and left < -request.seconds / 2 then break end
    local own = collections.merge(request, { seconds = math.max(left / shares, usual / 2) * group.share })
    covers[#covers + 1] = cover_group(session, group, covers, own, observer)
    shares = shares - group.share
  end
  return covers
end

return cover
