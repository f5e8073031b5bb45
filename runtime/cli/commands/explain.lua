local collections = require "gen.base.collections"
local common = require("runtime.cli.options").common
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local runners = require "runtime.tune.kernel.runner"
local target = require "runtime.cli.target"

---@param step SelectionStep
---@return string
local function describe(step)
  local place = step.tier == "fallback" and "fallback"
    or ("%s row for %s, tier: %s, distance %.2f%s"):format(step.origin, step.sizes, step.tier, step.distance,
      step.far and " (far)" or "")
  local verdict = step.verdict == "chosen" and "chosen " or step.verdict == "" and "       " or "skipped"
  local details = collections.filter({
    step.parameters, (step.device .. " " .. step.note):gsub("^ ", ""), verdict == "skipped" and step.verdict or "",
  },
    function(line) return line ~= "" end)
  return verdict .. "  " .. table.concat({ place, table.unpack(details) }, "\n"):gsub("%s+$", ""):gsub("\n",
    "\n           ") .. "\n"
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
    local runner, chosen = runners.new(problem.spec, session.device, { use_cache = true }), nil
    local walk = session.pool:run(function(worker)
      local steps
      steps, chosen = runner:explain(worker, problem)
      return steps
    end)
    for _, step in ipairs(walk) do
      local driver = step.note:match("measured with driver (.*)")
      step.other_driver = driver ~= nil and driver ~= session.device.driver
      if step.other_driver then
        step.note = ("%s; this device has another, %s"):format(step.note, session.device.driver)
      end
    end
    local shown = collections.filter(walk, function(step) return given.all or step.verdict ~= "" end)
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
