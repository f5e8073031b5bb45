-- `hone tune` for one problem.
local collections = require "gen.base.collections"
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local system = require "native.system"
local tuning = require "runtime.tune.kernel.tuning"

local one = {}

---@param points Point[]
---@return table<string, integer>
local function count_statuses(points)
  local counts = {}
  for _, point in ipairs(points) do counts[point.status] = (counts[point.status] or 0) + 1 end
  return counts
end

---@param result Result
---@return string
local function gain(result)
  if not result.replaced then return " (nothing beat the incumbent)" end
  return result.before_ms and (" (%.2f times as fast)"):format(result.before_ms / result.after_ms) or ""
end

---@param point Point
---@return string
local function energy_of(point)
  local figures = point.figures or {}
  return figures.energy_mj and ("%s mJ, %s W"):format(output.number(figures.energy_mj), output.number(figures.power_w))
    or point.status
end

---@param result Result
---@return string
local function describe(result)
  local problem, counts = result.problem, count_statuses(result.points)
  local tally = collections.map(collections.keys(counts), function(status) return counts[status] .. " " .. status end)
  local lines = {
    { "tried", ("%d (%s)"):format(result.evaluations, table.concat(tally, ", ")) },
    { "before", result.before_ms and output.speed(problem, result.before_ms) or result.incumbent.status },
    result.winner and { "after", output.speed(problem, result.after_ms) .. gain(result) },
    result.winner and { "winner", forms.describe(result.winner.values) },
  }
  lines[#lines + 1] = result.objective and result.winner
    and { "energy", ("%s, from %s"):format(energy_of(result.winner), energy_of(result.incumbent)) }
  lines[#lines + 1] = result.check and { "checked", result.check.summary }
  for _, why in ipairs(result.check and result.check.left_out or {}) do lines[#lines + 1] = { "left out", why } end
  for _, sibling in ipairs(result.siblings) do
    local text = sibling.replaced and output.speed(sibling.problem, sibling.after_ms)
    lines[#lines + 1] = text and { "also", collections.assignments(sibling.problem.modes) .. ": " .. text } or nil
  end
  lines[#lines + 1] = result.experiment and { "experiment", result.experiment }
  return output.columns(lines)
end

---What --json says of a result.
---@param result Result
---@param device Device
---@return table
function one.summarise(result, device)
  local problem = result.problem
  return collections.merge(output.subject(problem, device), {
    experiment = result.experiment,
    evaluations = result.evaluations,
    resumed = #collections.filter(result.points, function(point) return point.resumed end),
    statuses = output.object(count_statuses(result.points)),
    interrupted = system.interrupted(),
    replaced = result.replaced or false,
    challenger_ms = result.challenger_ms,
    objective = result.objective,
    figures = result.objective and { incumbent = result.incumbent.figures, best = (result.winner or {}).figures },
    incumbent = result.before_ms and output.measurement(problem, result.before_ms, result.incumbent.values),
    best = result.winner and output.measurement(problem, result.after_ms, result.winner.values),
    check = result.check and {
      probes = result.check.probes, left_out = result.check.left_out, oclgrind = result.check.oclgrind,
    },
    siblings = collections.map(result.siblings, function(sibling)
      return { modes = sibling.problem.modes, replaced = sibling.replaced or false, time_ms = sibling.after_ms }
    end),
  })
end

---@param session Session
---@param task Task
---@param request Request
---@param observer Observer
---@return Report
function one.tune(session, task, request, observer)
  if task.skipped then
    return { text = "skipped: " .. task.skipped .. "\n", data = { evaluations = 0, skipped = task.skipped } }
  end
  local result = tuning.run(session, collections.merge(request, { problem = task.problem, pinned = task.pinned }),
    observer)
  return {
    text = ("%s on %s%s\n"):format(task.problem, session.device.identity.name, request.unverified and ", unverified"
      or "")
      .. describe(result),
    data = collections.merge(one.summarise(result, session.device), {
      unverified = request.unverified,
      points = collections.map(result.points, function(point)
        return {
          parameters = output.object(point.values), status = point.status, time_ms = point.ms, message = point.message,
        }
      end),
    }),
    failure = result.strategy_error or not result.after_ms and "no configuration passed" or nil,
  }
end

return one
