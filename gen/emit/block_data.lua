-- Test data for a matrix in blocks. Codes are any bytes at all. Each byte of a floating field has a palette of its own,
-- from scales that make the elements about as large as other test data.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local test_values = require "gen.emit.test_values"

local SIZE = test_values.PALETTE_SIZE

---@param format BlockFormat
---@param field BlockField
---@param scales string[] encoded
---@return Palette[]
local function palettes_of_field(format, field, scales)
  local made = {}
  for byte = 1, field.word.bytes do
    made[byte] = {
      where = function(_, i) return expression.vocabulary.equal(i % format.bytes, field.offset + byte - 1) end,
      bytes = table.concat(collections.map(scales, function(scale) return scale:sub(byte, byte) end)),
    }
  end
  return made
end

---@param format BlockFormat
---@param kind DataKind
---@param random function
---@return Palette[]
return function(format, kind, random)
  local reach = errors.with_location(format.decode, nil, format.reach, format, random)
  local unit, made, any_bytes = 2.0 ^ -math.floor(math.log(math.max(reach, 1), 2)), {}, {}
  for _, field in ipairs(format.fields) do
    local scales = {}
    for index = 1, field.word.kind == "float" and SIZE or 0 do
      local size = kind.inexact and 0.5 + 1.5 * random() or random(2)
      scales[index] = field.word.encode((index % 2 == 0 and unit or -unit) * size)
    end
    collections.append(made, scales[1] and palettes_of_field(format, field, scales) or {})
  end
  for index = 1, SIZE do any_bytes[index] = string.char(index - 1) end
  return collections.append(made, { { bytes = table.concat(any_bytes) } })
end
