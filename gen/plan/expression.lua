-- Integer expressions of a problem. Given plain numbers, each function here computes; given a symbol, it
-- builds a tree for the library to evaluate. So a spec's functions serve at generation and on the host.
local errors = require "gen.base.errors"

local expression = {}

---@alias Expression integer|table

local Node = { __name = "symbolic size" } -- for the messages of what takes only numbers, such as math.log
local DIVIDES = { ["/"] = true, ["%"] = true, ceil_div = true }

---@type table<string, fun(a: integer, b: integer): integer|boolean>
local operators = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
  ["/"] = function(a, b) return a // b end,
  ["%"] = function(a, b) return a % b end,
  ["="] = function(a, b) return a == b end,
  ["<"] = function(a, b) return a < b end,
  ["<="] = function(a, b) return a <= b end,
  ["and"] = function(a, b) return a ~= 0 and b ~= 0 end,
  ["or"] = function(a, b) return a ~= 0 or b ~= 0 end,
  ceil_div = function(a, b) return -(-a // b) end,
  ["^"] = function(base, exponent)
    local result = 1
    for bit = exponent > 0 and 62 or -1, 0, -1 do
      result = result * result * (exponent >> bit & 1 == 1 and base or 1)
    end
    return result
  end,
  ceil_log = function(a, base)
    local exponent = 0
    while a > 1 and base > 1 do a, exponent = (a - 1) // base + 1, exponent + 1 end
    return exponent
  end,
  min = math.min,
  max = math.max,
  gcd = function(a, b)
    while b ~= 0 do a, b = b, a % b end
    return math.abs(a)
  end,
}

---@param value any
---@return boolean
function expression.is_symbolic(value)
  return getmetatable(value) == Node
end

---@param value any
---@return boolean
function expression.is_scalar(value)
  return expression.is_symbolic(value) and value.is_scalar == true
end

---Whether it has a fraction, or may have one. Such a value serves only as a launch's argument.
---@param value any
---@return boolean
function expression.is_real(value)
  return expression.is_symbolic(value) and value.real_at ~= nil or type(value) == "number" and not math.tointeger(value)
end

---An expression from a whole number, a boolean or an expression.
---@param value any
---@return Expression
function expression.of(value)
  if expression.is_scalar(value) then
    errors.at_caller("the value of the scalar '%s' is not known to a plan or an extent, which can ask only is_zero "
      .. "or is_one of it; declare it among the sizes or integers", value.name)
  end
  if expression.is_symbolic(value) and value.real_at then
    errors.fail("%s: sizes are whole numbers: divide with // or ceil_div, or pass typed(value, \"float\") to a kernel",
      value.real_at)
  end
  if expression.is_symbolic(value) then return value end
  if type(value) == "boolean" then return value and 1 or 0 end
  local whole = type(value) == "number" and math.tointeger(value)
  return whole or errors.at_caller("expected a whole number or an expression of the sizes, not %s",
    value) --[[@as integer]]
end

---@param name string
---@return table
function expression.symbol(name)
  return setmetatable({ name = name }, Node)
end

---A scalar argument. The library knows only whether it is 0, 1 or something else, which it counts as 2.
---@param name string
---@return table
function expression.scalar(name)
  return setmetatable({ name = name, is_scalar = true }, Node)
end

---Like `of`, where all that matters is whether the value is 0. A scalar will do for that.
---@param value any
---@return Expression
function expression.condition(value)
  return expression.is_scalar(value) and setmetatable({ "<", 0, value }, Node) or expression.of(value)
end

---@param operator string
---@param a any
---@param b any
---@return Expression
local function apply(operator, a, b)
  a, b = expression.of(a), expression.of(b)
  if b == 0 and DIVIDES[operator] then
    errors.at_caller("division by zero")
  end
  if type(a) == "number" and type(b) == "number" then return expression.of(operators[operator](a, b)) end
  if b == 0 and (operator == "+" or operator == "-") then return a end
  if b == 1 and (operator == "*" or operator == "/" or operator == "ceil_div") then return a end
  if a == 0 and operator == "+" or a == 1 and operator == "*" then return b end
  if (a == 0 or b == 0) and operator == "*" or b == 1 and operator == "%" then return 0 end
  return setmetatable({ operator, a, b }, Node)
end

---@param operator string
---@return fun(a: any, b: any): Expression
local function binary(operator)
  return function(a, b) return apply(operator, a, b) end
end

---@param operator string
---@param operand fun(value: any): Expression
---@return fun(first: any, ...: any): Expression
local function chained(operator, operand)
  return function(first, ...)
    local result = operand(first)
    for index = 1, select("#", ...) do result = apply(operator, result, operand((select(index, ...)))) end
    return result
  end
