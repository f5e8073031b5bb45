local collections = require "gen.base.collections"
local common = require("runtime.cli.options").common
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local own_rows = require "runtime.tune.store.own_rows"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local runners = require "runtime.tune.kernel.runner"
local target = require "runtime.cli.target"
local winners = require "runtime.tune.store.winners"

local RIVALS_SHOWN = 3

---@param step SelectionStep
---@return string
local function describe(step)
  local place = step.tier == "fallback" and "fallback"
    or ("%s row for %s, tier: %s, distance %.2f%s%s"):format(step.origin, step.sizes, step.tier, step.distance,
      step.far and " (far)" or "", step.predicted_ms and (", predicted %s ms"):format(output.number(step.predicted_ms))
      or "")
  local verdict = step.verdict == "chosen" and "chosen " or step.verdict == "" and "       " or "skipped"
  local details = collections.filter({
    step.parameters, (step.device .. " " .. step.note):gsub("^ ", ""), verdict == "skipped" and step.verdict or "",
  },
    function(line) return line ~= "" end)
  return verdict .. "  " .. table.concat({ place, table.unpack(details) }, "\n"):gsub("%s+$", ""):gsub("\n",
    "\n           ") .. "\n"
end

---The row behind a step of selection's walk, which tells only what a table holds.
---@param step SelectionStep
---@param problem Problem
---@param rows Row[]
---@return Row?
local function row_behind(step, problem, rows)
  local spec = problem.spec
  return collections.filter(rows, function(row)
    local sizes = row.kernel == spec.name and row.precision == spec.precision.name and row.device.name == step.device
      and spec:complete_sizes(row.sizes)
    local complete = sizes and collections.assignments(sizes, spec.size_names) == step.sizes and spec:complete_row(row)
    return complete and forms.describe(complete.parameters) == step.parameters
      and collections.assignments(complete.modes) == collections.assignments(problem.modes)
  end)[1]
end

---Marks the steps whose rows are unverified, or were measured with another driver than the device's.
---@param walk SelectionStep[]
---@param problem Problem
---@param device Device
---@param own OwnRow[]
local function annotate(walk, problem, device, own)
  local from_file = collections.filter(own, function(row) return row.kept_in == "file" or device.launcher end)
  local built_in = collections.append(from_file, db_rows.shipped_for(device.identity))
  for _, step in ipairs(walk) do
    local row = row_behind(step, problem, step.origin == "bundle" and own or built_in) or {}
    step.other_driver = row.driver ~= nil and row.driver ~= device.driver
    step.unverified = row.status == "unverified" or nil
    if step.other_driver then step.note = ("%s; this device has another, %s"):format(step.note, device.driver) end
  end
end

---The steps up to the chosen one. If a prediction chose that, its closest rivals follow, and the nearest row.
---@param walk SelectionStep[]
---@param chosen SelectionStep?
---@return SelectionStep[]
local function worth_showing(walk, chosen)
  local rivals = collections.filter(chosen and chosen.predicted_ms and walk or {}, function(step)
    return step.predicted_ms and step.verdict == ""
  end)
  local nearest = chosen
  for _, step in ipairs(rivals) do
    if nearest and step.tier == nearest.tier and step.distance < nearest.distance then nearest = step end
  end
  return collections.filter(walk, function(step)
    return step.verdict ~= "" or step == nearest or (collections.index_of(rivals, step) or math.huge) <= RIVALS_SHOWN
  end)
end

---@param own OwnRow[]
---@param device Device
local function mention_withheld(own, device)
  for _, row in ipairs(own) do
    if (row.state == "withdrawn" or row.state == "unfit") and db_rows.is_on(row, device.identity) then
      io.stderr:write(output.printable(
        ("hone: not in use: %s, because %s"):format(winners.describe(row), own_rows.why_withheld(row))), "\n")
    end
  end
end

---@type Command
return {
  summary = "Say which configuration a call of this size gets, and why",
  operand = "KERNEL",
  examples = {
    {
      purpose = "Show which configuration an SGEMM of this size gets",
      line = "hone explain xgemm --size m=500,n=500,k=4000",
    },
  },
  options = {
    common.precision, common.size, common.mode, common.device, common.launcher,
    { name = "all", help = "also list the rows after the chosen one" },
  },
  run = function(given)
    local problem, session = target.problem(target.spec(given), given), target.session(given)
    recheck_rows.on_device(session, problem.spec)
    local own = errors.attempt(own_rows.list, problem.spec) or {}
    mention_withheld(own, session.device)
    local runner, chosen = runners.new(problem.spec, session.device, { use_cache = true }), nil
    local walk = session.pool:run(function(worker)
      local steps
      steps, chosen = runner:explain(worker, problem)
      return steps
    end)
    annotate(walk, problem, session.device, own)
    local shown = given.all and walk or worth_showing(walk, chosen)
    local function with_values(step)
      return collections.merge(step, { parameters = output.object(forms.parse(step.parameters)) })
    end
    return {
      text = ("%s on %s\n"):format(problem, session.device.identity.name)
        .. table.concat(collections.map(shown, describe)),
      data = collections.merge(output.subject(problem, session.device), {
        walk = collections.map(walk, with_values), chosen = chosen and with_values(chosen),
      }),
      failure = not chosen and "no variant can run this problem on this device" or nil,
    }
  end,
}
