-- One form's part of a space. A code is a mixed-radix number, with a digit for each of the form's parameters.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local new_grid = require "native.space"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local watchdog = require "native.watchdog"

local form_space = {}

local MAX_LISTED, MAX_NEAREST_STEPS, MAX_TRIES = 1 << 22, 5000, 100
local SHORT_WALK, LONG_WALK = 1 << 13, 1 << 25 -- in the grid's steps
local STEPS_FOR_A_VALUE = 1 << 12 -- more in a long walk, since constraints run several times for each value

---@class FormSpace
---@field form Form
---@field parameters Parameter[] with only the pinned value, where there is one
---@field weights integer[] what a step in each digit adds to the code
---@field first integer
---@field size integer codes, valid or not
---@field long_walk integer steps
---@field grid userdata|table
---@field drawn integer|false|nil the last valid code that `draw_code` gave; false if there is none
local FormSpace = {}
FormSpace.__index = FormSpace

---@param code integer within the subspace
---@param index integer
---@return integer
function FormSpace:digit(code, index)
  return code // self.weights[index] % #self.parameters[index].values
end

---@param code integer
---@return Values
function FormSpace:decode(code)
  local values = { FORM = self.form.name } ---@type Values
  for index, parameter in ipairs(self.parameters) do
    values[parameter.name] = parameter.values[self:digit(code, index) + 1]
  end
  return values
end

