-- What a binding for another language needs in order to call routines through `hone_call`, as plain data.
local collections = require "gen.base.collections"
local entry_points = require "gen.emit.entry_point"
local expression = require "gen.plan.expression"
local interface = require "gen.emit.interface"
local sandbox = require "gen.base.sandbox"

local binding = {}

local IEEE_FRACTION_BITS = { [2] = 10, [4] = 23, [8] = 52 }

---An element, with NumPy's name for its words. That is a name for raw bits unless the type is `native`.
---@param element Element
---@param precision Precision
---@return table
local function describe_element(element, precision)
  local word = element.word
  local native = not element.fields and (word.kind ~= "float" or IEEE_FRACTION_BITS[word.bytes] == word.fraction_bits)
  local kind = word.kind == "signed" and "int" or word.kind == "float" and native and "float" or "uint"
  local is_complex = native and element.parts == 2 and precision.can.conjugate and element.host == precision.input.host
  return {
    opencl = element.opencl, bytes = element.bytes, native = native,
    dtype = element.fields and "void" or is_complex and "complex" .. 8 * element.bytes or kind .. 8 * word.bytes,
  }
end

---A buffer's extents, the fastest first. Each is a number, the name of the routine's size, or false if it is neither.
---@param buffer Argument
---@param s table
---@return any[]
local function extents_of(buffer, s)
  local extents = { buffer:shape(s) }
  if buffer.inner then extents[3], extents[4] = buffer:batch_shape(s) end
  if buffer.kind ~= "matrix" then table.remove(extents, buffer.kind == "vector" and 1 or 2) end
  while #extents > 1 and extents[#extents] == 1 do table.remove(extents) end
  for axis, extent in ipairs(extents) do extents[axis] = type(extent) == "number" and extent or extent.name or false end
  return extents
end

---@param spec Spec
---@param case Case
---@return table<string, any[]> extents by the routine's name for each buffer
local function describe_case(spec, case)
  local s, shapes = collections.merge(case.modes), setmetatable({}, {})
  for size, default in pairs(spec.sizes) do s[size] = case.argument(size) or default end
  for _, each in ipairs(spec.arguments) do
    local view = each.kind ~= "scalar" and case.argument(each.name)
    local known, extents = pcall(extents_of, each, sandbox.strict(s, "size"))
    if view and not expression.is_symbolic(view) and not shapes[view.name] then
      shapes[view.name] = known and extents or nil
    end
  end
  return shapes
end

---@param spec Spec
---@param routine Routine
---@param formal Formal
---@return table
local function describe_formal(spec, routine, formal)
  local declared = formal.name == formal.item and routine.declared[formal.item] or nil
  local choice = collections.filter(routine.choices, function(each) return each.name == formal.name end)[1]
  local is_companion = formal.name ~= formal.item and formal.kind == "integer"
  return {
    name = formal.name, c_type = formal.c_type, of = is_companion and formal.item or nil,
    kind = choice and "choice" or formal.kind == "buffer" and "buffer" or formal.kind == "integer" and "integer"
      or declared and declared.kind == "scalar" and "scalar" or "host",
    values = choice and { table.unpack(choice.values) }, first = choice and choice.first,
    element = declared and describe_element(declared:element(spec.precision), spec.precision),
    shape = declared and (declared.image or declared.kind), written = declared and declared.access ~= "in",
  }
end

---A spec's routines. Each has a case for every combination of its choices, the last varying fastest.
---@param spec Spec
---@return table[]
function binding.routines(spec)
  return collections.map(entry_points.all(spec), function(routine)
    return {
      name = routine.name, spec = spec.name, precision = spec.precision.name, prefix = spec.precision.prefix,
      description = routine.description or spec.description, shipped = spec.source.shipped or false,
      parameters = collections.map(routine.formals, function(formal) return describe_formal(spec, routine, formal) end),
      cases = collections.map(collections.combinations(routine.choices), function(chosen)
        local case = routine.cases[collections.assignments(chosen)]
        return case and describe_case(spec, case) or setmetatable({}, {})
      end),
    }
  end)
end

---The fields of a `hone_table` of format 1.
---@param spec Spec
---@param entries Entry[]
---@return table
function binding.table(spec, entries)
  return {
    kernel = spec.name, precision = spec.precision.name, hash = spec.stamp, interface = interface.write(spec, {}),
    callees = collections.map(collections.keys(spec.callees), function(name)
      return { name, spec.callees[name].precision.name }
    end),
    rows = collections.map(entries, function(entry)
      local device, variant = entry.device, entry.variant
      return {
        role = entry.role, plan = variant.plan, source = variant.source,
        device = { device.type, device.vendor, device.architecture, device.name },
        texts = { entry.modes, entry.sizes, variant.parameters, entry.note },
      }
    end),
  }
end

return binding
