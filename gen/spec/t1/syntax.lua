-- Parses the Python-style expressions of T1 files into trees. No text is ever given to an interpreter.
local errors = require "gen.base.errors"

local syntax = {}

local MAX_BYTES, MAX_DEPTH = 8192, 64

---@alias Syntax any[] a node of the tree: its kind, followed by its operands

---@param words string
---@return table<string, boolean>
local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end

local KEYWORDS = set_of "and or not in is if else for lambda import None await async yield"
local PAIRS = set_of "** // << >> <= >= == != && || :="
local COMPARISONS, SIGNS = set_of "< <= > >= == != in", set_of "+ - ~"
local EXPECTED_SOMEWHERE = set_of "( ) [ ] , and or not in if else for + - * / // % ** << >> & | ^ ~ < <= > >= == !="
local BINDING = {
  ["|"] = 1, ["^"] = 2, ["&"] = 3, ["<<"] = 4, [">>"] = 4, ["+"] = 5, ["-"] = 5,
  ["*"] = 6, ["/"] = 6, ["//"] = 6, ["%"] = 6,
}

---@class Parser
---@field text string
---@field at integer where the next token starts
---@field kind string of this token: "value", "name", "end", or its own text
---@field word string its text
---@field value any
---@field depth integer
local Parser = {}
Parser.__index = Parser

