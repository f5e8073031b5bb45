local c_unit = require "gen.emit.c_unit"
local collections = require "gen.base.collections"
local compiled_rows = require "runtime.cli.compiled_rows"
local db_rows = require "gen.emit.db_rows"
local depfile = require "gen.emit.depfile"
local errors = require "gen.base.errors"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local files = require "gen.base.files"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local parts = require "gen.spec.part"
local precisions = require "gen.number.precision"
local references = require "gen.spec.reference"
local schemas = require "gen.base.schema"
local spaces = require "gen.space.space"
local spec_files = require "gen.spec.spec"
local standalone = require "runtime.cli.standalone"
local table_entries = require "gen.emit.table_entries"
local target = require "runtime.cli.target"
local variants = require "gen.emit.variant"

local MAX_CANDIDATES = 20000

---@param spec Spec
---@param modes Values
---@param pinned Values
---@return Report
local function print_variant(spec, modes, pinned)
  local forms = feasible_space.pinned_forms(spec, pinned) or spec.forms
  local form = target.usable(spaces.new(forms, modes, { pinned = pinned })).subspaces[1].form
  local variant = variants.expand(spec, modes, target.usable(variants.default_values(form, modes, pinned)))
  local title = table.concat({ spec.name, spec.precision.name, variant.parameters, collections.assignments(modes) },
    " ")
  local heading = (title:gsub("%s+$", "") .. "\n" .. variant.plan):gsub("[^\n]+", "// %0")
  return {
    text = heading .. "\n\n" .. variant.source,
    data = { parameters = output.object(variant.values), source = variant.source, plan = variant.plan },
  }
end

---@param spec Spec
---@param given table
---@return Entry[]
local function candidates(spec, given)
  local pinned, found = given.set or {}, {}
  local forms = feasible_space.pinned_forms(spec, pinned) or spec.forms
  for _, modes in ipairs(given.mode and { target.usable(spec:complete_modes(given.mode)) } or spec:all_modes()) do
    local space = target.usable(spaces.new(forms, modes, { pinned = pinned }))
    if #found + math.min(given.candidates, space.listed and #space or math.huge) > MAX_CANDIDATES then
      errors.usage("a table is limited to %d candidates; ask for fewer, or narrow the space with --set or --mode",
        MAX_CANDIDATES)
    end
    collections.append(found, table_entries.candidates(spec, modes, forms, pinned, given.candidates))
  end
  return found
end

---Refuses to overwrite a file that a spec reads. A kernel can easily have a `NAME.h` of its own.
---@param specs Spec[]
---@param outputs table<string, string>
local function protect_inputs(specs, outputs)
  local inputs = {}
  for _, spec in ipairs(spec_files.with_callees(specs)) do
    for _, source in ipairs(spec.sources) do inputs[not source.shipped and files.absolute(source.path) or ""] = true end
  end
  for path in collections.sorted(outputs) do
    if inputs[files.absolute(path)] then errors.fail("%s is read by the spec, so nothing was written", path) end
  end
end

---The spec in each precision that was named, or with `all` in each that it has.
---@param given table
---@return Spec[]
local function specs_named(given)
  local seen, lacking = {}, nil
  local found = collections.map(target.precisions(given), function(precision)
    local part, reason = parts.find(given[1], precision)
    if not part and given.precision ~= "all" then errors.fail("%s", reason) end
    if not part or seen[part.spec] then lacking = reason return nil end
    if part.name ~= part.spec.name then given.set = collections.merge(part.pinned, given.set) end
    seen[part.spec] = true
    if not given.no_verify then references.check_verifiable(part.spec) end
    return part.spec
  end)
  return errors.check(found[1] and found, lacking)
end

