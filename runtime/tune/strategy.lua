-- Strategies: loading one, the interface that it sees, and ending it from outside.
local files = require "gen.files"
local mistake = require "gen.mistake"
local sandbox = require "gen.sandbox"
local system = require "native.system"

local strategy = {}

strategy.DEFAULT = "random"

local FOLDER, IDLE_SECONDS, HOOK_INSTRUCTIONS = "runtime/tune/strategies/", 10, 100000

---@class Strategy
---@field name string
---@field description string its first comment
---@field run function

---@return string[]
function strategy.names()
  return files.shipped_names("^" .. FOLDER .. "([^/]+)%.lua$")
end

---@param name string of a shipped strategy, or a path
---@return Strategy
function strategy.load(name)
  local source = files.is_path(name) and mistake.check(files.on_disk(name)) or files.shipped(FOLDER .. name:lower() .. ".lua")
  if not source then mistake.usage("unknown strategy '%s'; there are %s", name, table.concat(strategy.names(), ", ")) end
  ---@cast source Source
  local run = sandbox.run(source, sandbox.environment {})
  if type(run) ~= "function" then sandbox.fail(source, nil, "a strategy must return a function") end
  return { name = files.stem(source.path), description = source.text:match("^%-%-%s*([^\n]*)") or "", run = run }
end

---@param loop Loop
---@param given { random: function, known: Configuration[] }
---@return table
local function interface(loop, given)
  local search = { space = loop.space, history = loop.history, width = loop.evaluator.width, random = given.random, known = given.known }
  local uncollected = {}

  -- The strategy is never resumed, so not even pcall can keep it going.
  local function go_on_if(allowed)
    if not allowed then coroutine.yield() end
  end
  local function start(configuration)
    loop.space:code(configuration)
    go_on_if(loop:submit(configuration) and (loop.under_way_count > 0 or loop:has_budget()))
  end
  local function outcome(configuration)
    go_on_if(loop:collect_while(function() return not loop.points[configuration] end))
    local point = loop.points[configuration]
    if point.ms then return point.ms end
    return nil, point.status
  end
  local function first_finished()
    for index, configuration in ipairs(uncollected) do
      if loop.points[configuration] then return index end
    end
    return nil
  end

  function search.measure(configuration)
    start(configuration)
    return outcome(configuration)
  end
  function search.measure_all(batch)
    local times = {}
    for _, configuration in ipairs(batch) do start(configuration) end
    for index, configuration in ipairs(batch) do times[index] = outcome(configuration) end
    return times
  end
  function search.submit(configuration)
    start(configuration)
    uncollected[#uncollected + 1] = configuration
  end
  function search.collect()
    if #uncollected == 0 then return end
    go_on_if(loop:collect_while(function() return not first_finished() end))
    local configuration = table.remove(uncollected, first_finished())
    return configuration, outcome(configuration)
  end
  function search.pending() return #uncollected end
  function search.tried(configuration) return loop.points[configuration] ~= nil or loop.under_way[configuration] ~= nil end
  function search.best() return loop.best, loop.best and loop.points[loop.best].ms end
  function search.progress() return loop:progress() end
  return sandbox.strict(search, "field of search")
end

---A hook that stops a strategy which goes on without measuring anything new.
---@param loop Loop
---@return function
local function idle_guard(loop)
  local started, since = -1, 0
  return function()
    local now = loop.evaluations + loop.under_way_count
    if now ~= started or loop.under_way_count > 0 then started, since = now, system.seconds() end
    if system.seconds() - since > IDLE_SECONDS then mistake.raise("the strategy has measured nothing new for %d s", IDLE_SECONDS) end
  end
end

---Runs a strategy until it returns or the budget is spent.
---@param chosen Strategy
---@param loop Loop
---@param given { random: function, known: Configuration[] }
---@return Mistake? problem in the strategy; what it measured is kept
function strategy.run(chosen, loop, given)
  local thread = coroutine.create(function() mistake.protect(chosen.run, nil, chosen.run, interface(loop, given)) end)
  debug.sethook(thread, idle_guard(loop), "", HOOK_INSTRUCTIONS)
  local resumed, problem = true, nil
  if loop:has_budget() then resumed, problem = coroutine.resume(thread) end
  loop:finish()
  return not resumed and problem or nil
end

return strategy
