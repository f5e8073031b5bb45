-- What a spec's outputs are checked against: a function, a residual, a file of expected output, or a plain kernel.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local form = require "gen.spec.form"
local schemas = require "gen.base.schema"

local references = {}

references.SECONDS_FOR_TERM = 2e-5 -- what the watchdog allows a reference, beyond the usual

local Kernel = {}
local kernel_schema = { source = "string", launch = "function" }

---The function that specs call as `kernel { source =, launch = }`.
---@param fields table
---@return table
function references.kernel(fields)
  local problem = schemas.mismatch(fields, kernel_schema, "a reference kernel")
  if problem then errors.at_caller("%s", problem) end
  return setmetatable(fields, Kernel)
end

---If the spec's reference is a kernel, returns it as a form without parameters. That form is not in the space.
---@param spec Spec
---@return Form?
function references.reference_form(spec)
  local given = spec.reference
  if getmetatable(given) ~= Kernel then return nil end
  ---@cast given table
  local function launch(_, s) return given.launch(s) end
  errors.place(launch, errors.definition(given.launch))
  return form.new(spec.source, { source = given.source, launch = launch })
end

---@param given any
---@return boolean
local function is_file(given)
  return type(given) == "table" and type(given.bytes) == "string"
end

---The spec's reference or residual for an output.
---@param spec Spec
---@param output Argument
---@param key "reference"|"residual"
---@return function|DataFile|nil
function references.of(spec, output, key)
  local given = spec[key]
  if getmetatable(given) == Kernel then return nil end
  if type(given) == "table" and not is_file(given) then given = given[output.name] end
  return (type(given) == "function" or key == "reference" and is_file(given)) and given or nil
end

---Turns the spec's indices into the element's number. Vectors and arrays have no second index.
---@param buffer Argument
---@param s table
---@param at fun(number: integer, i: integer, j: integer): any
---@return function
function references.indexed(buffer, s, at)
  local rows, columns, batches = buffer:shape(s)
  local is_matrix = buffer.kind == "matrix"
  if not is_matrix then rows, columns = rows * columns, 1 end
  return function(i, j, batch)
    if not is_matrix then j, batch = 0, j end
    batch = batches > 1 and batch or 0
    if not (i and j and i >= 0 and i < rows and j >= 0 and j < columns and batch >= 0 and batch < batches) then
      errors.at_caller("%s has no element (%s%s); indices start at 0",
        buffer.name, i, is_matrix and ", " .. tostring(j) or "")
    end
    return at(i + rows * (j + columns * batch), i, j)
  end
end

---@param spec Spec
---@return Argument[]
local function outputs(spec)
  return collections.filter(spec.arguments, function(each) return each.access ~= "in" end)
end

---@param spec Spec
---@param buffer Argument
---@return boolean whether a file says what it should hold
function references.is_from_file(spec, buffer)
  return buffer.access ~= "in" and is_file(references.of(spec, buffer, "reference"))
end

---Whether any input or expected output comes from a file. If so, the spec can be checked at only one problem.
---@param spec Spec
---@return boolean
function references.has_files(spec)
  return #collections.filter(spec.arguments, function(each)
    return is_file(each.contents) or references.is_from_file(spec, each)
  end) > 0
end

---@param spec Spec
---@param given table
local function check_tolerances(spec, given)
  local names = collections.map(outputs(spec), function(each) return each.name end)
  local valid = collections.filter(names, function(name) return math.type(given[name]) and given[name] >= 0 end)
  if #valid ~= #names or #collections.keys(given) ~= #names then
    schemas.fail(spec.source, "tolerance", "a table of tolerances has a number, from 0, for each of %s",
      table.concat(names, ", "))
  end
end

---@param spec Spec
function references.check_declared(spec)
  if #outputs(spec) == 0 then
    schemas.fail(spec.source, "arguments", "no argument is an output: mark one with output() or inout()")
  end
  if is_file(spec.reference) and #outputs(spec) > 1 then
    schemas.fail(spec.source, "reference", "with several outputs, 'reference' gives each its own file, by name")
  end
  if type(spec.tolerance) == "table" then check_tolerances(spec, spec.tolerance --[[@as table]]) end
  local from_file = collections.filter(spec.arguments, function(each) return references.is_from_file(spec, each) end)
  for _, each in ipairs(from_file[1] and spec.arguments or {}) do
    if each.access ~= "out" and not (each.contents or each.constant) then
      errors.fail("%s: %s is random, so no file can say what %s should hold; fill it from a file, a function or "
        .. "a number", each.where, each.name, from_file[1].name)
    end
  end
end

---Refuses a spec whose results could not be verified.
---@param spec Spec
function references.check_verifiable(spec)
  for _, output in ipairs(spec.reference_form and {} or outputs(spec)) do
    if not (references.of(spec, output, "reference") or references.of(spec, output, "residual")) then
      schemas.fail(spec.source, "reference", "%s must say what %s should hold; to go without, give --no-verify",
        spec.source.path:match("%.lua$") and "a 'reference' or a 'residual'" or "ReferenceArguments", output.name)
    end
  end
end

return references