---Every shipped spec that exists in each precision that was named.
---@param given table
---@return Spec[]
local function all_specs(given)
  if given.set or given.mode then errors.usage("--set and --mode need a particular kernel") end
  local found = {}
  for _, precision in ipairs(target.precisions(given)) do
    for _, name in ipairs(spec_files.names()) do
      local spec = precisions.ships(precision, name) and spec_files.load(name, precision)
      if spec and not collections.index_of(found, spec) then found[#found + 1] = spec end
    end
  end
  return errors.check(found[1] and found, "no shipped kernel exists in that precision")
end

---A unit refers to libhone's table of a callee, unless a copy would hold rows that libhone lacks.
---@param given table
---@param compiled table<Spec, CompiledRows>
---@return fun(callee: Spec): boolean
local function callee_rule(given, compiled)
  if given.standalone and given.callees == "refer" then errors.usage("--standalone has no libhone to refer to") end
  local wanted = given.standalone and "copy" or given.callees
  local function has_users_rows(spec)
    return #collections.filter(compiled[spec].own, function(row) return not db_rows.is_default(row) end) > 0
  end
  return function(callee)
    if wanted == "copy" or not callee:is_in_library() then return false end
    return wanted == "refer" or #collections.filter(spec_files.with_callees { callee }, has_users_rows) == 0
  end
end

---@param given table
---@return Report
local function write_unit(given)
  local is_all = given[1] == "all"
  local specs, tabled = (is_all and all_specs or specs_named)(given), {}
  local compiled = compiled_rows.choose(spec_files.with_callees(specs), given.no_verify)
  local name, folder = is_all and "all" or specs[1].name, given.output:gsub("(.)/+$", "%1")
  local outputs = c_unit.unit({
    name = name, prefix = given.prefix or "tuned_", specs = specs,
    runtime_header = given.standalone and standalone.HEADER, refers_to = callee_rule(given, compiled),
    entries = function(each)
      tabled[#tabled + 1] = compiled[each]
      local entries = table_entries.entries(each, compiled[each].rows)
      local is_searched = given.candidates and collections.index_of(specs, each)
      return collections.append(entries, is_searched and candidates(each, given) or {})
    end,
  }, folder)
  local paths = { ("%s/%s.h"):format(folder, name), ("%s/%s.c"):format(folder, name) }
  for file, text in collections.sorted(given.standalone and standalone.files() or {}) do
    if outputs[folder .. "/" .. file] then errors.fail("%s is the runtime's file; rename the spec", file) end
    paths[#paths + 1], outputs[folder .. "/" .. file] = folder .. "/" .. file, text
  end
  if given.depfile then
    outputs[given.depfile] = depfile.write({ paths[1], paths[2] }, spec_files.with_callees(specs))
  end
  protect_inputs(specs, outputs)
  -- With --depfile, write the header and the C file even if they are unchanged, or make would think them out of date.
  files.write_all(outputs, given.depfile and { paths[1], paths[2] })
  local data = collections.merge(compiled_rows.report(tabled), { files = paths })
  return { text = table.concat(paths, "\n") .. "\n", data = data }
end

---@type Command
return {
  summary = "Print one variant's OpenCL, or write a kernel's sources and C tables",
  operand = "KERNEL|all",
  examples = {
    { purpose = "Print the OpenCL of DAXPY", line = "hone gen xaxpy --precision double" },
    {
      purpose = "Write a kernel of your own, with its tuned configurations, as C files for your program",
      line = "hone gen smooth.lua -o tuned",
    },
    {
      purpose = "Write every shipped routine in a precision, as generated/all.c and all.h",
      line = "hone gen all --precision tf32",
    },
  },
  options = {
    collections.merge(options.common.precision, {
      help = options.common.precision.help .. "; with -o, a list or `all`",
    }),
    options.common.mode, options.common.set,
    {
      name = "output", letter = "o", value = "DIR", help = "write the header, C and OpenCL of all rows to this folder",
    },
    {
      name = "candidates", value = "N|all",
      help = "with -o, add candidates for hone_search, in each mode or in the one given",
      read = function(text)
        return text == "all" and math.huge or options.integer(1)(text), "a positive whole number or 'all'"
      end,
    },
    {
      name = "prefix", value = "NAME", help = "with -o, how the names of the C functions start (default: tuned_)",
      read = function(text) return schemas.is_identifier(text) and text or nil, "the start of a C name" end,
    },
    { name = "standalone", help = "with -o, also write the library as one .c and .h, to compile in place of libhone" },
    {
      name = "callees", value = "refer|copy",
      help = "with -o, use libhone's tables of the shipped specs that this one calls, or copy them "
        .. "(default: copy only those for which you have rows of your own)",
      read = function(text) return (text == "refer" or text == "copy") and text or nil, "'refer' or 'copy'" end,
    },
    { name = "depfile", value = "FILE", help = "with -o, write make's rule for what the header and C file depend on" },
    collections.merge(options.common.no_verify, {
      help = "with -o, accept a spec that has no reference, and compile in unverified rows",
    }),
  },
  run = function(given)
    if given[1] == "all" then given.output = given.output or "generated" end
    if given.output and (given.set or given.mode) and not given.candidates then
      errors.usage("-o writes every row in every mode; --set and --mode narrow only --candidates")
    end
    if given.output then return write_unit(given) end
    for _, name in ipairs { "candidates", "prefix", "standalone", "callees", "depfile" } do
      if given[name] then errors.usage("--%s goes with -o DIR", name) end
    end
    local spec = target.spec(given)
    return print_variant(spec, target.usable(spec:complete_modes(given.mode or {})), given.set or {})
  end,
}
