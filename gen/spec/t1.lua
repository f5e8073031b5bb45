-- T1 files, the auto-tuning community's JSON for a tuning problem. Every T1 file gives a space to search; one
-- whose kernel is in OpenCL also gives a spec that can be run.
local arguments = require "gen.spec.t1.arguments"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local form = require "gen.spec.form"
local plan = require "gen.plan.plan"
local python = require "gen.spec.t1.python"
local schemas = require "gen.base.schema"
local sections = require "gen.spec.t1.section"

local t1 = {}

local MAX_PARAMETERS, MAX_CONDITIONS, AXES = 64, 256, { "X", "Y", "Z" }

---Whether a name on the command line means a T1 file.
---@param path string?
---@return boolean
function t1.is(path)
  return path ~= nil and path:lower():find("%.json$") ~= nil
end

---For each Type of parameter, a function that converts a value to that type, or returns nil if it cannot.
---@type table<string, fun(value: any): Value?>
local TYPES = {
  int = function(value) return math.type(value) and math.tointeger(value) or nil end,
  uint = function(value) return math.type(value) and value >= 0 and math.tointeger(value) or nil end,
  float = function(value) return math.type(value) and value + 0.0 or nil end,
  string = function(value) return type(value) ~= "table" and tostring(value) or nil end,
  bool = function(value)
    if type(value) == "boolean" or value == 0 or value == 1 then return python.truth(value) end
    return nil
  end,
}

