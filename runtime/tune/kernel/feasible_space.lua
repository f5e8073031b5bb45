-- The part of a spec's space that is worth searching for one problem on one device.
local collections = require "gen.base.collections"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local plan = require "gen.plan.plan"
local sandbox = require "gen.base.sandbox"
local spaces = require "gen.space.space"

local feasible_space = {}

---A form with its needs as one more constraint. With the sizes and the device known, most needs come out as
---plain numbers, and what cannot apply then costs no evaluation. The library still has the last word.
---@param form Form
---@param problem Problem
---@param device Device
---@return Form
local function restricted(form, problem, device)
  if not (form.needs or type(form.extensions) == "function") then return form end
  local known = collections.merge(plan.symbolic_problem(problem.spec, problem.modes), problem.sizes,
    { device = device.facts })
  local s = sandbox.strict(known, "size, mode or argument")
  local function applies(p)
    return not devices.lacks(device, form:needed_extensions(p))
      and #collections.filter(plan.declared_needs(form, p, s), function(need) return need.condition == 0 end) == 0
  end
  return setmetatable(collections.merge(form, {
    constraints = collections.append(collections.merge(form.constraints), { applies }),
  }), getmetatable(form))
end

---What a configuration's plan needs that the device or the problem lacks, such as local memory. Plans take too long
---to make for a whole space, so this is asked of each configuration as it is proposed.
---@param problem Problem
---@param device Device
---@param values Values
---@return string?
function feasible_space.unmet_need(problem, device, values)
  local spec, known = problem.spec, collections.merge(problem.sizes)
  for name, value in pairs(device.facts) do known["device." .. name] = value end
  local form = assert(spec:form_of(values))
  -- An error in the plan is left to the variant's expansion, which explains it.
  local built = errors.attempt(function()
    local p = sandbox.strict(form:with_derived(collections.merge(values, problem.modes)), "parameter")
    return plan.build(spec, form, p, problem.modes)
  end)
  for _, need in ipairs(built and built.needs or {}) do
    if expression.evaluate(need[3], known) == 0 then return "needs " .. need[2] end
  end
  for _, group in ipairs(built and built.groups or {}) do
    for dimension, side in ipairs(group) do
      local items, most = expression.evaluate(side, known), device.facts["group_" .. ("xyz"):sub(dimension, dimension)]
      -- An older worker gives no such limit.
      if items and most > 0 and items > most then
        return ("needs %d work-items in dimension %d"):format(items, dimension - 1)
      end
    end
  end
  return nil
end

---@param spec Spec
---@param pinned Values
---@return Form[]? forms just the one that `FORM` names, if it is pinned
function feasible_space.pinned_forms(spec, pinned)
  if pinned.FORM == nil then return nil end
  local form, reason = spec:form_of(pinned)
  if not form then errors.usage("%s", reason) end
  return { form }
end

---@param problem Problem
---@param device Device
---@param options SpaceOptions
---@param every_form boolean? those that suit other devices too
---@return Space
function feasible_space.space(problem, device, options, every_form)
  local pinned = feasible_space.pinned_forms(problem.spec, options.pinned or {})
  local forms = pinned or collections.filter(problem.spec.forms, function(form)
    return (every_form or not form.suits or form.suits == devices.suited_type(device))
      and not devices.lacks(device, form:needed_extensions())
  end)
  local function narrowed(form) return restricted(form, problem, device) end
  local space, reason = spaces.new(collections.map(forms, narrowed), problem.modes, options)
  if not space then errors.usage("%s", reason or ("no form of %s suits this device"):format(problem.spec.name)) end
  return space
end

return feasible_space
