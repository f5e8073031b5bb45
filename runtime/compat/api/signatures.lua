-- How CLBlast's functions are declared and called, in C and in C++.
local collections = require "gen.base.collections"

local signatures = {}

local LINE_WIDTH = 100

local CXX_SCALARS = { cl_float2 = "std::complex<float>", cl_double2 = "std::complex<double>" }
local SCALAR_OF_PRECISION = {
  half = "cl_half", single = "float", double = "double", ["complex-single"] = "cl_float2",
  ["complex-double"] = "cl_double2",
}

---A list of parameters in lines, with a new line for each buffer.
---@param fn ClblastFunction
---@param type_of fun(parameter: CParameter): string
---@return string
local function declare(fn, type_of)
  local lines = {}
  for index, parameter in ipairs(fn.parameters) do
    local text = ("%s %s,"):format(type_of(parameter), parameter.name):gsub("%* ", "*")
    if index > 1 and parameter.formal.kind ~= "buffer" and #lines[#lines] + #text < LINE_WIDTH then
      lines[#lines] = lines[#lines] .. " " .. text
    else
      lines[#lines + 1] = text
    end
  end
  return table.concat(lines, "\n")
end

---@param fn ClblastFunction
---@return string
function signatures.c_parameters(fn)
  return declare(fn, function(parameter) return parameter.c_type end)
end

---The C types that a C++ template's arguments stand for: each different type among its scalars, as in
---Her2k<std::complex<float>, float>. A function without scalars has the precision's own type.
---@param fn ClblastFunction
---@return string[]
local function template_types(fn)
  local types = {}
  for _, parameter in ipairs(fn.parameters) do
    if parameter.scalar_type and not collections.index_of(types, parameter.scalar_type) then
      types[#types + 1] = parameter.scalar_type
    end
  end
  return types[1] and types or { SCALAR_OF_PRECISION[fn.spec.precision.name] }
end

---@param c_type string
---@return string
local function cxx_type(c_type)
  return (c_type:gsub("[%w_]+", CXX_SCALARS):gsub("^CLBlast", ""))
end

---@param fn ClblastFunction
---@return string such as Gemm
function signatures.cxx_name(fn)
  return (fn.family:gsub("^.", string.upper))
end

---@param fn ClblastFunction
---@return string such as "float"
function signatures.template_arguments(fn)
  return table.concat(collections.map(template_types(fn), cxx_type), ", ")
end

---@param fn ClblastFunction
---@return string
function signatures.cxx_parameters(fn)
  return declare(fn, function(parameter) return cxx_type(parameter.c_type) end)
end

---The template that `fn` is a specialisation of. A symbol's name spells out where T and U stand among the parameters.
---@param fn ClblastFunction
---@return string template_parameters
---@return string parameters
function signatures.cxx_template(fn)
  local types, NAMES = template_types(fn), { "T", "U" }
  return table.concat(collections.map(types, function(_, index) return "typename " .. NAMES[index] end), ", "),
    declare(fn, function(parameter)
      local name = NAMES[collections.index_of(types, parameter.scalar_type)]
      return name and (parameter.c_type:gsub(parameter.scalar_type, name)) or cxx_type(parameter.c_type)
    end)
end

---@param fn ClblastFunction
---@param convert fun(parameter: CParameter): string
---@return string
local function pass(fn, convert)
  return table.concat(collections.map(fn.parameters, convert), ", ")
end

---@param fn ClblastFunction
---@return string the parameters, unchanged
function signatures.arguments(fn)
  return pass(fn, function(parameter) return parameter.name end)
end

---@param fn ClblastFunction
---@return string the C++ function's parameters, as the C function takes them
function signatures.arguments_for_c(fn)
  return pass(fn, function(parameter)
    if CXX_SCALARS[parameter.c_type] then return ("to_c(%s)"):format(parameter.name) end
    if CXX_SCALARS[parameter.scalar_type] then
      return ("reinterpret_cast<%s>(%s)"):format(parameter.c_type, parameter.name)
    end
    return parameter.c_type:find("^CLBlast") and ("%s(%s)"):format(parameter.c_type, parameter.name) or parameter.name
  end)
end

---The names of the arrays of half scalars. The C function must convert each to floats, as NAME_as_floats.
---@param fn ClblastFunction
---@return string[]
function signatures.half_arrays(fn)
  return collections.map(fn.parameters, function(parameter)
    return parameter.formal.kind == "scalars" and parameter.scalar_type == "cl_half" and parameter.name
  end)
end

---@param fn ClblastFunction
---@return string the C function's parameters, as Hone's routine takes them
function signatures.arguments_for_hone(fn)
  local converted = {}
  for _, name in ipairs(signatures.half_arrays(fn)) do converted[name] = name .. "_as_floats" end
  for _, choice in ipairs(fn.routine.choices) do
    -- In herk and her2k, CLBlast takes a plain transposition to mean the conjugate one.
    if choice.values.refuses == "T" then
      local name = choice.name
      converted[name] = ("%s == CLBlastTransposeYes ? HONE_CONJ_TRANS : (hone_transpose)%s"):format(name, name)
    end
  end
  for _, operand in ipairs(fn.operands) do
    local offset = operand.buffer .. "_offset"
    converted[offset] = operand.offset_unit > 1 and operand.offset_unit .. " * " .. offset or nil
  end
  return pass(fn, function(parameter)
    local name, wanted = parameter.name, parameter.formal.c_type
    if parameter.c_type == "cl_half" then return ("HalfToFloat(%s)"):format(name) end
    return converted[name] or parameter.c_type == wanted and name or ("(%s)%s"):format(wanted, name)
  end)
end

return signatures
