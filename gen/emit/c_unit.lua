-- Writes a unit of generated C: a header, the entry points, and a database file and the OpenCL of each table.
local choose_struct = require "gen.emit.choose_struct"
local collections = require "gen.base.collections"
local entry_points = require "gen.emit.entry_point"
local files = require "gen.base.files"
local interface = require "gen.emit.interface"
local schemas = require "gen.base.schema"
local spec_files = require "gen.spec.spec"
local table_entries = require "gen.emit.table_entries"
local template = require "gen.base.template"

local c_unit = {}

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
    literal = literal, chunks = chunks, comment = comment, table_name = table_name, FORMAT = table_entries.FORMAT,
  }
  return template.render(source, collections.merge(helpers, names)) .. "\n"
end

---@class Unit
---@field name string of its files
---@field prefix string of its functions
---@field specs Spec[] those that get entry points
---@field entries fun(spec: Spec): Entry[]
---@field precisions Precision[]? descriptors to define; only the library's own unit has them
---@field runtime_header string? one to include in place of the installed ones

---@param unit Unit
---@param spec Spec
---@param outputs table<string, string>
local function add_table(unit, spec, outputs)
  local entries, searched, folder = unit.entries(spec), {}, unit.name .. "-tables/" .. table_name(spec)
  for _, entry in ipairs(entries) do searched[entry.modes] = searched[entry.modes] or entry.role == "candidate" end
  local sources, source_number = table_entries.distinct(entries, "source")
  local plans, plan_number = table_entries.distinct(entries, "plan")
  for number, source in ipairs(sources) do outputs[("%s/source_%d.cl"):format(folder, number)] = source end
  outputs[folder .. ".h"] = render("table.h", {
    spec = spec, entries = entries, interface = interface.write(spec, searched),
    sources = sources, source_number = source_number, plans = plans, plan_number = plan_number,
  })
end

-- What an entry point's own parameters, C, C++ and their headers use, but a spec may too.
local TAKEN = {}
for name in ([[handle queue wait_count wait_list event choice hone_arguments hone_call linux unix I complex errno
  auto bool break case char const default double enum extern float inline int long register restrict short signed
  sizeof static struct switch typedef union unsigned void volatile EOF NULL
  alignas alignof and and_eq bitand bitor catch class compl concept constexpr decltype delete explicit export friend
  mutable namespace new noexcept not not_eq nullptr operator or or_eq protected public requires template this throw
  try typeid typename using virtual xor xor_eq]]):gmatch("%S+") do
  TAKEN[name] = true
end

---@param name string
---@return string
local function c_name(name)
  return TAKEN[name] and name .. "_" or name
end

---A routine's parameters as lines of C, with a buffer and its companions kept together.
---@param formals Formal[]
---@param scalar_type string? in place of each scalar's own
---@return string
local function declare(formals, scalar_type)
  local lines, previous = {}, nil
  for _, formal in ipairs(formals) do
    local c_type = formal.kind == "scalar" and scalar_type or formal.c_type .. " "
    local declaration = c_type .. c_name(formal.name) .. ","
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

---The modes and sizes as C parameters, each followed by a comma.
---@param spec Spec
---@return string
local function problem_formals(spec)
  return table.concat(collections.map(spec.signature, function(item)
    local mode = spec.declared_modes[item]
    local c_type = mode and (mode.c_type or "int") or spec.sizes[item] and "size_t"
    return c_type and ("%s %s, "):format(c_type, c_name(item --[[@as string]]))
  end))
end

---@class Family a spec in all the unit's precisions
---@field name string
---@field specs Spec[]
---@field by_precision boolean whether its functions are named by precision, or take one
---@field routines table<string, { routine: Routine, typed: { spec: Spec, routine: Routine }[] }>

---@param specs Spec[]
---@return table<string, Family>
local function group_families(specs)
  local families = {}
  for _, spec in ipairs(specs) do
    local family = families[spec.name] or { name = spec.name, specs = {}, routines = {} }
    families[spec.name] = family
    table.insert(family.specs, spec)
    family.by_precision = family.by_precision or spec.has_prefixed_names or spec.precision.name ~= "single"
    for _, each in ipairs(entry_points.all(spec)) do
      family.routines[each.name] = family.routines[each.name] or { routine = each, typed = {} }
      table.insert(family.routines[each.name].typed, { spec = spec, routine = each })
    end
  end
  return families
end

---@param unit Unit
---@param outputs table<string, string> its tables
---@return table names for the templates of its header and C file
local function unit_names(unit, outputs)
  local names = {
    unit = unit, prefix = unit.prefix, specs = spec_files.with_callees(unit.specs),
      families = group_families(unit.specs),
    declare = declare, c_name = c_name, problem_formals = problem_formals, constants = choose_struct.constants,
  }
  function names.typed_name(spec, name)
    return unit.prefix .. (names.families[spec.name].by_precision and spec.precision.prefix or "") .. name
  end
  function names.choose(kind, family)
    return (render("choose." .. kind, collections.merge(names, {
      family = family, size_names = family.specs[1].size_names, fields = choose_struct.fields(family.specs),
    })):gsub("\n$", ""))
  end
  function names.tables_hash()
    return files.hash(table.concat(collections.map(collections.keys(outputs), function(path) return outputs[path] end)))
  end
  return names
end

---The whole unit.
---@param unit Unit
---@param folder string
---@return table<string, string> text by path
function c_unit.unit(unit, folder)
  local outputs, by_path = {}, {}
  for _, spec in ipairs(unit.specs) do
    if spec.order_in_doubt then schemas.fail(spec.source, "sizes", "%s", spec.order_in_doubt) end
  end
  for _, spec in ipairs(spec_files.with_callees(unit.specs)) do add_table(unit, spec, outputs) end
  local names = unit_names(unit, outputs)
  outputs[unit.name .. ".h"], outputs[unit.name .. ".c"] = render("unit.h", names), render("unit.c", names)
  for path, text in pairs(outputs) do by_path[folder .. "/" .. path] = text end
  return by_path
end

return c_unit
