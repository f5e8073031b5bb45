-- Strategies: loading one, the interface that it sees, and ending it from outside.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local surrogate = require "runtime.tune.search.surrogate"
local system = require "native.system"
local watchdog = require "native.watchdog"

local strategy = {}

strategy.DEFAULT = "bayesian"

local FOLDER = "runtime/tune/search/strategies/"
local IDLE_SECONDS, GRACE_SECONDS = 5, 0.2

---@class Strategy
---@field name string
---@field description string its first comment
---@field instance fun(): function
---@field shipped boolean
---@field options table<string, string> as typed

---@return string[]
function strategy.names()
  return files.shipped_names("^" .. FOLDER .. "([^/]+)%.lua$")
end

---@param name string of a shipped strategy, or a path
---@param options table<string, string>?
---@return Strategy
function strategy.load(name, options)
  local source = files.is_path(name) and errors.check(files.on_disk(name))
    or files.shipped(FOLDER .. name:lower() .. ".lua")
  if not source then
    errors.usage("unknown strategy '%s'; there are %s", name, table.concat(strategy.names(), ", "))
  end
  ---@cast source Source
  -- The file runs anew for each search, so that one cannot learn from another.
  local function instance()
    local run = sandbox.run(source, sandbox.environment {})
    if type(run) ~= "function" then schemas.fail(source, nil, "a strategy must return a function") end
    return run
  end
  instance()
  return {
    name = files.stem(source.path), description = source.text:match("^%s*%-%-+%s*([^\n]*)") or "",
    instance = instance, shipped = source.shipped, options = options or {},
  }
end

local SWITCH = { ["true"] = true, yes = true, on = true, ["1"] = true }
for _, word in ipairs { "false", "no", "off", "0" } do SWITCH[word] = false end

---The value of an option, of the same type as its default.
---@param name string
---@param text string?
---@param default any
---@return any
local function option_value(name, text, default)
  if text == nil then return default end
  ---@type Value?, string
  local value, expected = tonumber(text) or default == nil and text or nil, "a number"
  if type(default) == "string" then value = text end
  if type(default) == "boolean" then value, expected = SWITCH[text:lower()], "true or false" end
  if value == nil then errors.usage("the option %s takes %s, not '%s'", name, expected, text) end
  return value
end

---@param chosen Strategy
---@param read table<string, boolean>
local function check_options(chosen, read)
  for name in collections.sorted(chosen.options) do
    local known = next(read) and table.concat(collections.keys(read), ", ") or "none"
    if not read[name] then errors.usage("%s has read no option '%s'; it has read %s", chosen.name, name, known) end
  end
end

