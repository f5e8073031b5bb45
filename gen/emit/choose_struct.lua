-- The fields in which a generated `_choose` function returns parameters, each in the C type that its values fit.
local collections = require "gen.base.collections"
local plain_source = require "gen.spec.plain_source"

local choose_struct = {}

---@class ChoiceField
---@field name string
---@field values Value[]
---@field c_type string

---Narrowest first.
local TYPES = {
  { "bool", function(value) return type(value) == "boolean" end },
  { "int", function(value) return math.type(value) == "integer" and value > -1 << 31 and value < 1 << 31 end },
  { "int64_t", function(value) return math.type(value) == "integer" and value ~= math.mininteger end },
  { "double", function(value) return math.type(value) and math.abs(value) < math.huge end },
  { "const char *", function() return true end },
}

---@param values Value[]
---@return string
local function type_of(values)
  return collections.filter(TYPES, function(each)
    return #collections.map(values, function(value) return not each[2](value) end) == 0
  end)[1][1]
end

---Every parameter of a family, in any form and precision.
---@param specs Spec[]
---@return ChoiceField[]
function choose_struct.fields(specs)
  local pooled = {}
  local function add(name, value)
    pooled[name] = pooled[name] or {}
    pooled[name][tostring(value)] = value
  end
  for _, spec in ipairs(specs) do
    for _, form in ipairs(spec.forms) do
      if form.name then add("FORM", form.name) end
      for _, parameter in ipairs(form.parameters) do
        for _, value in ipairs(parameter.values) do add(parameter.name, value) end
      end
    end
  end
  return collections.map(collections.keys(pooled), function(name)
    local values = {}
    for _, value in collections.sorted(pooled[name]) do values[#values + 1] = value end
    return { name = name, values = values, c_type = type_of(values) }
  end)
end

---A field's values as C writes them.
---@param field ChoiceField
---@param quote fun(text: string): string
---@return string[]
function choose_struct.constants(field, quote)
  local constants = {}
  for index, value in ipairs(field.values) do
    constants[index] = field.c_type == "const char *" and quote(tostring(value)) or plain_source.literal(value)
  end
  return constants
end

return choose_struct
