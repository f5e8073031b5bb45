-- CLBlast's C++ tables of parameters, in all three layouts. They are read as nested braces, and nothing is compiled.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"
local files = require "gen.base.files"
local precisions = require "gen.number.precision"

local clblast_table = {}

local MAX_DEPTH = 20

-- A table has no sizes; it comes from these, the tuners' own.
local SIZES = {
  xaxpy = { n = 4194304 }, xdot = { n = 2097152 }, xger = { m = 1024, n = 1024 }, xgemv = { m = 2048, n = 2048 },
  xgemm = { m = 1024, n = 1024, k = 1024 },
}

local ESCAPES = { n = "\n", t = "\t", r = "\r", ["\n"] = "" }

---@param text string
---@param position integer after the opening quotation mark
---@return string? value
---@return integer position after the closing one
local function string_at(text, position)
  local parts = {}
  while true do
    local plain, stop, after = text:match('^([^"\\\n]*)(["\\])()', position)
    if not plain then return nil, position end
    parts[#parts + 1] = plain
    if stop == '"' then return table.concat(parts), after end
    local octal, hexadecimal = text:match("^[0-7][0-7]?[0-7]?", after), text:match("^x%x%x?", after)
    local escape = octal or hexadecimal or text:sub(after, after)
    local code = octal and tonumber(octal, 8) or hexadecimal and tonumber(hexadecimal:sub(2), 16)
    parts[#parts + 1], position = code and string.char(code % 256) or ESCAPES[escape] or escape, after + #escape
  end
end

---@param product string such as 384*384*384
---@return integer?
local function number_of(product)
  local value = 1.0
  for factor in product:gmatch("%d+") do value = value * tonumber(factor) end
  return math.tointeger(value)
end

---Braces become lists with their `line`, which hold strings, numbers, lists, and constants as `{ constant = NAME }`.
---@param source Source
---@return table
local function parse(source)
  local text, position, line, open = source.text, 1, 1, { {} }
  local function fail(...) errors.fail("%s:%d: %s", source.path, line, string.format(...)) end
  local function add(item) table.insert(open[#open], item) end
  while position <= #text do
    local first = text:sub(position, position)
    local after = text:match("^//[^\n]*()", position) or text:match("^#[^\n]*()", position)
      or text:match("^/%*.-%*/()", position) or text:match("^%s+()", position)
    if after then
      line = line + select(2, text:sub(position, after - 1):gsub("\n", ""))
    elseif first == '"' then
      local value
      value, after = string_at(text, position + 1)
      value = value or fail("a string does not end") --[[@as string]]
      add(utf8.len(value) and not value:find("\0", 1, true) and value or fail("a string is not UTF-8"))
    elseif first == "{" then
      if #open > MAX_DEPTH then fail("braces are nested more than %d deep", MAX_DEPTH) end
      open[#open + 1] = { line = line }
    elseif first == "}" then
      if #open == 1 then fail("this brace closes nothing") end
      add(table.remove(open))
    elseif first:find("[%d-]") then
      after = text:match("^%-?[%d* ]*()", position)
      add(first ~= "-" and number_of(text:sub(position, after - 1)) or fail("a value is out of range"))
    elseif first:find("[%a_]") then
      after = text:match("^[%w_]+()", position)
      local constant = text:match("^k%u%w*", position)
      if constant then add { constant = constant } end
    end
    position = after or position + 1
  end
  if #open > 1 then fail("the file is cut short; the brace on line %d is not closed", open[#open].line) end
  return open[1]
end

---@class Braces: table
---@field line integer

---@param path string
---@param list Braces
---@param index integer
---@param kind string
---@param what string
---@return any
local function item(path, list, index, kind, what)
  local value = list[index]
  local found = type(value) == "table" and (value.constant and "constant" or "list") or type(value)
  if found ~= kind then errors.fail("%s:%d: expected %s", path, list.line, what) end
  return kind == "constant" and value.constant or value
end

---The lists in a list's last item.
---@param path string
---@param list Braces
---@param what string
---@return Braces[]
local function members(path, list, what)
  local last = item(path, list, #list, "list", what)
  return collections.map(last, function(_, index) return item(path, last, index, "list", what) end)
end

---@param path string
---@param device Braces
---@param names Braces? absent in the oldest layout, where each value comes with its name
---@return Values
local function parameters_of(path, device, names)
  local values = {}
  for index in ipairs(names or {}) do
    values[item(path, names --[[@as Braces]], index, "string", "a parameter's name")] =
      item(path, item(path, device, 2, "list", "values"), index, "number", "a value for each parameter")
  end
  for _, pair in ipairs(names and {} or members(path, device, "parameters")) do
    values[item(path, pair, 1, "string", "a parameter's name")] = item(path, pair, 2, "number", "its value")
  end
  return values
end

---@param name string
---@return string
local function unless_default(name)
  return name:match("^%s*default%s*$") and "" or name
end

---@param path string
---@param device Braces
---@return string
local function name_of(path, device)
  if fields.at(device, 1, "constant") == "kDeviceNameDefault" then return "" end
  local holder = fields.at(device, 1, "line") and device[1] or device
  return unless_default(item(path, holder, 1, "string", "a device's name"))
end

---Since 1.1, a vendor's devices are grouped by architecture, and their names are not bare strings.
---@param path string
---@param vendor Braces
---@param visit fun(identity: Identity, device: Braces)
local function each_device(path, vendor, visit)
  local kind = item(path, vendor, 1, "constant", "a type of device"):gsub("^kDeviceType", ""):gsub("^All$", "")
  local maker = unless_default(item(path, vendor, 2, "string", "a vendor"))
  for _, member in ipairs(members(path, vendor, "devices")) do
    local is_group = type(fields.at(member, 2, 1, 1)) == "table"
    for _, device in ipairs(is_group and members(path, member, "devices") or { member }) do
      local name = name_of(path, device)
      -- AMD's driver names a device by its architecture, and the older tables kept that name.
      local architecture = is_group and unless_default(item(path, member, 1, "string", "an architecture"))
        or maker == "AMD" and kind == "GPU" and name:match("^%w+$")
      visit(fields.device(kind, maker, architecture, name), device)
    end
  end
end

---@param name string such as XgemmDirect or kComplexSingle
---@param separator string
---@return string
local function words_of(name, separator)
  return (name:gsub("(%l)(%u)", "%1" .. separator .. "%2"):lower())
end

---@param path string
---@param entry Braces
---@param sink Sink
local function read_entry(path, entry, sink)
  local kernel = words_of(entry[1], "_")
  local precision = precisions.find(words_of(entry[2].constant:sub(2), "-"))
    or errors.fail("%s:%d: unknown precision %s", path, entry.line, entry[2].constant)
  local names = #entry > 3 and item(path, entry, 3, "list", "the parameters' names") or nil
  for _, vendor in ipairs(members(path, entry, "vendors")) do
    each_device(path, vendor, function(identity, device)
      sink.row {
        device = identity, kernel = kernel, precision = precision.name, modes = {}, sizes = SIZES[kernel] or {},
        parameters = parameters_of(path, device, names),
      }
    end)
  end
end

---@param path string
---@param sink Sink
function clblast_table.read(path, sink)
  local source, entries = errors.check(files.on_disk(path)), 0
  local function search(list)
    if list.line and type(list[1]) == "string" and fields.at(list, 2, "constant") then
      entries = entries + 1
      return read_entry(path, list, sink)
    end
    for _, each in ipairs(list) do
      if type(each) == "table" then search(each) end
    end
  end
  search(parse(source))
  if entries == 0 then
    errors.fail("%s:%d: the file ends without a table", path, select(2, source.text:gsub("\n", "")) + 1)
  end
end

return clblast_table
