-- Spaces: the valid configurations of a spec in some modes. A configuration is a code: its form's first
-- code, plus a mixed-radix number with a digit for each of that form's parameters.
local form = require "gen.form"
local mistake = require "gen.mistake"
local new_grid = require "native.space"
local sandbox = require "gen.sandbox"
local tables = require "gen.tables"

local space = {}

local MAX_LISTED, MAX_NEAREST_STEPS, MAX_DARTS = 1 << 22, 5000, 100
local SHORT_WALK, LONG_WALK = 1 << 13, 1 << 25 -- in the grid's steps

---@class Configuration read-only and interned; `c.NAME` reads a parameter

---@class Subspace
---@field form Form
---@field parameters Parameter[] with only the pinned value, where there is one
---@field weights integer[] what a step in each digit adds to the code
---@field first integer
---@field size integer codes, valid or not
---@field grid userdata|table
---@field drawn integer|false|nil the last valid code that `draw_code` gave; false if there is none

---@class Space
---@field parameters { name: string, values: Value[] }[] of all its forms
---@field listed boolean whether `#space` and `space[i]` are available
---@field subspaces Subspace[]
---@field draw fun(low: integer, high: integer): integer
---@field codes integer[]|false
---@field interned table<integer, Configuration>
---@field code_of table<Configuration, integer>
---@field is_parameter table<string, boolean>
local Space = {}

---@param subspace Subspace
---@param code integer within the subspace
---@param index integer
---@return integer
local function digit(subspace, code, index)
  return code // subspace.weights[index] % #subspace.parameters[index].values
end

---@param subspace Subspace
---@param code integer
---@return Values
local function decode(subspace, code)
  local values = { FORM = subspace.form.name }
  for index, parameter in ipairs(subspace.parameters) do
    values[parameter.name] = parameter.values[digit(subspace, code, index) + 1]
  end
  return values
end