---@param entry Section
---@return Value[] values with their `default`
local function read_values(entry)
  local convert, values, seen = entry:choice("Type", TYPES), {}, {}
  local given = entry:get("Values", "string|table")
  if type(given) == "string" then given = entry:formula("Values", {}, python.list)({}) end
  for index, item in ipairs(given) do
    local value = convert(item)
    if value == nil then
      entry:fail("Values", "value %d is not of the Type '%s'", index, entry.fields.Type)
    elseif not seen[value] then
      values[#values + 1], seen[value] = value, true
    end
  end
  if #values == 0 then entry:fail("Values", "%s has no values", entry.fields.Name) end
  -- Some published files put the default in a list, and some give a default that is not among the values.
  local default = entry.fields.Default
  if type(default) == "table" then default = default[1] end
  if default ~= nil and seen[convert(default)] then values.default = convert(default) end
  return values
end

---@param file Section
---@return integer[]?
local function problem_size(file)
  local kernel = file.fields.KernelSpecification and file:child("KernelSpecification")
  local given = kernel and kernel:get("ProblemSize", "number|table?")
  return given and errors.with_location(kernel:where("ProblemSize"), nil, collections.map,
    type(given) == "table" and given or { given }, arguments.count)
end

---@param constants table<string, any>
---@param p table the parameters
---@return table<string, any>
local function names_for(constants, p)
  return setmetatable(collections.merge(constants), { __index = p })
end

---@param file Section
---@param constants table<string, any>
---@return table<string, Value[]> parameters
---@return function[] constraints
local function read_space(file, constants)
  local space, parameters = file:child("ConfigurationSpace"), {}
  for _, entry in ipairs(space:children("TuningParameters", MAX_PARAMETERS)) do
    local name = entry:get("Name", "string")
    if not schemas.is_identifier(name) or name == "FORM" then entry:fail("Name", "'%s' cannot be a name", name) end
    if parameters[name] then entry:fail("Name", "two parameters are called %s", name) end
    parameters[name] = read_values(entry)
  end
  if not next(parameters) then space:fail("TuningParameters", "there are no TuningParameters") end
  return parameters, collections.map(space:children("Conditions", MAX_CONDITIONS), function(entry)
    local holds = entry:formula("Expression", collections.merge(parameters, constants), python.truth)
    return errors.place(function(p) return holds(names_for(constants, p)) end, errors.definition(holds))
  end)
end

---Reads only the space. This works for a kernel in any language, and does not need the kernel's file.
---@param path string
---@return Form
function t1.space(path)
  local file = sections.of_file(errors.check(files.on_disk(path)))
  return form.of_parameters(file.source, read_space(file, { ProblemSize = problem_size(file) }))
end

---A note for each field that says how to tune. Hone ignores those, and takes such settings from the command line.
---@param path string
---@return string[]
function t1.ignored(path)
  local file = sections.of_file(errors.check(files.on_disk(path)))
  local kernel = file.fields.KernelSpecification and file:child("KernelSpecification") or file
  return collections.map({
    { file, "Search", "--strategy" }, { file, "Budget", "--evals or --time" }, { kernel, "Device", "--device" },
    { kernel, "SimulationInput", "--replay" },
  }, function(each)
    local holder, key, option = each[1], each[2], each[3]
    return holder.fields[key] ~= nil and ("%s: %s is ignored; use %s"):format(holder:where(key), key, option)
  end)
end

---@param kernel Section
---@param key string
---@return string[]
local function strings(kernel, key)
  return collections.map(kernel:get(key, "table?") or {}, function(item)
    if type(item) ~= "string" and not math.type(item) then kernel:fail(key, "'%s' must be a list of strings", key) end
    return tostring(item)
  end)
end

---@param value any
---@return integer
local function rounded_up(value)
  return arguments.count(math.ceil(python.number(value)))
end

---Reads one axis of the grid. If the axis has a GridDiv, the number of work-groups is ProblemSize divided by it, and
---GlobalSize is ignored, as it is by Kernel Tuner.
---@param kernel Section
---@param place integer
---@param known table<string, any>
---@return fun(names: table): integer, integer shape a work-group's size along this axis, and how many there are
local function read_axis(kernel, place, known)
  local axis, divisors = AXES[place], strings(kernel, "GridDiv" .. AXES[place])
  local function size(key, convert)
    local holder = kernel:child(key)
    return holder:formula(axis, known, convert, place > 1 and holder.fields[axis] == nil and "1" or nil)
  end
  local items = size("LocalSize", arguments.count)
  if #divisors > 0 then
    local text = ("ProblemSize[%d] / ((%s))"):format(place - 1, table.concat(divisors, ") * ("))
    local groups = kernel:formula("GridDiv" .. axis, known, rounded_up, text)
    return function(names) return items(names), groups(names) end
  end
  local global = size("GlobalSize", rounded_up)
  local in_items = kernel:choice("GlobalSizeType", { OpenCL = true, CUDA = false, Vulkan = false }, "OpenCL")
  return function(names) return items(names), in_items and rounded_up(global(names) / items(names)) or global(names) end
end

---@param kernel Section
---@return string name of the OpenCL file, from the T1 file's folder or the one above
local function kernel_file(kernel)
  local language, name = kernel:get("Language", "string"), kernel:get("KernelFile", "string")
  if language:lower() ~= "opencl" then
    kernel:fail("Language", "Hone runs OpenCL, not %s; this file serves for `space` and `tune --replay`", language)
  end
  if (kernel:get("SharedMemory", "number?") or 0) ~= 0 then
    kernel:fail("SharedMemory", "SharedMemory is not supported; give an argument whose MemoryType is Local")
  end
  local found = collections.filter({ name, "../" .. name }, function(each)
    return files.on_disk(files.beside(kernel.source, each))
  end)
  return found[1] or kernel:fail("KernelFile", "cannot find the KernelFile '%s'", name) --[[@as string]]
end

---Translates a T1 file into the table of fields that a spec's Lua file would return.
---@param source Source
---@param precision Precision
---@return table fields
---@return Source[] read
---@return table homes
function t1.fields(source, precision)
  local file, read = sections.of_file(source), { source }
  local constants = { ProblemSize = problem_size(file) }
  local parameters, constraints = read_space(file, constants)
  local kernel, lists = file:child("KernelSpecification"), collections.merge(parameters, constants)
  local opencl, name = kernel_file(kernel), kernel:get("KernelName", "string")
  local options = table.concat(strings(kernel, "CompilerOptions"), " ")
  local axes = collections.map(AXES, function(_, place) return read_axis(kernel, place, lists) end)
  local fields, passed = arguments.read(kernel, lists, read)
  local function launch(p)
    local names, step = names_for(constants, p), { kernel = name, group = {}, groups = {} }
    for place, shape in ipairs(axes) do step.group[place], step.groups[place] = shape(names) end
    step.arguments = collections.map(passed, function(each)
      return type(each) == "function" and plan.vocabulary(precision).local_memory(each(names)) or each.name
    end)
    return step
  end
  return collections.merge(fields, {
    sizes = {}, parameters = parameters, constraints = constraints, source = opencl,
    launch = errors.place(launch, kernel:where("LocalSize")),
    options = options ~= "" and function() return options end or nil,
  }), read, {}
end

return t1
