-- The part of a spec's space that is worth searching for one problem on one device.
local collections = require "gen.base.collections"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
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
  if not form.needs then return form end
  local known = collections.merge(plan.symbolic_problem(problem.spec, problem.modes), problem.sizes,
    { device = device.facts })
  local s = sandbox.strict(known, "size, mode or argument")
  local function applies(p)
    return #collections.filter(plan.declared_needs(form, p, s), function(need) return need.condition == 0 end) == 0
  end
  return setmetatable(collections.merge(form, {
    constraints = collections.append(collections.merge(form.constraints), { applies }),
  }), getmetatable(form))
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
    return (every_form or (form.suits or device.identity.type) == device.identity.type)
      and not devices.lacks(device, form.extensions)
  end)
  local function narrowed(form) return restricted(form, problem, device) end
  local space, reason = spaces.new(collections.map(forms, narrowed), problem.modes, options)
  if not space then errors.usage("%s", reason or ("no form of %s suits this device"):format(problem.spec.name)) end
  return space
end

return feasible_space