---What the grid calls to run one constraint, and to learn which parameters it reads.
---@param subspace Subspace
---@param modes Values
---@return function
local function tracer(subspace, modes)
  local positions, fixed = {}, sandbox.strict(tables.merge(modes, { FORM = subspace.form.name }), "parameter")
  for index, parameter in ipairs(subspace.parameters) do positions[parameter.name] = index end
  local code, reads = 0, {}
  local traced = {
    __index = function(p, name)
      local index = positions[name]
      if not index then return fixed[name] end
      reads[#reads + 1] = index
      p[name] = subspace.parameters[index].values[digit(subspace, code, index) + 1]
      return p[name]
    end,
  }
  return function(number, at)
    code, reads = at, {}
    local ran, holds = pcall(subspace.form.constraints[number], setmetatable({}, traced))
    -- An error, such as a division by zero, counts only where the earlier constraints hold.
    if not ran then subspace.form:broken_constraint(decode(subspace, at), modes, number) end
    return holds, reads
  end
end

---The digit of the value nearest to `wanted`, and whether it is that value.
---@param parameter Parameter
---@param wanted Value?
---@return integer
---@return boolean
local function nearest_digit(parameter, wanted)
  if wanted == nil then wanted = parameter.default end
  local exact = tables.index_of(parameter.values, wanted)
  if exact then return exact - 1, true end
  local best, least = tables.index_of(parameter.values, parameter.default), math.huge
  for index, value in ipairs(parameter.values) do
    local gap = math.type(value) and math.type(wanted) and math.abs(value - wanted)
    if gap and gap < least then best, least = index, gap end
  end
  return best - 1, false
end

---@param subspace Subspace
---@param values Values
---@return integer code
---@return boolean exact
local function encode(subspace, values)
  local code, exact = 0, true
  for index, parameter in ipairs(subspace.parameters) do
    local found, same = nearest_digit(parameter, values[parameter.name])
    code, exact = code + found * subspace.weights[index], exact and same
  end
  return code, exact
end

---A stand-in for the grid, where a form lists its configurations and has no constraints.
---@param subspace Subspace
---@return table
local function listed_grid(subspace)
  local codes, is_valid = {}, {}
  for _, values in ipairs(subspace.form.configurations) do
    local code, exact = encode(subspace, values)
    if exact and not is_valid[code] then codes[#codes + 1], is_valid[code] = code, true end
  end
  table.sort(codes)
  return {
    valid = function(_, code) return is_valid[code] end,
    walk = function(_, start, limit)
      local later = tables.filter(codes, function(code) return code >= start end)
      return table.move(#later > 0 and later or codes, 1, math.min(limit, #codes), 1, {}), #codes < limit
    end,
  }
end

---@param chosen Form
---@param modes Values
---@param pinned Values
---@param first integer
---@return Subspace?
---@return string? reason
local function new_subspace(chosen, modes, pinned, first)
  local values, reason = chosen:complete(pinned)
  if not values then return nil, reason end
  local subspace = { form = chosen, first = first, size = 1, weights = {} }
  subspace.parameters = tables.map(chosen.parameters, function(parameter)
    local value = values[parameter.name]
    return pinned[parameter.name] == nil and parameter or { name = parameter.name, values = { value }, default = value }
  end)
  local radices = tables.map(subspace.parameters, function(parameter) return #parameter.values end)
  for index = #radices, 1, -1 do
    if subspace.size > (1 << 56) // radices[index] then
      sandbox.fail(chosen.source, "parameters", "more than 2^56 combinations")
    end
    subspace.weights[index], subspace.size = subspace.size, subspace.size * radices[index]
  end
  subspace.grid = chosen.configurations and listed_grid(subspace)
    or mistake.protect(sandbox.locate(chosen.source, "parameters"), nil, new_grid, radices, #chosen.constraints,
      tracer(subspace, modes))
  return subspace
end

---@param subspaces Subspace[]
---@return { name: string, values: Value[] }[]
local function pool_parameters(subspaces)
  local names = tables.map(subspaces, function(subspace) return subspace.form.name end)
  local pooled, by_name = { #names > 0 and { name = "FORM", values = names } or nil }, {}
  for _, subspace in ipairs(subspaces) do
    for _, parameter in ipairs(subspace.parameters) do
      local known = by_name[parameter.name]
      by_name[parameter.name] = known or {}
      for _, value in ipairs(parameter.values) do
        if not tables.index_of(by_name[parameter.name], value) then table.insert(by_name[parameter.name], value) end
      end
      if known and #tables.filter(known, tonumber) == #known then table.sort(known) end
    end
  end
  for name, values in tables.sorted(by_name) do pooled[#pooled + 1] = { name = name, values = values } end
  return pooled
end

---@param subspaces Subspace[]
---@return integer[]|false codes false if there are too many to list
local function list_codes(subspaces)
  local all = {}
  for _, subspace in ipairs(subspaces) do
    local codes, complete = subspace.grid:walk(0, MAX_LISTED + 1,
      subspace.size > MAX_LISTED and LONG_WALK or math.maxinteger)
    if not complete then return false end
    if subspace.first == 0 then all = codes else
      for _, code in ipairs(codes) do all[#all + 1] = subspace.first + code end
    end
  end
  return all
end

---@class SpaceOptions
---@field pinned Values? parameters held at one value; a form that lacks one is left out
---@field draw? fun(low: integer, high: integer): integer seeded random numbers

---@param forms Form[]
---@param modes Values
---@param options SpaceOptions?
---@return Space?
---@return string? reason why no form has the pinned values
function space.new(forms, modes, options)
  options = options or {}
  local pinned, subspaces, first, reason = options.pinned or {}, {}, 0, nil
  for _, each in ipairs(forms) do
    local subspace, why = new_subspace(each, modes, pinned, first)
    if subspace then subspaces[#subspaces + 1], first = subspace, first + subspace.size end
    if why and (not reason or reason:match("^there is no")) then reason = why end
  end
  if #subspaces == 0 then return nil, reason end
  local self = {
    subspaces = subspaces, parameters = pool_parameters(subspaces), draw = options.draw, is_parameter = {},
    interned = setmetatable({}, { __mode = "v" }), code_of = setmetatable({}, { __mode = "k" }),
  }
  for _, parameter in ipairs(self.parameters) do self.is_parameter[parameter.name] = true end
  return setmetatable(self, Space)
end

function Space:__index(key)
  if key == "codes" then -- listed on first use: most callers want just one configuration
    self.codes = list_codes(self.subspaces)
    return self.codes
  end
  if key == "listed" then return self.codes ~= false end
  if math.type(key) then return key >= 1 and key <= #self and self:configuration(self.codes[key]) or nil end
  return Space[key]
end

function Space:__len()
  if not self.codes then mistake.raise("the space is too large to list; use space:random()") end
  return #self.codes
end

---@param code integer
---@return Subspace
---@return integer code within it
function Space:locate(code)
  local index = #self.subspaces
  while self.subspaces[index].first > code do index = index - 1 end
  return self.subspaces[index], code - self.subspaces[index].first
end

---@param code integer
---@return Configuration
function Space:configuration(code)
  local configuration = self.interned[code]
  if configuration then return configuration end
  local values = decode(self:locate(code))
  configuration = setmetatable({}, {
    __index = function(_, name)
      if not self.is_parameter[name] then mistake.raise("unknown parameter '%s'", name) end
      return values[name]
    end,
    __newindex = function() mistake.raise("a configuration cannot be changed; use space:with") end,
    __pairs = function() return tables.sorted(values) end,
    __tostring = function() return form.describe(values) end,
  })
  self.interned[code], self.code_of[configuration] = configuration, code
  return configuration
end

---@param configuration Configuration
---@return integer
function Space:code(configuration)
  return self.code_of[configuration]
    or mistake.raise("expected a configuration of the space, not %s", configuration) --[[@as integer]]
end

---@param subspace Subspace
---@param code integer
---@return Configuration?
function Space:if_valid(subspace, code)
  return subspace.grid:valid(code) and self:configuration(subspace.first + code) or nil
end

---@param values Values
---@return Subspace?
function Space:subspace_of(values)
  return tables.filter(self.subspaces, function(subspace)
    return values.FORM == nil or subspace.form.name == values.FORM
  end)[1]
end

---The code of the configuration with these values, if it is in the space.
---@param values Values
---@return integer?
function Space:code_for(values)
  local subspace = self:subspace_of(values)
  if not subspace then return nil end
  local code, exact = encode(subspace, values)
  return exact and subspace.grid:valid(code) and subspace.first + code or nil
end

---@param values Values
---@return Configuration?
function Space:find(values)
  local code = self:code_for(values)
  return code and self:configuration(code)
end

---The valid configuration that is the fewest steps from these values; absent ones take their defaults.
---@param values Values
---@return Configuration? nothing if its form has no valid configuration
function Space:nearest(values)
  values = tables.merge(values)
  local subspace = self:subspace_of(values) or self.subspaces[1]
  local queue = { (encode(subspace, values)) }
  local seen = { [queue[1]] = true }
  for position, code in ipairs(queue) do
    if subspace.grid:valid(code) then return self:configuration(subspace.first + code) end
    if position == MAX_NEAREST_STEPS then break end
    for index, weight in ipairs(subspace.weights) do
      for step = -1, 1, 2 do
        local moved = code + step * weight
        if subspace.parameters[index].values[digit(subspace, code, index) + 1 + step] ~= nil and not seen[moved] then
          queue[#queue + 1], seen[moved] = moved, true
        end
      end
    end
  end
  local code = subspace.grid:walk(queue[1], 1, LONG_WALK)[1]
  return code and self:configuration(subspace.first + code)
end

---`configuration` with one parameter changed, if that is valid.
---@param configuration Configuration
---@param name string
---@param value Value
---@return Configuration?
function Space:with(configuration, name, value)
  if not self.is_parameter[name] then mistake.raise("unknown parameter '%s'", name) end
  local changed = self:find(tables.merge(configuration, { [name] = value }))
  return changed and changed[name] == value and changed or nil
end

---The valid configurations of the same form that differ in one parameter.
---@param configuration Configuration
---@return Configuration[]
function Space:neighbours(configuration)
  local subspace, code = self:locate(self:code(configuration))
  local found = {}
  for index, parameter in ipairs(subspace.parameters) do
    local own = digit(subspace, code, index)
    for other = 0, #parameter.values - 1 do
      found[#found + 1] = other ~= own and self:if_valid(subspace, code + (other - own) * subspace.weights[index])
        or nil
    end
  end
  return found
end

---Changes digits at random, and keeps the changes that leave `code` valid.
---@param subspace Subspace
---@param code integer
---@param draw fun(low: integer, high: integer): integer
---@return integer
local function wander(subspace, code, draw)
  for _ = 1, MAX_DARTS do
    local index = draw(1, #subspace.weights)
    local moved = code + (
      draw(1, #subspace.parameters[index].values) - 1 - digit(subspace, code, index)) * subspace.weights[index]
    if subspace.grid:valid(moved) then code = moved end
  end
  return code
end

---A valid code: a uniform one if darts can hit any, else the next after a dart, else one near the last drawn.
---@param subspace Subspace
---@param draw fun(low: integer, high: integer): integer
---@return integer?
local function draw_code(subspace, draw)
  if subspace.drawn == false then return nil end
  for _ = 1, MAX_DARTS do
    local dart = draw(0, subspace.size - 1)
    if subspace.grid:valid(dart) then return dart end
  end
  local next_valid = subspace.grid:walk(draw(0, subspace.size - 1), 1, SHORT_WALK)[1]
  local from = next_valid or subspace.drawn or subspace.grid:walk(encode(subspace, {}), 1, LONG_WALK)[1]
  subspace.drawn = from and wander(subspace, from, draw) or false
  return subspace.drawn or nil
end

---Uniform over a listed space. In a larger one, each form is as likely as another.
---@return Configuration
function Space:random()
  if self.listed and #self > 0 then return self[self.draw(1, #self)] end
  local start = self.draw(1, #self.subspaces)
  for offset = 1, #self.subspaces do
    local subspace = self.subspaces[(start + offset) % #self.subspaces + 1]
    local code = draw_code(subspace, self.draw)
    if code then return self:configuration(subspace.first + code) end
  end
  return mistake.raise(
    "no valid configuration was found; make each parameter's default a value that works") --[[@as Configuration]]
end

---The place of each parameter's value in its list; 0 where the form lacks the parameter.
---@param configuration Configuration
---@return integer[]
function Space:ranks(configuration)
  return tables.map(self.parameters, function(parameter)
    return tables.index_of(parameter.values, configuration[parameter.name]) or 0
  end)
end

return space
