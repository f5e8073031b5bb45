-- The search loop. It keeps the budget, answers repeats, and feeds an evaluator; a strategy only proposes.
local errors = require "gen.base.errors"
local system = require "native.system"

local search_loop = {}

local GRACE_SHARE, MOST_GRACE_SECONDS = 0.2, 2 -- past the deadline, for what was started in time
local MOST_REMEASURES = 8 -- of one configuration; they cost no evaluation, so they must end
local MOST_SKIPPED_IN_A_ROW = 5000 -- more are evaluated, or a vast space in which nothing fits would never end
local MOST_REFUSED_IN_A_ROW = 20 -- likewise for those that are found not to fit only once they are built

---@class Evaluator
---@field width integer how many configurations it can have under way
---@field submit fun(self: Evaluator, configuration: Configuration, best_ms: number?, is_rough: boolean?)
---@field remeasure? fun(self: Evaluator, configuration: Configuration) adds timings to a point, to be collected again
---@field collect fun(self: Evaluator): Configuration?, Point? waits a moment at most
---@field cancel fun(self: Evaluator)
---@field unmet_need? fun(self: Evaluator, configuration: Configuration): string? why it is known not to fit

---@class Budget
---@field evaluations number
---@field deadline number on the clock of `system.seconds`

---@class Loop
---@field space Space
---@field evaluator Evaluator
---@field budget Budget
---@field started number
---@field evaluations integer finished
---@field skipped string[] why each configuration that cost no evaluation does not fit
---@field skipped_in_a_row integer
---@field refused_in_a_row integer
---@field points table<Configuration, Point>
---@field history { configuration: Configuration, ms: number?, status: string }[] the strategy's, to sort as it likes
---@field tried Configuration[] finished or under way, in the order in which they started
---@field hidden table<Configuration, Point> counted, but unknown to the strategy until it asks for them
---@field waiting boolean? for the evaluator
---@field waits integer how often it has waited
---@field failure UserError? of the evaluator, which ends the search
---@field progress_was_read boolean? by the strategy
---@field under_way table<Configuration, boolean>
---@field remeasured table<Configuration, integer> how often
---@field under_way_count integer
---@field best Configuration?
---@field best_ms number? also of points outside the space
---@field on_point fun(point: Point)
local Loop = {}
Loop.__index = Loop

---@param space Space
---@param evaluator Evaluator
---@param budget Budget
---@param on_point fun(point: Point)
---@return Loop
function search_loop.new(space, evaluator, budget, on_point)
  return setmetatable({
    space = space, evaluator = evaluator, budget = budget, on_point = on_point, started = system.seconds(),
    evaluations = 0, points = {}, history = {}, tried = {}, hidden = {}, under_way = {}, under_way_count = 0,
    skipped = {}, skipped_in_a_row = 0, refused_in_a_row = 0, remeasured = {}, waits = 0,
  }, Loop)
end

