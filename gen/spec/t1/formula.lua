-- Formulas: the parsed expressions of a T1 file, turned into Lua functions. An evaluation may take only so many steps.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local python = require "gen.spec.t1.python"
local syntax = require "gen.spec.t1.syntax"

local formula = {}

local MAX_STEPS = 200000

---@alias Formula fun(names: table<string, any>): any

---@class Scope
---@field known table<string, any> has a field for each name that may be used
---@field spend fun(steps: integer)

---@type table<string, fun(scope: Scope, ...: any): Formula>
local makers = {}

---@param scope Scope
---@param node Syntax
---@return Formula
local function make(scope, node)
  local evaluate = makers[node[1]](scope, table.unpack(node, 2))
  return function(names)
    local value = evaluate(names)
    scope.spend(type(value) == "table" and 1 + #value or 1)
    return value
  end
end

function makers.value(_, value)
  return function() return value end
end

function makers.name(scope, name)
  if scope.known[name] == nil then errors.at_caller("unknown name '%s'", name) end
  return function(names) return names[name] end
end

function makers.list(scope, nodes)
  local items = collections.map(nodes, function(node) return make(scope, node) end)
  return function(names)
    local values = {}
    for index, item in ipairs(items) do values[index] = item(names) end
    return values
  end
end

function makers.call(scope, name, nodes)
  local callee = python.functions[name]
  if not callee then
    errors.at_caller("the function '%s' is not supported; there are %s", name,
      table.concat(collections.keys(python.functions), ", "))
  end
  if #nodes < (callee[2] or 1) or #nodes > (callee[3] or 1) then
    errors.at_caller("%s with %d arguments is not supported", name, #nodes)
  end
  local arguments = makers.list(scope, nodes)
  return function(names) return callee[1](table.unpack(arguments(names))) end
end

function makers.index(scope, of, at)
  local items, index = make(scope, of), make(scope, at)
  return function(names) return python.item(items(names), index(names)) end
end

function makers.sign(scope, operator, node)
  local operand = make(scope, node)
  return function(names) return python.signs[operator](operand(names)) end
end

function makers.arithmetic(scope, operator, first, second)
  local operate, left, right = python.arithmetic[operator], make(scope, first), make(scope, second)
  return function(names) return operate(left(names), right(names)) end
end

function makers.compare(scope, operators, nodes)
  local operands = collections.map(nodes, function(node) return make(scope, node) end)
  return function(names)
    local left = operands[1](names)
    for index, operator in ipairs(operators) do
      local right = operands[index + 1](names)
      if not python.comparisons[operator](left, right, scope.spend) then return false end
      left = right
    end
    return true
  end
end

makers["not"] = function(scope, node)
  local operand = make(scope, node)
  return function(names) return not python.truth(operand(names)) end
end

for operator, settled in pairs { ["and"] = false, ["or"] = true } do
  makers[operator] = function(scope, first, second)
    local left, right = make(scope, first), make(scope, second)
    return function(names)
      local value = left(names)
      if python.truth(value) == settled then return value end
      return right(names)
    end
  end
end

makers["if"] = function(scope, test, first, second)
  local condition, yes, no = make(scope, test), make(scope, first), make(scope, second)
  return function(names) return (python.truth(condition(names)) and yes or no)(names) end
end

makers["for"] = function(scope, name, over, rest)
  local inner = { spend = scope.spend, known = collections.merge(scope.known, { [name] = true }) }
  local items, body = make(scope, over), make(inner, rest)
  return function(names)
    local results, within = {}, setmetatable({}, { __index = names })
    for _, item in ipairs(python.list(items(names))) do
      within[name] = item
      python.extend(results, body(within))
    end
    return results
  end
end

---Errors from this function, and from the formula that it returns, have no file and line. The caller adds them.
---@param text string
---@param known table<string, any> has a field for each name that the formula may use
---@return Formula
function formula.compile(text, known)
  local steps
  local function spend(count)
    steps = steps + count
    if steps > MAX_STEPS then errors.at_caller("an expression is limited to %d steps", MAX_STEPS) end
  end
  local evaluate = make({ known = known, spend = spend }, syntax.parse(text))
  return function(names)
    steps = 0
    return evaluate(names)
  end
end

return formula
