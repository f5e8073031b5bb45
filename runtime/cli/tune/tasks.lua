-- The tasks that `hone tune KERNEL` or `hone tune all` stands for.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local everything = require "runtime.cli.tune.everything"
local parts = require "gen.spec.part"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"
local target = require "runtime.cli.target"

---A space with more parameters gets more of the time.
---@param part Part
---@return number
local function weight(part)
  local most = 1
  for _, form in ipairs(part.spec.forms) do
    if form.name == (part.pinned.FORM or form.name) then most = math.max(most, #form.parameters) end
  end
  return most / math.sqrt(#part.problems)
end

---@param part Part
---@param given table
---@return Task[]
local function tasks_of(part, given)
  local seen = {}
  return collections.map(part.problems, function(listed)
    local settings = target.settings(part, listed, given)
    local problem = target.problem(part.spec, settings)
    -- Sizes or modes that the user gave can make two of a part's problems one.
    if seen[problem:text()] then return nil end
    seen[problem:text()] = true
    return {
      name = part.name, precision = part.spec.precision.name, problem = problem, pinned = settings.set,
      weight = weight(part),
    }
  end)
end

---@param name string
---@param precision Precision
---@param reason string?
---@return Task
local function skipped(name, precision, reason)
  return { name = name, precision = precision.name, skipped = reason, pinned = {}, weight = 0 }
end

---Every part of every shipped spec, callees first. Of the user's sizes, each spec takes those that it has.
---@param precision Precision
---@param given table
---@return Task[]
local function all_tasks(precision, given)
  local tasks, lacking = {}, {}
  local loaded = collections.map(specs.names(), function(name)
    if not precisions.ships(precision, name) then return nil end
    local spec, reason = specs.load(name, precision)
    lacking[#lacking + 1] = not spec and skipped(name, precision, reason) or nil
    return spec
  end)
  for _, spec in ipairs(specs.with_callees(loaded)) do
    local sizes = {}
    for name in pairs(spec.sizes) do sizes[name] = given.size and given.size[name] end
    for _, part in ipairs(spec.precision == precision and parts.all(spec) or {}) do
      -- Sizes that suit most specs may be illegal for one.
      local own, reason = errors.attempt(tasks_of, part, { size = sizes })
      collections.append(tasks, own or { skipped(part.name, precision, reason) })
    end
  end
  return collections.append(tasks, lacking)
end

---@param given table
---@return Task[]
return function(given)
  if given[1] == "all" and (given.set or given.mode) then errors.usage("--set and --mode need a particular kernel") end
  local tasks = {}
  for _, precision in ipairs(target.precisions(given)) do
    if given[1] == "all" then
      collections.append(tasks, all_tasks(precision, given))
    else
      local part, lacking = parts.find(given[1], precision)
      collections.append(tasks, part and tasks_of(part, given) or { skipped(given[1], precision, lacking) })
    end
  end
  return given[1] == "all" and everything.prioritised(tasks) or tasks
end
