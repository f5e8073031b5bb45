-- Python's meaning for the operators and functions that T1 files may use. Whole numbers have 64 bits.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"

local python = {}

local MAX_ITEMS = 10000

---@param value any
---@return string
local function kind(value)
  return type(value) == "table" and "a list" or type(value) == "string" and "a string" or "a number"
end

---@param value any
---@return number
function python.number(value)
  if type(value) == "boolean" then return value and 1 or 0 end
  if type(value) ~= "number" then errors.at_caller("expected a number, not %s", kind(value)) end
  return value
end
local number = python.number

---@param value any
---@return integer
local function whole(value)
  if math.type(number(value)) ~= "integer" then errors.at_caller("expected a whole number, not %s", value) end
  return number(value) --[[@as integer]]
end

---@param value any
---@return any[]
function python.list(value)
  if type(value) ~= "table" then errors.at_caller("expected a list, not %s", kind(value)) end
  return value
end
local list = python.list

---@param value any
---@return boolean
function python.truth(value)
  if type(value) == "table" then return #value > 0 end
  return value ~= false and value ~= 0 and value ~= ""
end

---@param count number
local function check_length(count)
  if count > MAX_ITEMS then errors.at_caller("a list is limited to %d items", MAX_ITEMS) end
end

---@param items any[]
---@param more any
---@return any[] items
function python.extend(items, more)
  check_length(#items + #list(more))
  return collections.append(items, more)
end

---@param items any
---@param index any
---@return any
function python.item(items, index)
  local place = whole(index) < 0 and #list(items) + index or whole(index)
  if list(items)[place + 1] == nil then errors.at_caller("a list of %d has no item %s", #items, index) end
  return items[place + 1]
end

---Makes an operation fail on overflow. Lua's integers wrap around and Python's do not, so the result is compared with
---the same operation in floating point.
---@param operate fun(a: number, b: number): number
---@return fun(a: any, b: any): number
local function no_overflow(operate)
  return function(a, b)
    local exact, rough = operate(number(a), number(b)), operate(number(a) + 0.0, number(b) + 0.0)
    if math.abs(rough) == math.huge or math.abs(exact - rough) > 2.0 ^ 62 then
      errors.at_caller("a number is too large for 64 bits")
    end
    return exact
  end
end

---@param operate fun(a: any, b: number): number
---@return fun(a: any, b: any): number
local function dividing(operate)
  return function(a, b)
    if number(b) == 0 then errors.at_caller("division by zero") end
    return operate(number(a), number(b))
  end
end

local add, multiply = no_overflow(function(a, b) return a + b end), no_overflow(function(a, b) return a * b end)

---@param base any
---@param exponent any
---@return number
local function power(base, exponent)
  base, exponent = number(base), number(exponent)
  if math.type(base) == "float" or math.type(exponent) == "float" or exponent < 0 then
    local result = base ^ exponent
    if result - result ~= 0 then errors.at_caller("%s ** %s is no finite real number", base, exponent) end
    return result
  end
  if exponent == 0 then return 1 end
  local root = power(base, exponent // 2)
  return multiply(multiply(root, root), exponent % 2 == 1 and base or 1)
end

---@param count any
---@return integer
local function shift(count)
  if whole(count) < 0 then errors.at_caller("a shift cannot be negative") end
  return whole(count)
end

---@type table<string, fun(a: any, b: any): any>
python.arithmetic = {
  ["+"] = function(a, b) return type(a) == "table" and python.extend(python.extend({}, a), b) or add(a, b) end,
  ["-"] = no_overflow(function(a, b) return a - b end),
  ["*"] = multiply,
  ["/"] = dividing(function(a, b) return a / b end),
  ["//"] = dividing(no_overflow(function(a, b) return a // b end)),
  ["%"] = dividing(function(a, b) return a % b end),
  ["**"] = power,
  ["<<"] = function(a, b) return multiply(whole(a), power(2, shift(b))) end,
  [">>"] = function(a, b) return whole(a) // (1 << math.min(shift(b), 62)) // (shift(b) > 62 and 2 or 1) end,
  ["&"] = function(a, b) return whole(a) & whole(b) end,
  ["|"] = function(a, b) return whole(a) | whole(b) end,
  ["^"] = function(a, b) return whole(a) ~ whole(b) end,
}

---@type table<string, fun(a: any): number>
python.signs = {
  ["+"] = number,
  ["-"] = function(a) return multiply(a, -1) end,
  ["~"] = function(a) return ~whole(a) end,
}

---@param a any
---@param b any
---@param spend fun(steps: integer)
---@return boolean
local function equal(a, b, spend)
  spend(1)
  if kind(a) ~= kind(b) then return false end
  if type(a) ~= "table" then return a == b or type(a) ~= "string" and number(a) == number(b) end
  for index = 1, #a == #b and #a or 0 do
    if not equal(a[index], b[index], spend) then return false end
  end
  return #a == #b
end

---@param wanted any
---@param items any
---@param spend fun(steps: integer)
---@return boolean
local function is_in(wanted, items, spend)
  for _, item in ipairs(list(items)) do
    if equal(wanted, item, spend) then return true end
  end
  return false
end

---@type table<string, fun(a: any, b: any, spend: fun(steps: integer)): boolean>
python.comparisons = {
  ["=="] = equal,
  ["!="] = function(...) return not equal(...) end,
  ["in"] = is_in,
  ["not in"] = function(...) return not is_in(...) end,
  ["<"] = function(a, b) return number(a) < number(b) end,
  ["<="] = function(a, b) return number(a) <= number(b) end,
  [">"] = function(a, b) return number(a) > number(b) end,
  [">="] = function(a, b) return number(a) >= number(b) end,
}

---@param first any
---@param stop any
---@param step any
---@return integer[]
local function range(first, stop, step)
  if stop == nil then first, stop = 0, first end
  step = step == nil and 1 or whole(step)
  if step == 0 then errors.at_caller("the step of a range cannot be 0") end
  local items = {}
  for item = whole(first), whole(stop), step do
    if item ~= whole(stop) then python.extend(items, { item }) end
  end
  return items
end

---@param pick fun(a: number, b: number): number
---@return function
local function extreme(pick)
  return function(...)
    local items = select("#", ...) == 1 and list(...) or { ... }
    local best = number(python.item(items, 0))
    for _, item in ipairs(items) do best = pick(best, number(item)) end
    return best
  end
end

---@param round fun(x: number): number
---@return fun(x: any): integer
local function rounding(round)
  return function(x) return whole(round(number(x))) end
end

---@param items any
---@return integer
local function count_true(items)
  return #collections.map(list(items), python.truth)
end

---@param items any
---@return number
local function sum(items)
  local total = 0
  for _, item in ipairs(list(items)) do total = add(total, item) end
  return total
end

---Each entry is { function, fewest arguments, most arguments }. A count that is left out is 1.
---@type table<string, { [1]: function, [2]: integer?, [3]: integer? }>
python.functions = {
  range = { range, 1, 3 }, list = { list }, tuple = { list }, sum = { sum }, pow = { power, 2, 2 },
  min = { extreme(math.min), 1, MAX_ITEMS }, max = { extreme(math.max), 1, MAX_ITEMS },
  len = { function(items) return #list(items) end },
  all = { function(items) return count_true(items) == #items end },
  any = { function(items) return count_true(items) > 0 end },
  abs = { function(x) return multiply(x, number(x) < 0 and -1 or 1) end },
  bool = { python.truth },
  float = { function(x) return number(x) + 0.0 end },
  int = { rounding(function(x) return x < 0 and math.ceil(x) or math.floor(x) end) },
  ["math.ceil"] = { rounding(math.ceil) },
  ["math.floor"] = { rounding(math.floor) },
}

return python
