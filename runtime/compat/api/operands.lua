-- The buffers of a routine as check.c takes them. Each extent is a C expression of the routine's arguments, worked
-- out from the spec's own declaration of that buffer.
local collections = require "gen.base.collections"
local expression = require "gen.plan.expression"
local plan = require "gen.plan.plan"

local operands = {}

---@class Operand
---@field buffer string the routine's name for it
---@field codes string[] the status codes for a bad step, a bad buffer and a buffer that is too small
---@field fields table<string, string> the other members of a `struct operand`, as C
---@field offset_unit integer how many of the buffer's elements CLBlast's offset counts as one

---The expressions are in double, which cannot wrap round, and is exact for any size that a buffer can have.
local C_OF = {
  ["+"] = "(%s + %s)", ["-"] = "(%s - %s)", ["*"] = "(%s * %s)", ["/"] = "floor(%s / %s)", ["%"] = "fmod(%s, %s)",
  ["="] = "(%s == %s)", ["<"] = "(%s < %s)", ["<="] = "(%s <= %s)", ["and"] = "(%s && %s)", ["or"] = "(%s || %s)",
  ceil_div = "ceil(%s / %s)", min = "fmin(%s, %s)", max = "fmax(%s, %s)", choose = "(%s ? %s : %s)",
  floor_sqrt = "floor(sqrt(%s))",
}

---@param node Expression
---@param symbol fun(name: string): string
---@return string
local function to_c(node, symbol)
  if type(node) == "number" then return node .. ".0" end
  if node.name then return symbol(node.name) end
  local texts = {}
  for index = 2, #node do texts[index - 1] = to_c(node[index], symbol) end
  return assert(C_OF[node[1]], node[1]):format(table.unpack(texts))
end

---@param name string
---@return string
local function as_double(name)
  return "(double)" .. name
end

---The spec's argument that gets one of the routine's buffers.
---@param spec Spec
---@param case Case
---@param buffer string
---@return Argument
local function declaration(spec, case, buffer)
  return collections.filter(spec.arguments, function(each)
    return each.kind ~= "scalar" and case.argument(each.name).name == buffer
  end)[1]
end

---The extents and steps of one of the routine's buffers in one case, where the spec sees it as column-major.
---@param spec Spec
---@param case Case
---@param buffer string
---@return table<string, string>
local function geometry(spec, case, buffer)
  local declared = declaration(spec, case, buffer)
  local view = case.argument(declared.name)
  local function passed_for(name) return to_c(expression.of(case.argument(name) or spec.sizes[name]), as_double) end
  local rows, columns, batches = declared:shape(plan.symbolic_problem(spec, case.modes))
  return {
    rows = to_c(rows, passed_for), columns = to_c(columns, passed_for), batches = to_c(batches, passed_for),
    step = declared.kind == "array" and to_c(rows, passed_for) or to_c(view.ld, as_double),
    offset = to_c(view.offset, as_double), stride = to_c(view.stride, as_double),
  }
end

---A C expression that picks `value_of(case)` by the routine's choices. It tests only those that matter.
---@param routine Routine
---@param value_of fun(case: Case): string
---@param chosen Values the choices before `index`
---@param index integer
---@return string
local function by_case(routine, value_of, chosen, index)
  local choice = routine.choices[index]
  if not choice then return value_of(routine.cases[collections.assignments(chosen)]) end
  local results = collections.map(choice.values, function(value)
    -- A routine has no case for a transposition that it refuses, but T and C give the same extents.
    if value == choice.values.refuses then value = value == "T" and "C" or "T" end
    return by_case(routine, value_of, collections.merge(chosen, { [choice.name] = value }), index + 1)
  end)
  local text = results[#results]
  for place = #results - 1, 1, -1 do
    if results[place] ~= results[#results] then
      text = ("(%s == %d ? %s : %s)"):format(choice.name, choice.first + place - 1, results[place], text)
    end
  end
  return text
end

---CLBlast has status codes for the buffers of these names. It checks them in this order, and any others after them.
local NAMED = { "A", "AP", "B", "C", "x", "y", "z" }

---@param buffer string
---@param fields table<string, string>
---@return string[]
local function codes_for(buffer, fields)
  local letter = buffer:sub(1, 1):upper()
  if collections.index_of(NAMED, buffer) then
    local step, kind = table.unpack(letter < "X" and { "LeadDim", "Matrix" } or { "Increment", "Vector" })
    return { "Invalid" .. step .. letter, "Invalid" .. kind .. letter, "InsufficientMemory" .. letter }
  elseif tonumber(fields.rows) and tonumber(fields.columns) then
    return { "InvalidValue", "InvalidVectorScalar", "InsufficientMemoryScalar" }
  end
  return { "InvalidValue", "InvalidMemObject", "InvalidBufferSize" }
end

---@param spec Spec
---@param routine Routine
---@param buffer string
---@return Operand
local function operand(spec, routine, buffer)
  local any_case = routine.cases[collections.keys(routine.cases)[1]]
  local declared, fields = declaration(spec, any_case, buffer), {}
  for name in pairs(geometry(spec, any_case, buffer)) do
    fields[name] = by_case(routine, function(case) return geometry(spec, case, buffer)[name] end, {}, 1)
  end
  for _, formal in ipairs(routine.formals) do
    if formal.item == buffer and formal.kind == "array" then fields.offsets = formal.name end
  end
  -- CLBlast writes a real result, such as a norm, into the real part of an element of a complex buffer.
  local offset_unit = declared.type == "real" and spec.precision.output.parts or 1
  fields.element_bytes = tostring(offset_unit * declared:element(spec.precision).bytes)
  return { buffer = buffer, codes = codes_for(buffer, fields), fields = fields, offset_unit = offset_unit }
end

---@param spec Spec
---@param routine Routine
---@return Operand[] in the order in which CLBlast checks them
function operands.of(spec, routine)
  local by_rank = {}
  for position, formal in ipairs(routine.formals) do
    if formal.kind == "buffer" then
      by_rank[collections.index_of(NAMED, formal.name) or #NAMED + position] = operand(spec, routine, formal.name)
    end
  end
  return collections.map(collections.keys(by_rank), function(rank) return by_rank[rank] end)
end

return operands
