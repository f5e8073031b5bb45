-- Reads a workload: a trace that the library wrote, or a list of shapes in CSV or JSON.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local csv_numbers = require "runtime.tune.formats.csv_numbers"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local forms = require "gen.spec.form"
local precisions = require "gen.number.precision"
local problems = require "runtime.tune.kernel.problem"
local specs = require "gen.spec.spec"

local workload_file = {}

local TRACE_FORMAT, MAX_PROBLEMS = 2, 100000

---@class Shape
---@field problem Problem
---@field calls number

---@class ShapeCounts
---@field spec Spec for shapes that name no kernel or precision
---@field modes Values likewise
---@field only boolean whether to leave out calls of other kernels
---@field by_text table<string, Shape>
---@field shapes Shape[]
---@field unknown table<string, boolean> kernels that are neither shipped nor `spec`

---@param tally ShapeCounts
---@param kernel string?
---@param precision_name any
---@return Spec?
local function find_spec(tally, kernel, precision_name)
  local own, precision = tally.spec, tally.spec.precision
  if precision_name and precision_name ~= precision.name then
    local named = precisions.find(tostring(precision_name))
    if not named then errors.at_caller("unknown precision '%s'", precision_name) end
    precision = named
  end
  if not kernel or kernel == own.name then
    return errors.check(specs.load(own.source.shipped and own.name or own.source.path, precision))
  end
  if tally.only then return nil end
  local spec = collections.index_of(specs.names(), kernel:lower()) and specs.load(kernel, precision)
  tally.unknown[kernel] = not spec or nil
  return spec
end

---@param tally ShapeCounts
---@param fields Values sizes and modes; perhaps a kernel, a precision and a count; anything else is ignored
---@param number_of (fun(name: string, is_whole: boolean): number?)? reads a field that is the text of a number
local function add(tally, fields, number_of)
  local spec = find_spec(tally, fields.kernel and tostring(fields.kernel) or nil, fields.precision)
  if not spec then return end
  local function number(name, is_whole)
    return fields[name] and (number_of and number_of(name, is_whole) or tonumber(fields[name]) or fields[name])
  end
  local sizes, modes, calls = {}, {}, number("calls", false) or number("count", false) or 1
  for name, default in collections.sorted(spec.sizes) do
    sizes[name] = number(name:lower(), true) or default == 1 and 1 or errors.at_caller("the size %s is missing", name)
  end
  for name in pairs(spec.declared_modes) do modes[name] = fields[name:lower()] or tally.modes[name] end
  if type(calls) ~= "number" or not (calls >= 0 and calls < math.huge) then
    errors.at_caller("the number of calls cannot be %s", calls)
  end
  local problem = problems.new(spec, assert(spec:complete_sizes(sizes)), assert(spec:complete_modes(modes)))
  if not problem:is_legal() then
    errors.at_caller("%s is not a legal problem, which needs %s", problem, problem:legality())
  end
  local text = tostring(problem)
  if not tally.by_text[text] then
    if #tally.shapes == MAX_PROBLEMS then
      errors.at_caller("a workload is limited to %d different problems", MAX_PROBLEMS)
    end
    tally.by_text[text] = { problem = problem, calls = 0 }
    table.insert(tally.shapes, tally.by_text[text])
  end
  tally.by_text[text].calls = tally.by_text[text].calls + calls
end

---@param fields table
---@return Values
local function in_lower_case(fields)
  local lowered = {}
  for name, value in pairs(fields) do lowered[tostring(name):lower()] = value ~= "" and value or nil end
  return lowered
end

