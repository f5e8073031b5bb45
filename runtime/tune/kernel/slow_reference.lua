-- Keeps a user's reference function from taking longer than the search. A quick one checks all the elements that were
-- chosen; a slow one checks as many as it has time for, spread over them, and says so.
local errors = require "gen.base.errors"

local slow_reference = {}

-- CPU time for one output of one probe. The first check of a spec is the one that finds most faults.
local FIRST_SECONDS, USUAL_SECONDS, QUICK_SECONDS = 1, 0.15, 0.04
local FEWEST_SPREAD, SILENT_SECONDS, GOLDEN = 2, 2, (math.sqrt(5) - 1) / 2

---@type table<Spec, { spent: number, silent_until: number }>
local histories = setmetatable({}, { __mode = "k" })

---@class ReferenceTimer
---@field budget number
---@field spent number
---@field slowest number of its calls, which does not count against the budget, as that call may fill a cache
---@field where string?
---@field history table
local Timer = {}
Timer.__index = Timer

---@param spec Spec
---@param quick boolean?
---@return ReferenceTimer
function slow_reference.new(spec, quick)
  local budget = not histories[spec] and FIRST_SECONDS or quick and QUICK_SECONDS or USUAL_SECONDS
  histories[spec] = histories[spec] or { spent = 0, silent_until = SILENT_SECONDS }
  return setmetatable({
    budget = spec.source.shipped and math.huge or budget, spent = 0, slowest = 0, history = histories[spec],
  }, Timer)
end

---@param reference function
---@param ... any
---@return any
function Timer:timed(reference, ...)
  if self.budget == math.huge then return reference(...) end
  local started = os.clock()
  local result = reference(...)
  local seconds = os.clock() - started
  self.spent, self.slowest = self.spent + seconds, math.max(self.slowest, seconds)
  self.history.spent = self.history.spent + seconds
  self.where = self.where or errors.definition(reference)
  return result
end

---@param checked integer
---@param count integer
---@param is_last boolean
function Timer:report(checked, count, is_last)
  local history = self.history
  if is_last and self.budget == FIRST_SECONDS then
    io.stderr:write(("%s: this reference takes %.2g ms for an element, so it has checked %d of %d; one that is an "
      .. "OpenCL kernel or a file checks them all\n"):format(self.where, 1000 * self.spent / checked, checked, count))
  elseif history.spent > history.silent_until then
    io.stderr:write(("%s: running the reference: %d s so far\n"):format(self.where, math.floor(history.spent)))
    history.silent_until = history.spent + SILENT_SECONDS
  end
end

---The places from 1 to `count` in order, for half of the time. Then the last, and others spread over the rest.
---@param count integer
---@param doubted integer? one that is never left out
---@return fun(): integer?
function Timer:places(count, doubted)
  local in_order, spread, seen = 0, 0, {}
  return function()
    local used = (self.spent - self.slowest) / self.budget
    if in_order + spread == count then return nil end
    if spread == 0 and used < 0.5 then
      in_order = in_order + 1
      return in_order
    end
    local is_over = used >= 1 and spread >= FEWEST_SPREAD
    self:report(in_order + spread, count, is_over)
    if is_over then return nil end
    local rest = count - in_order
    local place = spread == 1 and doubted and doubted > in_order and doubted - in_order - 1
      or (rest - 1 + math.floor(spread * GOLDEN * rest)) % rest
    while seen[place] do place = (place + 1) % rest end
    spread, seen[place] = spread + 1, true
    return in_order + place + 1
  end
end

return slow_reference
