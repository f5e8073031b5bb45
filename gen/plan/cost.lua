-- Costs: a form's estimate of how a variant's time varies with the problem, in a unit of its own. A row's measured
-- time gives that unit, and the library then selects by predicted time.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local plan = require "gen.plan.plan"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local sexpr = require "gen.base.sexpr"

local cost = {}

local MAX_LOCALS = 24
local WEIGHT_UNIT = 256 -- the library computes in whole numbers

---@alias Terms table<string, Expression> the parts of a cost, which are added up

---@class Timing what a prediction must know of a row's time
---@field units integer? the compute units of the device on which it was measured
---@field latency_ms number? how much of it was the wait for a lone call
---@field fitted_ms number? the time that the fitted cost gives, which predicts better than the one measured
---@field weights table<string, number>? of the terms of its cost, where they have been fitted

---A configuration's terms, in symbols.
---@param spec Spec
---@param form Form
---@param p table the parameters, modes and derived values
---@param modes Values
---@return Terms? terms unless the form has no cost
function cost.terms(spec, form, p, modes)
  if not form.cost then return nil end
  local device = sandbox.strict({ units = expression.symbol("device.units") }, "fact of the device in a cost")
  local s = sandbox.strict(collections.merge(plan.symbolic_problem(spec, modes), { device = device }),
    "size, mode or argument")
  return errors.with_location(form.cost, nil, function()
    local given, terms = form.cost(p, s), {}
    if type(given) ~= "table" or getmetatable(given) then given = { all = expression.of(given) } end
    for name, term in collections.sorted(given) do
      if not schemas.is_identifier(name) then errors.at_caller("a term of a cost needs a name, not %s", name) end
      terms[name] = expression.of(term)
    end
    if not next(terms) then errors.at_caller("'cost' must return an expression, or a table of them by name") end
    return terms
  end)
end

---@param terms Terms
---@param weights table<string, number>? 1 for a term that has none
---@return Expression
function cost.total(terms, weights)
  local total = 0 ---@type Expression
  for name, term in collections.sorted(terms) do
    total = total + (weights and term * math.floor((weights[name] or 1) * WEIGHT_UNIT + 0.5) or term)
  end
  return weights and total or total * WEIGHT_UNIT
end

---The values of the symbols at a problem as the tuner times it: buffers are dense, and no scalar is 0 or 1.
---@param spec Spec
---@param modes Values
---@param sizes table<string, integer>
---@param units integer?
---@return table<string, integer>
function cost.as_timed(spec, modes, sizes, units)
  local s, known = plan.symbolic_problem(spec, modes), collections.merge(sizes, { ["device.units"] = units })
  for _, each in ipairs(spec.arguments) do
    known[each.name] = each.kind == "scalar" and 2 or 0
    if each.kind ~= "scalar" then
      local names, shape = argument.companions(each.name, each.kind), {}
      for index, extent in ipairs { each:shape(s) } do shape[index] = expression.evaluate(extent, known) or 1 end
      known[names.offset], known[names.ld] = 0, each.kind == "matrix" and shape[1] or 1
      known[names.stride] = shape[3] > 1 and shape[1] * shape[2] or 0
    end
  end
  return known
end

---Names the parts that an expression uses more than once, so that they are written and computed once.
---@param root Expression
---@return table[] names
---@return Expression[] expressions one for each name, and last the whole
local function with_locals(root)
  local uses, rewritten, names, expressions = {}, {}, {}, {}
  local function is_leaf(node) return type(node) ~= "table" or node.name ~= nil end
  local function count(node)
    uses[node] = (uses[node] or 0) + 1
    for index = 2, uses[node] == 1 and not is_leaf(node) and #node or 0 do count(node[index]) end
  end
  local function rewrite(node)
    if is_leaf(node) or rewritten[node] then return rewritten[node] or node end
    rewritten[node] = collections.map(node, rewrite)
    if uses[node] > 1 and #names < MAX_LOCALS then
      table.insert(expressions, rewritten[node])
      table.insert(names, sexpr.symbol("c." .. #expressions))
      rewritten[node] = names[#names]
    end
    return rewritten[node]
  end
  count(root)
  local whole = rewrite(root)
  return names, collections.append(expressions, { whole })
end

---@type table<Expression, { [1]: table[], [2]: Expression[] }>
local named = setmetatable({}, { __mode = "k" })

---Like `expression.evaluate`, but computes a shared part once, and divides by zero as the library does.
---@param formula Expression
---@param known table<string, integer>
---@return integer? value unless it needs a symbol that is not known
function cost.evaluate(formula, known)
  named[formula] = named[formula] or { with_locals(formula) }
  local names, expressions = table.unpack(named[formula])
  known = collections.merge(known)
  for index, symbol in ipairs(names) do known[symbol.name] = expression.evaluate(expressions[index], known, 0) end
  return expression.evaluate(expressions[#expressions], known, 0)
end

---A cost as the library reads it.
---@param form Value? its name
---@param series string equal for the rows whose times can be compared, and empty for a default
---@param total Expression
---@return string
function cost.write(form, series, total)
  local names, expressions = with_locals(total)
  local lines = collections.append({ sexpr.write(form or "") .. " " .. sexpr.write(series),
    sexpr.write(sexpr.list("locals", names)) }, collections.map(expressions, sexpr.write))
  return "(cost " .. table.concat(lines, "\n ") .. ")"
end

local timing_schema = { units = "number?", latency_ms = "number?", fitted_ms = "number?", weights = "table?" }

---@param value any
---@param least number
---@param most number
---@return boolean
local function is_between(value, least, most)
  return type(value) == "number" and value >= least and value <= most
end

---@param timing any from a file
---@return string? problem
function cost.fault_in_timing(timing)
  local problem = schemas.mismatch(timing, timing_schema, "a row's timing")
  if problem then return problem end
  if not (math.tointeger(timing.units or 1) and is_between(timing.units or 1, 1, 1 << 20)) then
    return "'units' must be a whole number from 1 to 2^20"
  end
  if not is_between(timing.latency_ms or 0, 0, math.huge) then return "'latency_ms' cannot be negative" end
  if not is_between(timing.fitted_ms or 1, 1e-9, 1e9) then return "'fitted_ms' must be from 1e-9 to 1e9" end
  for name, weight in collections.sorted(timing.weights or {}) do
    if not (schemas.is_identifier(name) and is_between(weight, 0.01, 100)) then
      return "'weights' must give each term, by name, a number from 0.01 to 100"
    end
  end
  return nil
end

return cost
