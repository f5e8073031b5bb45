-- Writes a unit of generated C: a header, the entry points, the tables with the text that they share, and a copy
-- of each OpenCL source for reading.
local c_text = require "gen.emit.c_text"
local choose_struct = require "gen.emit.choose_struct"
local collections = require "gen.base.collections"
local entry_points = require "gen.emit.entry_point"
local files = require "gen.base.files"
local interface = require "gen.emit.interface"
local schemas = require "gen.base.schema"
local spec_files = require "gen.spec.spec"
local table_entries = require "gen.emit.table_entries"
local template = require "gen.base.template"
local text_pool = require "gen.emit.text_pool"

local c_unit = {}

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
  return template.render(source, collections.merge(c_text, { table_name = table_name }, names)) .. "\n"
end

---@class Unit
---@field name string of its files
---@field prefix string of its functions
---@field specs Spec[] those that get entry points
---@field entries fun(spec: Spec): Entry[]
---@field refers_to fun(callee: Spec): boolean whether to use libhone's table of a callee, in place of a copy
---@field in_library boolean? whether it is part of libhone, whose specs share one header
---@field runtime_header string? one to include in place of the installed ones

---A row in words, for whoever reads its table.
---@param entry Entry
---@return string
local function describe(entry)
  local device = entry.device
  local function words(list)
    return table.concat(collections.filter(list, function(word) return word ~= "" end), " ")
  end
  local subject = words { device.type, device.vendor, device.architecture, device.name, entry.modes, entry.sizes }
  return ("%s\n%s"):format(subject == "" and "any device" or subject, words { entry.variant.parameters, entry.note })
end

---@param unit Unit
---@param spec Spec
---@param pool TextPool gains the table's text
---@param outputs table<string, string>
local function add_table(unit, spec, pool, outputs)
  local entries, searched, folder = unit.entries(spec), {}, unit.name .. "-tables/" .. table_name(spec)
  for _, entry in ipairs(entries) do searched[entry.modes] = searched[entry.modes] or entry.role == "candidate" end
  for number, source in ipairs(table_entries.distinct(entries, "source")) do
    outputs[("%s/source_%d.cl"):format(folder, number)] = source
  end
  outputs[folder .. ".h"] = render("table.h", {
    unit = unit, spec = spec, entries = entries, interface = interface.write(spec, searched), pool = pool,
    describe = describe,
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
    local c_type = formal.kind:match("^scalar") and scalar_type or formal.c_type:gsub("[^*]$", "%0 ")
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

---A precision's prefix may be another's too, or may turn one routine's name into another's, as q does with gemm.
---@param families table<string, Family>
---@param typed_name fun(spec: Spec, name: string): string
---@param prefix string
local function check_distinct(families, typed_name, prefix)
  local meanings = {}
  local function claim(c_identifier, meaning, precision)
    local earlier = meanings[c_identifier]
    if earlier then
      schemas.fail((precision.source.shipped and earlier.precision or precision).source, "prefix",
        "%s would be both %s and %s; give the precision another prefix or name", c_identifier, earlier.meaning, meaning)
    end
    meanings[c_identifier] = { meaning = meaning, precision = precision }
  end
  for _, family in collections.sorted(families) do
    for name in pairs(family.by_precision and family.routines or {}) do
      meanings[prefix .. name] = { meaning = name .. " in any precision" }
    end
  end
  for _, family in collections.sorted(families) do
    for _, spec in ipairs(family.specs) do
      claim(table_name(spec), "the table in " .. spec.precision.source.path, spec.precision)
      for name in collections.sorted(spec.routines) do
        claim(typed_name(spec, name), ("%s in %s"):format(name, spec.precision.name), spec.precision)
      end
    end
  end
end

---@param unit { name: string, prefix: string, specs: Spec[], in_library: boolean? }
---@return table names for the templates of its header and C file
local function unit_names(unit)
  local names = {
    unit = unit, prefix = unit.prefix, families = group_families(unit.specs),
    declare = declare, c_name = c_name, problem_formals = problem_formals, constants = choose_struct.constants,
  }
  function names.typed_name(spec, name)
    return unit.prefix .. (names.families[spec.name].by_precision and spec.precision.prefix or "") .. name
  end
  check_distinct(names.families, names.typed_name, unit.prefix)
  function names.choose(kind, family)
    return (render("choose." .. kind, collections.merge(names, {
      family = family, size_names = family.specs[1].size_names, fields = choose_struct.fields(family.specs),
    })):gsub("\n$", ""))
  end
  return names
end

---The specs whose tables a unit holds, each after its callees; and the names of those that it finds in libhone.
---@param unit Unit
---@return Spec[] held
---@return table<string, boolean> referred_to
local function tables_of(unit)
  local referred_to = {}
  local held = spec_files.with_callees(unit.specs, function(callee)
    referred_to[callee.name] = referred_to[callee.name] or unit.refers_to(callee) or nil
    return not unit.refers_to(callee)
  end)
  return held, referred_to
end

---A unit's files. One that is part of libhone has no header of its own.
---@param unit Unit
---@param folder string
---@return table<string, string> text by path
function c_unit.unit(unit, folder)
  local outputs, by_path, pool, names = {}, {}, text_pool.new(), unit_names(unit)
  for _, spec in ipairs(unit.specs) do
    if spec.order_in_doubt then schemas.fail(spec.source, "sizes", "%s", spec.order_in_doubt) end
  end
  names.specs, names.referred_to = tables_of(unit)
  for _, spec in ipairs(names.specs) do add_table(unit, spec, pool, outputs) end
  outputs[unit.name .. "-tables/text.h"] = render("pool.h", { unit = unit, pool = pool })
  names.tables_hash = files.hash(table.concat(collections.map(collections.keys(outputs), function(path)
    return outputs[path]
  end)))
  outputs[unit.name .. ".c"] = render("unit.c", names)
  outputs[unit.name .. ".h"] = not unit.in_library and render("unit.h", names) or nil
  for path, text in pairs(outputs) do by_path[folder .. "/" .. path] = text end
  return by_path
end

---What libhone's units share: the header of all their functions, and the list of precisions.
---@param specs Spec[]
---@param precisions Precision[]
---@param folder string
---@return table<string, string> text by path
function c_unit.library_index(specs, precisions, folder)
  local names = unit_names { name = "hone_routines", prefix = "hone_", specs = specs, in_library = true }
  return {
    [folder .. "/hone_routines.h"] = render("unit.h", names),
    [folder .. "/hone_routines.c"] = render("index.c", { precisions = precisions, families = names.families }),
  }
end

return c_unit