---What the grid calls to run one constraint, and to learn which parameters it reads. When a constraint asks for a
---derived value, `derived` runs on the same `p`, so what it reads counts too.
---@param subspace FormSpace
---@param modes Values
---@return function
local function tracer(subspace, modes)
  local positions, known = {}, collections.merge(modes, { FORM = subspace.form.name })
  local fixed, derive = sandbox.strict(known, "parameter"), subspace.form.derived
  for index, parameter in ipairs(subspace.parameters) do positions[parameter.name] = index end
  local code, reads, derived = 0, {}, nil
  local function other_value(p, name)
    if known[name] ~= nil then return known[name] end
    if derive and not derived then
      derived = known -- so that a name which `derived` itself gets wrong does not run it again
      derived = derive(p)
    end
    if derived and derived[name] ~= nil then return derived[name] end
    return fixed[name]
  end
  local traced = {
    __index = function(p, name)
      local index = positions[name]
      if not index then return other_value(p, name) end
      local values = subspace.parameters[index].values
      local value = values[code // subspace.weights[index] % #values + 1]
      reads[#reads + 1], p[name] = index, value
      return value
    end,
    __pairs = function(p)
      local all = collections.merge(known)
      for _, parameter in ipairs(subspace.parameters) do all[parameter.name] = p[parameter.name] end
      return collections.sorted(all)
    end,
  }
  return function(number, at)
    code, reads, derived = at, {}, nil
    local was_held = watchdog.hold(true)
    local ran, holds = pcall(subspace.form.constraints[number], setmetatable({}, traced))
    watchdog.hold(was_held)
    -- An error, such as a division by zero, counts only where the earlier constraints hold.
    if not ran then subspace.form:broken_constraint(subspace:decode(at), modes, number) end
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
  local exact = collections.index_of(parameter.values, wanted)
  if exact then return exact - 1, true end
  local best, least = collections.index_of(parameter.values, parameter.default), math.huge
  for index, value in ipairs(parameter.values) do
    local gap = math.type(value) and math.type(wanted) and math.abs(value - wanted)
    if gap and gap < least then best, least = index, gap end
  end
  return best - 1, false
end

---@param values Values
---@return integer code
---@return boolean exact
function FormSpace:encode(values)
  local code, exact = 0, true
  for index, parameter in ipairs(self.parameters) do
    local found, same = nearest_digit(parameter, values[parameter.name])
    code, exact = code + found * self.weights[index], exact and same
  end
  return code, exact
end

---A stand-in for the grid, where a form lists its configurations and has no constraints.
---@param subspace FormSpace
---@return table
local function listed_grid(subspace)
  local codes, is_valid = {}, {}
  for _, values in ipairs(subspace.form.configurations) do
    local code, exact = subspace:encode(values)
    if exact and not is_valid[code] then codes[#codes + 1], is_valid[code] = code, true end
  end
  table.sort(codes)
  return {
    valid = function(_, code) return is_valid[code] end,
    walk = function(_, start, limit)
      local later = collections.filter(codes, function(code) return code >= start end)
      return table.move(#later > 0 and later or codes, 1, math.min(limit, #codes), 1, {}), #codes < limit
    end,
  }
end

---@param chosen Form
---@param modes Values
---@param pinned Values
---@param first integer
---@return FormSpace?
---@return string? reason
function form_space.new(chosen, modes, pinned, first)
  local values, reason = chosen:complete(pinned)
  if not values then return nil, reason end
  local subspace = setmetatable({ form = chosen, first = first, size = 1, weights = {} }, FormSpace)
  subspace.long_walk = LONG_WALK
  subspace.parameters = collections.map(chosen:parameters_with(pinned), function(parameter)
    local value = values[parameter.name]
    return pinned[parameter.name] == nil and parameter or { name = parameter.name, values = { value }, default = value }
  end)
  local radices = collections.map(subspace.parameters, function(parameter) return #parameter.values end)
  for index = #radices, 1, -1 do
    if subspace.size > (1 << 56) // radices[index] then
      schemas.fail(chosen.source, "parameters", "more than 2^56 combinations")
    end
    subspace.weights[index], subspace.size = subspace.size, subspace.size * radices[index]
    subspace.long_walk = subspace.long_walk + STEPS_FOR_A_VALUE * radices[index]
  end
  local where = schemas.locate(chosen.source, "parameters")
  subspace.grid = chosen.configurations and listed_grid(subspace)
    or errors.with_location(where, nil, new_grid, radices, #chosen.constraints, tracer(subspace, modes))
  return subspace
end

---@return integer[]? codes all the valid ones, unless they are too many to list
function FormSpace:list()
  local steps = self.size > MAX_LISTED and self.long_walk or math.maxinteger
  local codes, complete = self.grid:walk(0, MAX_LISTED + 1, steps)
  return complete and codes or nil
end

---The valid code that is the fewest steps from `start`; or the next in order, if none is near.
---@param start integer
---@return integer?
function FormSpace:nearest(start)
  local queue, seen = { start }, { [start] = true }
  for position, code in ipairs(queue) do
    if self.grid:valid(code) then return code end
    if position == MAX_NEAREST_STEPS then break end
    for index, weight in ipairs(self.weights) do
      for step = -1, 1, 2 do
        local moved = code + step * weight
        if self.parameters[index].values[self:digit(code, index) + 1 + step] ~= nil and not seen[moved] then
          queue[#queue + 1], seen[moved] = moved, true
        end
      end
    end
  end
  return self.grid:walk(start, 1, self.long_walk)[1]
end

---Changes digits at random, and keeps the changes that leave `code` valid.
---@param code integer
---@param draw fun(low: integer, high: integer): integer
---@return integer
function FormSpace:wander(code, draw)
  for _ = 1, MAX_TRIES do
    local index = draw(1, #self.weights)
    local step = draw(1, #self.parameters[index].values) - 1 - self:digit(code, index)
    local moved = code + step * self.weights[index]
    if self.grid:valid(moved) then code = moved end
  end
  return code
end

---A valid code: a uniform one if random tries find any, else the next after a random code, else one near the last.
---@param draw fun(low: integer, high: integer): integer
---@return integer?
function FormSpace:draw_code(draw)
  if self.drawn == false then return nil end
  for _ = 1, MAX_TRIES do
    local code = draw(0, self.size - 1)
    if self.grid:valid(code) then return code end
  end
  local next_valid = self.grid:walk(draw(0, self.size - 1), 1, SHORT_WALK)[1]
  local from = next_valid or self.drawn or self.grid:walk(self:encode({}), 1, self.long_walk)[1]
  self.drawn = from and self:wander(from, draw) or false
  return self.drawn or nil
end

return form_space
