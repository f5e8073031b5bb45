-- Writes a unit of generated C: a header, the entry points, and a database file and the OpenCL of each table.
local catalogue = require "gen.catalogue"
local files = require "gen.files"
local interface = require "gen.interface"
local routine = require "gen.routine"
local tables = require "gen.tables"
local template = require "gen.template"

local emit = {}

-- C promises string literals of only 4095 characters, and each costs a pointer and its relocation.
local MAX_LITERAL, MIN_LITERAL = 4000, 100

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["?"] = "\\?" }

---@param text string
---@return string
local function literal(text)
  -- Only a doubled question mark can start a trigraph.
  local special = text:find("??", 1, true) and '[%c"\\?\128-\255]' or '[%c"\\\128-\255]'
  return '"' .. text:gsub(special, function(byte) return escapes[byte] or ("\\%03o"):format(byte:byte()) end) .. '"'
end

---The initialisers of an array of strings that together are `text`, laid out line for line. Each paragraph starts a
---string, as variants have many in common and compilers store equal strings once.
---@param text string
---@return string
local function chunks(text)
  local lines, length = {}, 0
  for line in text:gmatch("[^\n]*\n?") do
    for start = 1, #line, MAX_LITERAL do
      local piece = line:sub(start, start + MAX_LITERAL - 1)
      if length + #piece > MAX_LITERAL or piece == "\n" and length > MIN_LITERAL then
        lines[#lines], length = lines[#lines] .. ",", 0
      end
      lines[#lines + 1], length = literal(piece), length + #piece
    end
  end
  return (#lines > 0 and table.concat(lines, "\n") or '""') .. ",\nNULL"
end

---@param text string
---@return string
local function comment(text)
  return "/* " .. text:gsub("%*/", "* /"):gsub("/%*", "/ *"):gsub("%?%?", "? ?"):gsub("\n", "\n * ") .. " */"
end

---@param spec Spec
---@return string
local function table_name(spec)
  return spec.name .. "_" .. spec.precision.name:gsub("-", "_")
end

---@param name string
---@param names table
---@return string
local function render(name, names)
  local source = assert(files.shipped("templates/c/" .. name .. ".tpl"))
  local helpers = {
    literal = literal, chunks = chunks, comment = comment, table_name = table_name, FORMAT = catalogue.FORMAT,
  }
  return template.render(source, tables.merge(helpers, names)) .. "\n"
end

---@class Unit
---@field name string of its files
---@field prefix string of its functions
---@field specs Spec[] those that get entry points
---@field entries fun(spec: Spec): Entry[]
---@field precisions Precision[]? descriptors to define

---@param unit Unit
---@param spec Spec
---@param outputs table<string, string>
local function add_table(unit, spec, outputs)
  local entries, searched, folder = unit.entries(spec), {}, unit.name .. "-tables/" .. table_name(spec)
  for _, entry in ipairs(entries) do searched[entry.modes] = searched[entry.modes] or entry.role == "candidate" end
  local sources, source_number = catalogue.distinct(entries, "source")
  local plans, plan_number = catalogue.distinct(entries, "plan")
  for number, source in ipairs(sources) do outputs[("%s/source_%d.cl"):format(folder, number)] = source end
  outputs[folder .. ".h"] = render("table.h", {
    spec = spec, entries = entries, interface = interface.write(spec, searched),
    sources = sources, source_number = source_number, plans = plans, plan_number = plan_number,
  })
end

-- What an entry point's own parameters, C++ and the C headers use, but OpenCL C leaves free.
local TAKEN = {}
for name in ([[handle queue wait_count wait_list event hone_arguments hone_call linux unix I complex errno
  alignas alignof and and_eq bitand bitor catch class compl concept constexpr decltype delete explicit export friend
  mutable namespace new noexcept not not_eq nullptr operator or or_eq protected public requires template this throw
  try typeid typename using virtual xor xor_eq]]):gmatch("%S+") do
  TAKEN[name] = true
end

---@param formal Formal
---@return string
local function c_name(formal)
  return TAKEN[formal.name] and formal.name .. "_" or formal.name
end

---A routine's parameters as lines of C, with a buffer and its companions kept together.
---@param formals Formal[]
---@param scalar_type string? in place of each scalar's own
---@return string
local function declare(formals, scalar_type)
  local lines, previous = {}, nil
  for _, formal in ipairs(formals) do
    local c_type = formal.kind == "scalar" and scalar_type or formal.c_type .. " "
    local declaration = c_type .. c_name(formal) .. ","
    local follows_number = previous and formal.kind ~= "buffer" and previous.item == previous.name
    if previous and previous.item == formal.item or follows_number and #lines[#lines] < 72 then
      lines[#lines] = lines[#lines] .. " " .. declaration
    else
      lines[#lines + 1] = declaration
    end
    previous = formal
  end
  lines[#lines + 1] = "cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *event"
  return table.concat(lines, "\n")
end

---@class Family a spec in all the unit's precisions
---@field name string
---@field specs Spec[]
---@field routines table<string, { routine: Routine, typed: { spec: Spec, routine: Routine }[] }>

---@param specs Spec[]
---@return table<string, Family>
local function group_families(specs)
  local families = {}
  for _, spec in ipairs(specs) do
    local family = families[spec.name] or { name = spec.name, specs = {}, routines = {} }
    families[spec.name] = family
    table.insert(family.specs, spec)
    for _, each in ipairs(routine.all(spec)) do
      family.routines[each.name] = family.routines[each.name] or { routine = each, typed = {} }
      table.insert(family.routines[each.name].typed, { spec = spec, routine = each })
    end
  end
  return families
end

---The specs and all that they call, each after its callees.
---@param specs Spec[]
---@return Spec[]
function emit.with_callees(specs)
  local ordered = {}
  local function visit(spec)
    if tables.index_of(ordered, spec) then return end
    for _, callee in tables.sorted(spec.callees) do visit(callee) end
    ordered[#ordered + 1] = spec
  end
  for _, spec in ipairs(specs) do visit(spec) end
  return ordered
end

---Writes the whole unit into a folder, or nothing.
---@param unit Unit
---@param folder string
---@return string[] paths of the header and the C file
function emit.unit(unit, folder)
  local outputs, all = {}, emit.with_callees(unit.specs)
  for _, spec in ipairs(all) do add_table(unit, spec, outputs) end
  local names = { unit = unit, specs = all, families = group_families(unit.specs), declare = declare, c_name = c_name }
  outputs[unit.name .. ".h"], outputs[unit.name .. ".c"] = render("unit.h", names), render("unit.c", names)
  local by_path = {}
  for path, text in pairs(outputs) do by_path[folder .. "/" .. path] = text end
  files.write_all(by_path)
  return { folder .. "/" .. unit.name .. ".h", folder .. "/" .. unit.name .. ".c" }
end

return emit
