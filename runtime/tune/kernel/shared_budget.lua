-- Several tunings in order, which share one time budget.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local method_of_request = require "runtime.tune.store.method"
local system = require "native.system"
local tuning = require "runtime.tune.kernel.tuning"

local shared_budget = {}

---About what a task takes with no search at all: the fallback's check, the incumbent, and the winner's check.
local LEAST_SECONDS = 6

---@class Task
---@field name string
---@field precision string
---@field problem Problem?
---@field pinned Values
---@field weight number its claim on the time
---@field skipped string? why it cannot be done here
---@field failure string? why it went wrong
---@field result Result?
---@field earlier { before_ms: number?, after_ms: number }? how it ended in the run that this one resumes

---A run that was cut short goes on with the tasks that it did not finish. One that did finish starts over,
---and each search then carries on from its own points.
---@param session Session
---@param tasks Task[]
---@param request Request
---@return Task[]
local function unfinished(session, tasks, request)
  local possible = collections.filter(tasks, function(task) return not task.skipped end)
  if request.cold then return possible end
  local endings = {}
  for _, task in ipairs(possible) do
    local method = method_of_request(collections.merge(request, { pinned = task.pinned }))
    endings[task] = session.store:ending(session.device, task.problem, method)
  end
  local left = collections.filter(possible, function(task) return not endings[task] end)
  if #left == 0 then return possible end
  for task, ending in pairs(endings) do task.earlier = ending end
  return left
end

---Tasks share the time that is left by weight. Where a request `covers_all`, each is first set aside the least that it
---can use; and if there is not that much, only as many as can have twice that share the time, and the rest must wait.
---@param todo Task[]
---@param request Request
---@return fun(index: integer, seconds_left: number): number share
function shared_budget.sharing(todo, request)
  local least = request.covers_all and LEAST_SECONDS or 0
  local last = request.seconds >= least * #todo and #todo
    or math.min(math.max(math.floor(request.seconds / (2 * least)), 1), #todo)
  return function(index, seconds_left)
    local final, weight = math.max(last, index), 0
    for later = index, final do weight = weight + todo[later].weight end
    local count = final - index + 1
    local spare = math.max(seconds_left - least * count, 0)
    return math.min(least, seconds_left / count) + spare * todo[index].weight / weight
  end
end

---Fills in each task's result or failure. A task that time did not reach gets neither.
---@param session Session
---@param tasks Task[]
---@param request Request without a problem; its `seconds` are for all the tasks, and its `evaluations` for each
---@param observer Observer
function shared_budget.run(session, tasks, request, observer)
  local deadline, todo = system.seconds() + request.seconds, unfinished(session, tasks, request)
  local share_of = shared_budget.sharing(todo, request)
  for index, task in ipairs(todo) do
    local seconds_left = deadline - system.seconds()
    if seconds_left <= 0 or system.interrupted() then return end
    observer:say(("[%d/%d] %s: %s"):format(index, #todo, task.name, task.problem))
    -- What one task does not use goes to those after it.
    local share = { problem = task.problem, pinned = task.pinned, seconds = share_of(index, seconds_left) }
    local ran, result = pcall(tuning.run, session, collections.merge(request, share, { shares_budget = true }),
      observer)
    if not ran and not errors.is(result) then error(result, 0) end
    task.result = ran and result or nil
    task.failure = not ran and tostring(result) or not result.after_ms and "no configuration passed" or nil
    if ran and result.strategy_error then
      task.failure = tostring(result.strategy_error)
      return
    end
  end
end

return shared_budget