---The functions of `search` that measure.
---@param loop Loop
---@param on_start function
---@return table
local function measuring(loop, on_start)
  local search, uncollected = {}, {}

  -- The strategy is never resumed, so not even pcall can keep it going.
  local function go_on_if(allowed)
    if not allowed then coroutine.yield() end
  end
  local function start(configuration, is_rough)
    on_start()
    loop.space:code(configuration)
    go_on_if(loop:submit(configuration, is_rough) and (loop.under_way_count > 0 or loop:has_budget()))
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
  function search.estimate(configuration)
    start(configuration, true)
    return outcome(configuration)
  end
  function search.remeasure(configuration)
    if search.measure(configuration) then go_on_if(loop:remeasure(configuration)) end
    return outcome(configuration)
  end
  function search.measure_all(batch)
    if type(batch) ~= "table" or getmetatable(batch) and batch ~= loop.space then
      errors.at_caller("measure_all takes a list of configurations")
    end
    local times = {}
    for _, configuration in ipairs(batch) do start(configuration) end
    for index, configuration in ipairs(batch) do times[index] = outcome(configuration) end
    return times
  end
  function search.submit(configuration)
    start(configuration)
    uncollected[#uncollected + 1] = configuration
    go_on_if(loop:await_budget())
  end
  function search.collect()
    if #uncollected == 0 then return end
    go_on_if(loop:collect_while(function() return not first_finished() end))
    local configuration = table.remove(uncollected, first_finished())
    return configuration, outcome(configuration)
  end
  function search.tried(configuration)
    go_on_if(loop:await_budget()) -- or a hunt for something untried might never end
    return loop:has_tried(configuration)
  end
  function search.pending() return #uncollected end
  return search
end

---@class StrategyInputs
---@field random function
---@field known Configuration[]
---@field priors Prior[]
---@field problem table? copies, for the strategy to read
---@field device table?

---@param chosen Strategy
---@param search table
local function call_with(chosen, search)
  local run = chosen.instance()
  errors.with_location(run, nil, run, sandbox.strict(search, "field of search"))
end

---Runs a shipped strategy on the same search. The caller's options stand in front of the user's.
---@param search table
---@param name any
---@param options any
local function hand_over(search, name, options)
  if not collections.index_of(strategy.names(), name) or type(options or {}) ~= "table" then
    errors.at_caller("hand_over takes one of %s, and perhaps a table of options", table.concat(strategy.names(), ", "))
  end
  local unread = collections.merge(options)
  local function option(key, default)
    local value = unread[key]
    if value == nil then return search.option(key, default) end
    unread[key] = nil
    return option_value(key, tostring(value), default)
  end
  -- The shipped strategies read their options before they measure.
  local function checked(measure)
    return function(...)
      local key = collections.keys(unread)[1]
      if key then errors.fail("%s has no option '%s'", name, key) end
      return measure(...)
    end
  end
  call_with(strategy.load(name), collections.merge(search, {
    option = option, measure = checked(search.measure), measure_all = checked(search.measure_all),
    submit = checked(search.submit),
  }))
end

---Calls the strategy with its `search`.
---@param chosen Strategy
---@param loop Loop
---@param given StrategyInputs
---@param read table<string, boolean> gains the names of the options that it reads
local function call(chosen, loop, given, read)
  -- The shipped strategies read their options first, so a misspelt one need not wait for the end.
  local search = measuring(loop, function() return chosen.shipped and check_options(chosen, read) end)
  search.space, search.history, search.width = loop.space, loop.history, loop.evaluator.width
  search.random, search.known = given.random, given.known
  search.problem, search.device = given.problem or { sizes = {}, modes = {} }, given.device or {}
  search.priors = collections.map(given.priors, function(prior) return prior:for_strategy() end)
  function search.best() return loop.best, loop.best and loop.points[loop.best].ms end
  function search.model() return surrogate.new(loop, given.random, given.priors) end
  function search.progress()
    loop.progress_was_read = true
    return loop:progress()
  end
  function search.option(name, default)
    read[name] = true
    return option_value(name, chosen.options[name], default)
  end
  function search.hand_over(name, options) hand_over(search, name, options) end
  call_with(chosen, search)
end

---Stops a strategy that goes on without measuring anything new, or thinks past the end of its budget.
---@param thread thread
---@param loop Loop
---@return fun(): boolean ran_past_budget
local function guard(thread, loop)
  local steps, since, ran_past_budget = -1, 0, false
  watchdog.guard(thread, function()
    if not loop.waiting then watchdog.step() end -- a strategy may think for long in all, if it keeps measuring
    local now = loop.waits + #loop.tried
    if now ~= steps or loop.waiting then steps, since = now, system.seconds() end
    local idle = system.seconds() - since
    ran_past_budget = idle > GRACE_SECONDS and not loop:has_budget()
    local must_stop = ran_past_budget or idle > IDLE_SECONDS
    return must_stop and ("the strategy has measured nothing new for %d s"):format(IDLE_SECONDS)
  end)
  return function() return ran_past_budget end
end

---Runs a strategy until it returns or the budget is spent.
---@param chosen Strategy
---@param loop Loop
---@param given StrategyInputs
---@return UserError? problem in the strategy or the evaluator; what it measured is kept
function strategy.run(chosen, loop, given)
  if not loop:has_budget() then return nil end
  local thread, read = coroutine.create(call), {}
  local ran_past_budget = guard(thread, loop)
  local succeeded, problem = coroutine.resume(thread, chosen, loop, given, read)
  watchdog.guard()
  loop:finish()
  if loop.failure then return loop.failure end
  if succeeded then succeeded, problem = pcall(check_options, chosen, read) end
  return not succeeded and not ran_past_budget() and problem or nil
end

return strategy