---Lets the strategy see a point.
---@param configuration Configuration
---@param point Point
function Loop:reveal(configuration, point)
  if not self.under_way[configuration] then self.tried[#self.tried + 1] = configuration end
  self.points[configuration] = point
  self.history[#self.history + 1] = { configuration = configuration, ms = point.ms, status = point.status }
  if point.ms and (not self.best or point.ms < self.points[self.best].ms) then self.best = configuration end
end

---Counts a finished evaluation. An incumbent from outside the space has no configuration.
---@param configuration Configuration?
---@param point Point
---@param hidden boolean?
function Loop:record(configuration, point, hidden)
  self.evaluations = self.evaluations + 1
  if point.ms and point.ms < (self.best_ms or math.huge) then self.best_ms = point.ms end
  if configuration and hidden then self.hidden[configuration] = point end
  if configuration and not hidden then self:reveal(configuration, point) end
  self.on_point(point)
end

---Takes a candidate's point. One that the device refused, as for its kernel's own limit on work-groups, costs no
---evaluation.
---@param configuration Configuration
---@param point Point
function Loop:take(configuration, point)
  self.refused_in_a_row = point.status == "unfit" and self.refused_in_a_row + 1 or 0
  if point.status ~= "unfit" or self.refused_in_a_row > MOST_REFUSED_IN_A_ROW then
    return self:record(configuration, point)
  end
  self.skipped[#self.skipped + 1] = point.message or "was refused"
  self:reveal(configuration, point)
end

---Replaces a point by one that was measured with more care.
---@param configuration Configuration
---@param point Point
function Loop:revise(configuration, point)
  self.points[configuration], self.best = point, nil
  for _, entry in ipairs(self.history) do
    if entry.configuration == configuration then entry.ms, entry.status = point.ms, point.status end
  end
  for _, each in ipairs(self.tried) do
    local ms = self.points[each] and self.points[each].ms
    if ms and (not self.best or ms < self.points[self.best].ms) then self.best = each end
  end
  self.best_ms = self.best and self.points[self.best].ms
end

---@param configuration Configuration
---@return boolean
function Loop:has_tried(configuration)
  return self.points[configuration] ~= nil or self.under_way[configuration] ~= nil
end

---@return boolean
function Loop:is_out_of_time()
  return self.failure ~= nil or system.interrupted() or system.seconds() >= self.budget.deadline
end

---@return boolean
function Loop:is_exhausted()
  return self.space.listed and #self.tried >= #self.space
end

---Whether another configuration may be started.
---@return boolean
function Loop:has_budget()
  return self.evaluations + self.under_way_count < self.budget.evaluations
    and not self:is_out_of_time() and not self:is_exhausted()
end

---How much of the budget is spent, from 0 to 1.
---@return number
function Loop:progress()
  local of_space = self.space.listed and (self.evaluations + #self.skipped) / #self.space or 0
  local by_time = (system.seconds() - self.started) / math.max(self.budget.deadline - self.started, 1e-9)
  return math.min(math.max(self.evaluations / self.budget.evaluations, of_space, by_time), 1)
end

---Calls the evaluator. Its errors, such as a full disk, are not the strategy's to catch.
---@param method function
---@param ... any
---@return any ...
function Loop:evaluate(method, ...)
  local succeeded, first, second = xpcall(method, errors.with_traceback, self.evaluator, ...)
  if succeeded then return first, second end
  self.failure = self.failure or first
end

---Calls a method whose time is the evaluator's, and so does not count as the strategy's thinking.
---@param method function
---@param ... any
function Loop:wait_for(method, ...)
  self.waiting = true
  method(self, ...)
  self.waiting, self.waits = false, self.waits + 1
end

---Takes a result, if one comes within a moment.
function Loop:collect()
  local configuration, point = self:evaluate(self.evaluator.collect)
  if not (configuration and point) then return end
  self.under_way_count = self.under_way_count - 1
  if self.points[configuration] then self:revise(configuration, point) else self:take(configuration, point) end
  self.under_way[configuration] = nil
end

---Takes results for as long as `wanted` says and time allows.
---@param wanted fun(): any
---@return boolean in_time
function Loop:collect_while(wanted)
  while wanted() and not self:is_out_of_time() do self:wait_for(self.collect) end
  return not wanted()
end

---As `has_budget`. If the last evaluations are under way it waits for them, as one that is refused is not spent.
---@return boolean
function Loop:await_budget()
  self:collect_while(function()
    return self.under_way_count > 0 and self.evaluations + self.under_way_count >= self.budget.evaluations
  end)
  return self:has_budget()
end

---The strategy sees a configuration that is known not to fit as a failure, but it costs no evaluation.
---@param configuration Configuration
---@return boolean skipped
function Loop:skip_if_unfit(configuration)
  local reason = self.evaluator.unmet_need and self:evaluate(self.evaluator.unmet_need, configuration)
  self.skipped_in_a_row = reason and self.skipped_in_a_row + 1 or 0
  if not reason or self.skipped_in_a_row > MOST_SKIPPED_IN_A_ROW then return false end
  self.skipped[#self.skipped + 1] = reason
  self:reveal(configuration, { status = "unfit", values = {}, timings = {}, source_hash = "" })
  return true
end

---Starts a configuration, unless it has been tried, as soon as the evaluator has room.
---@param configuration Configuration
---@param is_rough boolean? whether one timing will do
---@return boolean within_budget
function Loop:submit(configuration, is_rough)
  if self.hidden[configuration] and not self.points[configuration] then
    self:reveal(configuration, self.hidden[configuration])
  end
  if self:has_tried(configuration) then return true end
  self:collect_while(function() return self.under_way_count >= self.evaluator.width end)
  if not self:await_budget() then return false end
  if self:skip_if_unfit(configuration) then return true end
  self.under_way[configuration], self.under_way_count = true, self.under_way_count + 1
  self.tried[#self.tried + 1] = configuration
  self:wait_for(self.evaluate, self.evaluator.submit, configuration, self.best_ms, is_rough)
  return true
end

---Measures a configuration again, and waits for it. Where that would tell nothing new, it does nothing.
---@param configuration Configuration that has a time
---@return boolean in_time
function Loop:remeasure(configuration)
  local count = (self.remeasured[configuration] or 0) + 1
  if not self.evaluator.remeasure or count > MOST_REMEASURES then return not self:is_out_of_time() end
  self.remeasured[configuration], self.under_way[configuration] = count, true
  self.under_way_count = self.under_way_count + 1
  self:wait_for(self.evaluate, self.evaluator.remeasure, configuration)
  return self:collect_while(function() return self.under_way[configuration] end)
end

---Lets what is under way finish, even a little late: cancelling it costs its worker's restart.
function Loop:finish()
  local grace = math.min(MOST_GRACE_SECONDS, GRACE_SHARE * (system.seconds() - self.started))
  self.budget = { evaluations = self.budget.evaluations, deadline = self.budget.deadline + grace }
  if not self:collect_while(function() return self.under_way_count > 0 end) then
    self:evaluate(self.evaluator.cancel)
  end
  self.under_way, self.under_way_count = {}, 0
end

return search_loop
