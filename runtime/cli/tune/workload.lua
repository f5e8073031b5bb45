-- `hone tune --workload`.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local many = require "runtime.cli.tune.many"
local output = require "runtime.cli.output"
local target = require "runtime.cli.target"
local workload = require "runtime.tune.kernel.workload"
local workload_file = require "runtime.tune.kernel.workload_file"

local command = {}

---@param given table
---@return Shape[]
function command.read(given)
  if given.size then errors.usage("--workload gives the sizes; leave out --size") end
  if given.shard then errors.usage("--workload shares out its own time; leave out --shard") end
  local named = given[1] ~= "all" and given[1]
  local spec = target.spec(collections.merge(given, { named or "xgemm" }))
  local modes = target.usable(spec:complete_modes(given.mode or {}))
  local found, unknown = workload_file.read(given.workload, spec, modes, named and true or false)
  for _, kernel in ipairs(unknown) do
    io.stderr:write(("hone: calls of %s are left out; name its spec to tune them\n"):format(kernel))
  end
  return found
end

---@param demand WeightedProblem
---@return string[]
local function row_of(demand)
  local result = demand.task and demand.task.result
  return {
    tostring(demand.problem) .. (demand.pooled > 1 and (" and %d near it"):format(demand.pooled - 1) or ""),
    demand.calls, ("%.1f%%"):format(100 * demand.share),
    output.number(demand.before_ms), output.number(demand.after_ms),
    result and (result.replaced and "new row" or "nothing was faster") or "",
  }
end

---@param demand WeightedProblem
---@param device Device
---@return table
local function summarise(demand, device)
  local result = demand.task and demand.task.result
  return collections.merge(output.subject(demand.problem, device), {
    calls = demand.calls, pooled = demand.pooled, share = demand.share,
    before_ms = demand.before_ms, after_ms = demand.after_ms,
    evaluations = result and result.evaluations or 0, replaced = result and result.replaced or false,
  })
end

---@param session Session
---@param all Shape[]
---@param request Request
---@param observer Observer
---@return Report
function command.tune(session, all, request, observer)
  local possible = collections.filter(all, function(shape)
    return not target.obstacle(shape.problem.spec, session.device)
  end)
  if #possible == 0 then errors.fail("%s", target.obstacle(all[1].problem.spec, session.device)) end
  local found = workload.tune(session, possible, request, observer)
  local demands, untimed = found.demands, #all
  for _, demand in ipairs(demands) do untimed = untimed - demand.pooled end
  local before, after = workload.total_ms(found, "before_ms"), workload.total_ms(found, "after_ms")
  local evaluations, failures = many.tally(collections.map(demands, function(demand) return demand.task end))
  local rows = collections.append({
    { "problem", "calls", "share", "before, ms", "after, ms" },
  }, collections.map(demands, row_of))
  local total = ("\nThe workload took %s ms in all, and now takes %s ms: %.2f times as fast.\n")
    :format(output.number(before), output.number(after), before / after)
  local estimate = ("Of its %d problems, %d were timed. The other times are estimates.\n"):format(#all, #demands)
  return {
    text = output.columns(rows) .. total .. (#demands < #all and estimate or ""),
    data = {
      evaluations = evaluations, before_ms = before, after_ms = after, gain = before / after, untimed = untimed,
      problems = collections.map(demands, function(demand) return summarise(demand, session.device) end),
    },
    failure = failures,
  }
end

return command
