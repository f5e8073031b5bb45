-- Spaces: the valid configurations of a spec in some modes. A configuration is a code: its form's first
-- code, plus its code within that form's subspace.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local form = require "gen.spec.form"
local new_form_space = require("gen.space.form_space").new

local space = {}

---@class Configuration read-only and interned; `c.NAME` reads a parameter

---@class Shard one of `count` parts of a space, which together are the whole
---@field index integer from 1
---@field count integer

---@class Space
---@field shard Shard|false
---@field parameters { name: string, values: Value[] }[] of all its forms
---@field listed boolean whether `#space` and `space[i]` are available
---@field subspaces FormSpace[]
---@field draw fun(low: integer, high: integer): integer
---@field codes integer[]|false
---@field interned table<integer, Configuration>
---@field code_of table<Configuration, integer>
---@field places table<string, table<Value, integer>> of each parameter's values in its list
local Space = {}

---@param values Value[]
---@return table<Value, integer>
local function places_of(values)
  local places = {}
  for index, value in ipairs(values) do places[value] = index end
  return places
end

---@param subspaces FormSpace[]
---@return { name: string, values: Value[] }[]
local function pool_parameters(subspaces)
  local names = collections.map(subspaces, function(subspace) return subspace.form.name end)
  local pooled, by_name = { #names > 0 and { name = "FORM", values = names } or nil }, {}
  for _, subspace in ipairs(subspaces) do
    for _, parameter in ipairs(subspace.parameters) do
      local values = by_name[parameter.name] or {}
      local is_shared, is_known = #values > 0, places_of(values)
      for _, value in ipairs(parameter.values) do
        if not is_known[value] then values[#values + 1], is_known[value] = value, 0 end
      end
      if is_shared and #collections.filter(values, math.type) == #values then table.sort(values) end
      by_name[parameter.name] = values
    end
  end
  for name, values in collections.sorted(by_name) do pooled[#pooled + 1] = { name = name, values = values } end
  return pooled
end

---@param subspaces FormSpace[]
---@return integer[]|false codes false if there are too many to list
local function list_codes(subspaces)
  local all = {}
  for _, subspace in ipairs(subspaces) do
    local codes = subspace:list()
    if not codes then return false end
    if subspace.first == 0 then all = codes else
      for _, code in ipairs(codes) do all[#all + 1] = subspace.first + code end
    end
  end
  return all
end

---@class SpaceOptions
---@field pinned Values? parameters held at one value; a form that lacks one is left out
---@field draw? fun(low: integer, high: integer): integer seeded random numbers
---@field shard Shard?

---@param forms Form[]
---@param modes Values
---@param options SpaceOptions?
---@return Space?
---@return string? reason why no form has the pinned values
function space.new(forms, modes, options)
  options = options or {}
  local pinned, subspaces, first, reason = options.pinned or {}, {}, 0, nil
  for _, each in ipairs(forms) do
    local subspace, why = new_form_space(each, modes, pinned, first)
    if subspace then subspaces[#subspaces + 1], first = subspace, first + subspace.size end
    if why and (not reason or reason:match("^there is no")) then reason = why end
  end
  if #subspaces == 0 then return nil, reason end
  local self = {
    subspaces = subspaces, parameters = pool_parameters(subspaces), draw = options.draw, places = {},
    shard = options.shard or false,
    interned = setmetatable({}, { __mode = "v" }), code_of = setmetatable({}, { __mode = "k" }),
  }
  for _, parameter in ipairs(self.parameters) do self.places[parameter.name] = places_of(parameter.values) end
  return (setmetatable(self, Space))
end

function Space:__index(key)
  if key == "codes" then -- listed on first use: most callers want just one configuration
    local codes = list_codes(self.subspaces)
    self.codes = codes and self.shard and collections.filter(codes, function(code) return self:in_shard(code) end)
      or codes
    return self.codes
  end
  if key == "listed" then return self.codes ~= false end
  if math.type(key) then return key >= 1 and key <= #self and self:configuration(self.codes[key]) or nil end
  return Space[key]
end

function Space:__len()
  if not self.codes then errors.at_caller("the space is too large to list; use space:random()") end
  return #self.codes
end

---By a multiplicative hash, so that each shard has its share of every value of every parameter.
---@param code integer
---@return boolean
function Space:in_shard(code)
  return not self.shard or (code * 0x9e3779b97f4a7c15 >> 32) * self.shard.count >> 32 == self.shard.index - 1
end

---@param code integer
---@return FormSpace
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
  local subspace, within = self:locate(code)
  local values = subspace:decode(within)
  configuration = setmetatable({}, {
    __index = function(_, name)
      if not self.places[name] then errors.at_caller("unknown parameter '%s'", name) end
      return values[name]
    end,
    __newindex = function() errors.at_caller("a configuration cannot be changed; use space:with") end,
    __pairs = function() return collections.sorted(values) end,
    __tostring = function() return form.describe(values) end,
  })
  self.interned[code], self.code_of[configuration] = configuration, code
  return configuration
end

---@param configuration Configuration
---@return integer
function Space:code(configuration)
  local code = self.code_of[configuration]
  if code then return code end
  local advice = type(configuration) == "table" and "; space:nearest(values) makes one from a table of values" or ""
  errors.at_caller("expected a configuration of the space, not %s%s", type(configuration), advice)
end

---@param subspace FormSpace
---@param code integer
---@return Configuration?
function Space:if_valid(subspace, code)
  local whole = subspace.first + code
  return subspace.grid:valid(code) and self:in_shard(whole) and self:configuration(whole) or nil
end

---@param values Values
---@return FormSpace?
function Space:subspace_of(values)
  for _, subspace in ipairs(self.subspaces) do
    if values.FORM == nil or subspace.form.name == values.FORM then return subspace end
  end
  return nil
end

---The code of the configuration with these values, if it is in the space.
---@param values Values
---@return integer?
function Space:code_for(values)
  local subspace = self:subspace_of(values)
  if not subspace then return nil end
  local code, exact = subspace:encode(values)
  local whole = subspace.first + code
  return exact and subspace.grid:valid(code) and self:in_shard(whole) and whole or nil
end

---@param values Values
---@return Configuration?
function Space:find(values)
  local code = self:code_for(values)
  return code and self:configuration(code)
end

---The valid configuration that is the fewest steps from these values; absent ones take their defaults.
---@param values Values
---@return Configuration? nothing if its form has no valid configuration, or its shard none that is near
function Space:nearest(values)
  values = collections.merge(values)
  local subspace = self:subspace_of(values) or self.subspaces[1]
  local code = subspace:nearest(subspace:encode(values))
  local nearest = code and self:configuration(subspace.first + code)
  if not nearest or self:in_shard(self:code(nearest)) then return nearest end
  return self:neighbours(nearest)[1]
end

---`configuration` with one parameter changed, if that is valid.
---@param configuration Configuration
---@param name string
---@param value Value
---@return Configuration?
function Space:with(configuration, name, value)
  if not self.places[name] then errors.at_caller("unknown parameter '%s'", name) end
  local changed = self:find(collections.merge(configuration, { [name] = value }))
  return changed and changed[name] == value and changed or nil
end

---The valid configurations of the same form that differ in one parameter.
---@param configuration Configuration
---@return Configuration[]
function Space:neighbours(configuration)
  local subspace, code = self:locate(self:code(configuration))
  local found = {}
  for index, parameter in ipairs(subspace.parameters) do
    local own = subspace:digit(code, index)
    for other = 0, #parameter.values - 1 do
      local moved = code + (other - own) * subspace.weights[index]
      found[#found + 1] = other ~= own and self:if_valid(subspace, moved) or nil
    end
  end
  return found
end

---Uniform over a listed space. In a larger one, each form is as likely as another.
---@return Configuration
function Space:random()
  if self.listed and #self > 0 then return self[self.draw(1, #self)] end
  local start = self.draw(1, #self.subspaces)
  for offset = 1, #self.subspaces * (self.shard and 50 * self.shard.count or 1) do
    local subspace = self.subspaces[(start + offset) % #self.subspaces + 1]
    local code = subspace:draw_code(self.draw)
    if code and self:in_shard(subspace.first + code) then return self:configuration(subspace.first + code) end
  end
  return errors.at_caller("found no valid configuration; check the constraints and defaults") --[[@as Configuration]]
end

---The place of each parameter's value in its list; 0 where the form lacks the parameter.
---@param configuration Configuration
---@return integer[]
function Space:ranks(configuration)
  return collections.map(self.parameters, function(parameter)
    return self.places[parameter.name][configuration[parameter.name]] or 0
  end)
end

return space