end

---A scalar can be compared with 0 and 1, and with nothing else.
---@param a any
---@param b any
---@return Expression
local function equal(a, b)
  if expression.is_scalar(b) then a, b = b, a end
  if expression.is_scalar(a) and (b == 0 or b == 1) then return setmetatable({ "=", a, math.tointeger(b) }, Node) end
  return apply("=", a, b)
end

---@param a any
---@return Expression
function expression.floor_sqrt(a)
  a = expression.of(a)
  if type(a) ~= "number" then return setmetatable({ "floor_sqrt", a }, Node) end
  local root = math.floor(math.sqrt(math.max(a, 0)))
  return root > 0 and root > a // root and root - 1 or root
end

---@param a any
---@return Expression|number
function expression.sqrt(a)
  if not expression.is_symbolic(a) then return math.sqrt(a) end
  return setmetatable({ "sqrt", a, real_at = errors.caller() or "" }, Node)
end

---@param a any
---@param base any?
---@return Expression
function expression.ceil_log(a, base)
  return apply("ceil_log", a, base or 2)
end

---@param operator string
---@return fun(a: any, b: any): Expression
local function arithmetic(operator)
  return function(a, b)
    if operator ~= "/" and not (expression.is_real(a) or expression.is_real(b)) then return apply(operator, a, b) end
    return setmetatable({ operator, a, b, real_at = errors.caller() or "" }, Node)
  end
end

Node.__add, Node.__sub, Node.__mul, Node.__div = arithmetic "+", arithmetic "-", arithmetic "*", arithmetic "/"
Node.__idiv, Node.__mod = binary "/", binary "%"
Node.__pow = binary "^"
function Node.__unm(a) return Node.__sub(0, a) end
function Node.__shl(a, bits) return apply("*", a, apply("^", 2, bits)) end
function Node.__shr(a, bits) return apply("/", a, apply("^", 2, bits)) end
function Node.__lt() errors.at_caller("sizes are not known yet: compare with less, at_most or equal") end
Node.__le = Node.__lt

---@param node table
---@return string
function Node.__tostring(node)
  if node.name then return node.name end
  local operands = {}
  for index = 2, #node do
    local operand = node[index]
    local bare = type(operand) == "number" or operand.name or node[1]:match("^%a%a%a") and node[1] ~= "and"
    operands[index - 1] = bare and tostring(operand) or "(" .. tostring(operand) .. ")"
  end
  if operators[node[1]] and (node[1]:match("^%p") or node[1] == "and" or node[1] == "or") then
    return table.concat(operands, " " .. node[1] .. " ")
  end
  return node[1] .. "(" .. table.concat(operands, ", ") .. ")"
end

---The value of an expression, if the symbols that are known decide it.
---@param node Expression
---@param known table<string, integer> by the names of the symbols
---@param by_zero integer? what a division by zero gives; the library has 0
---@return integer?
function expression.evaluate(node, known, by_zero)
  if type(node) == "number" then return node end
  if node.name then return known[node.name] end
  local operator, a = node[1], expression.evaluate(node[2], known, by_zero)
  if operator == "floor_sqrt" then return a and expression.floor_sqrt(a) --[[@as integer]] end
  if operator == "choose" then return a and expression.evaluate(node[a ~= 0 and 3 or 4], known, by_zero) end
  local b = expression.evaluate(node[3], known, by_zero)
  if operator == "and" and (a == 0 or b == 0) then return 0 end
  if not (a and b and operators[operator]) then return nil end
  if b == 0 and DIVIDES[operator] then return by_zero end
  return expression.of(operators[operator](a, b)) --[[@as integer]]
end

---What specs may call. Conditions are 1 or 0, and so must be combined with these, not with Lua's `if`.
expression.vocabulary = {
  ceil_div = binary "ceil_div",
  round_up = function(a, multiple) return apply("*", apply("ceil_div", a, multiple), multiple) end,
  min = chained("min", expression.of),
  max = chained("max", expression.of),
  gcd = binary "gcd",
  equal = equal,
  less = binary "<",
  at_most = binary "<=",
  all = chained("and", expression.condition),
  any = chained("or", expression.condition),
  unless = function(condition) return equal(condition, 0) end,
  multiple = function(a, factor) return apply("=", apply("%", a, factor), 0) end,
  choose = function(condition, yes, no)
    condition, yes, no = expression.condition(condition), expression.of(yes), expression.of(no)
    if type(condition) == "number" then return condition ~= 0 and yes or no end
    return setmetatable({ "choose", condition, yes, no }, Node)
  end,
  is_zero = function(scalar) return equal(scalar, 0) end,
  is_one = function(scalar) return equal(scalar, 1) end,
}

return expression
