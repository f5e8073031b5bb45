-- `hone tune` for several problems: all the kernels, a ladder of sizes, or several precisions.
local collections = require "gen.base.collections"
local one = require "runtime.cli.tune.one"
local output = require "runtime.cli.output"
local shared_budget = require "runtime.tune.kernel.shared_budget"

local many = {}

---@param task Task
---@return string[]
local function row_of(task)
  local problem, ending = task.problem, task.result or task.earlier or {}
  local function speed(ms) return ms and output.rate(problem --[[@as Problem]], ms) or "" end
  local note = task.skipped and "skipped: " .. task.skipped
    or task.failure and "failed: " .. task.failure:match("[^\n]*")
    or task.earlier and "done earlier"
    or task.result and task.result.evaluations .. " tried"
    or "not reached; run again to go on"
  local gain = ending.before_ms and ending.after_ms and ("%.2f"):format(ending.before_ms / ending.after_ms)
  return {
    task.name, task.precision, problem and problem:text() or "", speed(ending.before_ms), speed(ending.after_ms),
    gain or "", note,
  }
end

---@param task Task
---@param device Device
---@return table
local function summarise(task, device)
  local about = task.result and one.summarise(task.result, device)
    or task.problem and output.subject(task.problem, device)
  return collections.merge(about, {
    name = task.name, precision = task.precision, skipped = task.skipped, failure = task.failure,
    earlier = task.earlier,
  })
end

---@param tasks Task[]
---@return integer evaluations
---@return string? failures
function many.tally(tasks)
  local evaluations = 0
  for _, task in ipairs(tasks) do evaluations = evaluations + (task.result and task.result.evaluations or 0) end
  local failures = collections.map(tasks, function(task) return task.failure end)
  return evaluations, #failures > 0 and table.concat(failures, "\n") or nil
end

---@param session Session
---@param tasks Task[]
---@param request Request
---@param observer Observer
---@return Report
function many.tune(session, tasks, request, observer)
  shared_budget.run(session, tasks, request, observer)
  local rows = collections.append({
    { "kernel", "precision", "problem", "before", "after", "gain" },
  }, collections.map(tasks, row_of))
  local evaluations, failures = many.tally(tasks)
  local results = collections.map(tasks, function(task) return summarise(task, session.device) end)
  return { text = output.columns(rows), data = { evaluations = evaluations, results = results }, failure = failures }
end

return many