---@param word string
---@return number
local function number(word)
  local digits = word:gsub("(%x)_", "%1")
  local hexadecimal = digits:match("^0[xX]0*(%x+)$")
  local value = (hexadecimal or not digits:find("[xX]")) and tonumber(digits)
  if not value then errors.at_caller("the number %s is not supported", word) end
  local wrapped = hexadecimal and (#hexadecimal > 16 or value < 0)
  if wrapped or value == math.huge or digits:find("^%d+$") and math.type(value) == "float" then
    errors.at_caller("%s is too large for 64 bits", word)
  end
  return value --[[@as number]]
end

function Parser:advance()
  local text = self.text
  local at = text:match("^%s*()", self.at)
  local function match(pattern) return text:match(pattern, at) end
  local numeral = match "^%.?%d[%d_.]*[eE][+-]%d+" or match "^%.?%d[%w_.]*"
  local quoted, name = match "^'[^']*'" or match '^"[^"]*"', match "^[%a_][%w_.]*"
  local word = numeral or quoted or name or PAIRS[match "^.."] and match "^.." or match "^.[\128-\191]*" or ""
  self.at, self.word, self.kind = at + #word, word, word
  if numeral then
    self.kind, self.value = "value", number(word)
  elseif quoted then
    if quoted:find("\\", 1, true) then errors.at_caller("a backslash in a string is not supported") end
    self.kind, self.value = "value", quoted:sub(2, -2)
  elseif name == "True" or name == "False" then
    self.kind, self.value = "value", name == "True"
  elseif name and not KEYWORDS[name] then
    self.kind = "name"
  elseif word == "" then
    self.kind = "end"
  end
end

function Parser:refuse()
  if self.kind == "end" then errors.at_caller("the expression ends too soon") end
  if self.kind == "'" or self.kind == '"' then errors.at_caller("a string is not closed") end
  local known = self.kind == "value" or self.kind == "name" or EXPECTED_SOMEWHERE[self.kind]
  errors.at_caller(known and "'%s' is not expected here" or "'%s' is not supported", self.word)
end

---If the current token is of this kind, moves past it and returns its text.
---@param kind string
---@return string? word
function Parser:take(kind)
  local word = self.word
  if self.kind ~= kind then return nil end
  self:advance()
  return word
end

---@param kind string
---@return string word
function Parser:expect(kind)
  return self:take(kind) or self:refuse() --[[@as string]]
end

---@param rule fun(self: Parser): Syntax
---@return Syntax
function Parser:nested(rule)
  self.depth = self.depth + 1
  if self.depth > MAX_DEPTH then errors.at_caller("an expression is limited to %d levels of nesting", MAX_DEPTH) end
  local node = rule(self)
  self.depth = self.depth - 1
  return node
end

---The clauses of a comprehension, outermost first, around its element.
---@param element Syntax
---@return Syntax
function Parser:clauses(element)
  local function rest() return self:clauses(element) end
  if self:take "if" then return { "if", self:disjunction(), self:nested(rest), { "list", {} } } end
  if not self:take "for" then return { "list", { element } } end
  local name = self:expect "name"
  self:expect "in"
  return { "for", name, self:disjunction(), self:nested(rest) }
end

---Expressions between commas, or a comprehension.
---@param closer string
---@return Syntax list
---@return boolean alone whether it is one expression with no comma
function Parser:items(closer)
  local items, comma = {}, nil
  while self.kind ~= closer and (comma or #items == 0) do
    items[#items + 1] = self:nested(self.conditional)
    comma = self:take ","
  end
  local is_comprehension = #items == 1 and not comma and self.kind == "for"
  local list = is_comprehension and self:clauses(items[1]) or { "list", items }
  self:expect(closer)
  return list, #items == 1 and not comma and not is_comprehension
end

---@param closer string
---@return Syntax
function Parser:group(closer)
  local list, alone = self:items(closer)
  return alone and list[2][1] or list
end

---@return Syntax
function Parser:atom()
  local value = self.value
  if self:take "value" then return { "value", value } end
  if self:take "(" then return self:group ")" end
  if self:take "[" then return (self:items "]") end
  local name = self:expect "name"
  if not self:take "(" then return { "name", name } end
  local list = self:items ")"
  return { "call", name, list[1] == "list" and list[2] or { list } }
end

---@return Syntax
function Parser:unary()
  if SIGNS[self.kind] then return { "sign", self:expect(self.kind), self:nested(self.unary) } end
  local node = self:atom()
  while self:take "[" do node = { "index", node, self:group "]" } end
  return self:take "**" and { "arithmetic", "**", node, self:nested(self.unary) } or node
end

---@param weakest integer stop at an operator whose precedence is lower than this
---@return Syntax
function Parser:arithmetic(weakest)
  local node = self:unary()
  while (BINDING[self.kind] or 0) >= weakest do
    local operator = self:expect(self.kind)
    node = { "arithmetic", operator, node, self:arithmetic(BINDING[operator] + 1) }
  end
  return node
end

---@return Syntax
function Parser:comparison()
  if self:take "not" then return { "not", self:nested(self.comparison) } end
  local operands, operators = { self:arithmetic(1) }, {}
  while COMPARISONS[self.kind] or self.kind == "not" do
    operators[#operands] = self:take "not" and "not " .. self:expect "in" or self:expect(self.kind)
    operands[#operands + 1] = self:arithmetic(1)
  end
  return #operators == 0 and operands[1] or { "compare", operators, operands }
end

---@return Syntax
function Parser:conjunction()
  local node = self:comparison()
  while self:take "and" do node = { "and", node, self:comparison() } end
  return node
end

---@return Syntax
function Parser:disjunction()
  local node = self:conjunction()
  while self:take "or" do node = { "or", node, self:conjunction() } end
  return node
end

---@return Syntax
function Parser:conditional()
  local node = self:disjunction()
  if not self:take "if" then return node end
  local condition = self:disjunction()
  self:expect "else"
  return { "if", condition, node, self:nested(self.conditional) }
end

---Raises an error, without file or line, if the text is not an expression or uses something that is not supported.
---@param text string
---@return Syntax
function syntax.parse(text)
  if #text > MAX_BYTES then errors.at_caller("an expression is limited to %d bytes", MAX_BYTES) end
  local parser = setmetatable({ text = text, at = 1, depth = 0 }, Parser)
  parser:advance()
  if parser.kind == "end" then errors.at_caller("the expression is empty") end
  return parser:group "end"
end

return syntax