---A trace may be far larger than memory, but has few different lines.
---@param tally ShapeCounts
---@param path string
---@param file file*
local function read_trace(tally, path, file)
  local counts, firsts, number = {}, {}, 0
  for placed in file:lines("L") do
    local line = placed:gsub(" | [^\n]*", "") -- how the buffers lay
    number = number + 1
    -- A last line without its end was cut short.
    if not counts[line] and line:sub(-1) == "\n" then firsts[#firsts + 1] = { line = line, number = number } end
    counts[line] = (counts[line] or 0) + 1
    if #firsts > MAX_PROBLEMS then break end
  end
  for _, first in ipairs(firsts) do
    errors.with_location(path .. ":" .. first.number, nil, function()
      local format = first.line:match("^# hone trace (%d+)")
      if format and tonumber(format) > TRACE_FORMAT then errors.at_caller("a newer Hone wrote this trace") end
      if first.line:match("^%s*#") or not first.line:match("%S") then return end
      local kernel, precision, settings = first.line:match("^(%S+) (%S+) (.-)%s*$")
      if not kernel then errors.at_caller("expected a kernel, a precision and a problem") end
      local fields = in_lower_case(forms.parse((settings:gsub(" ", ","))))
      add(tally, collections.merge(fields, { kernel = kernel, precision = precision, calls = counts[first.line] }))
    end)
  end
end

---@param tally ShapeCounts
---@param source Source
local function read_json(tally, source)
  local list = files.json(source)
  local position, line = 0, 1
  for _, item in ipairs(list) do
    local opening = source.text:find("{", position + 1, true) or position
    position, line = opening, line + select(2, source.text:sub(position + 1, opening):gsub("\n", ""))
    local where = source.path .. ":" .. line
    if type(item) ~= "table" then errors.fail('%s: expected a list of objects such as {"m": 8, "n": 8}', where) end
    errors.with_location(where, nil, add, tally, in_lower_case(item))
  end
end

---Only the sizes and the counts show the decimal mark: 1.1 in another column may be the name of a layer.
---@param sheet Sheet
---@param columns table<string, integer>
---@param spec Spec
---@return SheetNumbers
local function numbers_of(sheet, columns, spec)
  local is_whole = {}
  for name, column in pairs(columns) do
    if name == "calls" or name == "count" then is_whole[column] = false end
    for size in pairs(spec.sizes) do
      if name == size:lower() then is_whole[column] = true end
    end
  end
  return csv_numbers.new(sheet, is_whole)
end

---@param tally ShapeCounts
---@param source Source
local function read_csv(tally, source)
  local needed = collections.filter(tally.spec.size_names, function(name) return tally.spec.sizes[name] > 1 end)
  local function is_header(cells)
    local names = collections.map(cells, function(cell) return cell:lower() end)
    local found = collections.filter(needed, function(name) return collections.index_of(names, name:lower()) end)
    return #found == #needed or #names > 1 and collections.index_of(names, "kernel")
  end
  local sheet = csv.open(source.path, is_header)
  if not sheet then
    return errors.fail("%s:1: no header names the sizes of %s: %s",
      source.path, tally.spec.name, table.concat(needed, ", "))
  end
  local columns = {}
  for index, name in ipairs(sheet.header) do
    if name ~= "" and columns[name:lower()] then
      errors.fail("%s:%d: two columns are called %s", source.path, sheet.line, name)
    end
    columns[name:lower()] = index
  end
  local numbers = numbers_of(sheet, columns, tally.spec)
  for row in sheet:rows() do
    local fields = {}
    for name, column in pairs(columns) do fields[name] = row[column] ~= "" and row[column] or nil end
    errors.with_location(sheet:where(row.line), nil, add, tally, fields, function(name, is_whole)
      return numbers:at(row, columns[name], is_whole)
    end)
  end
end

---@param path string
---@param spec Spec for shapes that name no kernel or precision
---@param modes Values for shapes that name none
---@param only boolean whether to leave out calls of other kernels
---@return Shape[]
---@return string[] unknown kernels that were called, but whose specs are not at hand
function workload_file.read(path, spec, modes, only)
  local tally = { spec = spec, modes = modes, only = only, by_text = {}, shapes = {}, unknown = {} }
  local file <close> = errors.check(io.open(path, "rb"))
  if file:read(12) == "# hone trace" and file:seek("set") then
    read_trace(tally, path, file)
  else
    local source = errors.check(files.on_disk(path))
    local read = source.text:match('^%s*[[{]%s*[]"{]') and read_json or read_csv
    read(tally, source)
  end
  local called = collections.filter(tally.shapes, function(shape) return shape.calls > 0 end)
  if #called == 0 then errors.fail("%s:1: there is no call of %s", path, only and spec.name or "a known kernel") end
  return called, collections.keys(tally.unknown)
end

return workload_file
