local bundle = require "runtime.tune.bundle"
local catalogue = require "gen.catalogue"
local db = require "gen.db"
local emit = require "gen.emit"
local judges = require "gen.judge"
local mistake = require "gen.mistake"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local sandbox = require "gen.sandbox"
local scope = require "runtime.tune.scope"
local spaces = require "gen.space"
local stores = require "runtime.tune.store"
local tables = require "gen.tables"
local target = require "runtime.cli.target"
local variants = require "gen.variant"

local MAX_CANDIDATES = 20000

---@param spec Spec
---@param modes Values
---@param pinned Values
---@return Report
local function print_variant(spec, modes, pinned)
  local forms = scope.pinned_forms(spec, pinned) or spec.forms
  local form = target.usable(spaces.new(forms, modes, { pinned = pinned })).subspaces[1].form
  local variant = variants.expand(spec, modes, target.usable(variants.default_values(form, modes, pinned)))
  local title = table.concat({ spec.name, spec.precision.name, variant.parameters, tables.assignments(modes) }, " ")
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
  local forms = scope.pinned_forms(spec, pinned) or spec.forms
  for _, modes in ipairs(given.mode and { target.usable(spec:complete_modes(given.mode)) } or spec:all_modes()) do
    local space = target.usable(spaces.new(forms, modes, { pinned = pinned }))
    if #found + math.min(given.candidates, space.listed and #space or math.huge) > MAX_CANDIDATES then
      mistake.usage("a table is limited to %d candidates; ask for fewer, or narrow the space with --set or --mode",
        MAX_CANDIDATES)
    end
    tables.append(found, catalogue.candidates(spec, modes, forms, pinned, given.candidates))
  end
  return found
end

---@param spec Spec
---@param given table
---@return Report
local function write_unit(spec, given)
  if not given.no_verify then judges.demand(spec) end
  local tuned = stores.exists() and stores.open():rows() or {}
  local paths = emit.unit({
    name = spec.name, prefix = given.prefix or "tuned_", specs = { spec },
    entries = function(each)
      local entries = catalogue.entries(each, db.merge(db.shipped(), bundle.rows_of(tuned, each)))
      return tables.append(entries, each == spec and given.candidates and candidates(spec, given) or {})
    end,
  }, given.output)
  return { text = table.concat(paths, "\n") .. "\n", data = { files = paths } }
end

---@type Command
return {
  summary = "Print one variant's OpenCL, or write a kernel's sources and C tables",
  operand = "KERNEL",
  options = {
    options.common.precision, options.common.mode, options.common.set,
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
      read = function(text) return sandbox.is_identifier(text) and text or nil, "the start of a C name" end,
    },
    tables.merge(options.common.no_verify, { help = "with -o, accept a spec that has no reference" }),
  },
  run = function(given)
    local spec = target.spec(given)
    if given.output and (given.set or given.mode) and not given.candidates then
      mistake.usage("-o writes every row in every mode; --set and --mode narrow only --candidates")
    end
    if given.output then return write_unit(spec, given) end
    if given.candidates or given.prefix then mistake.usage("--candidates and --prefix go with -o DIR") end
    return print_variant(spec, target.usable(spec:complete_modes(given.mode or {})), given.set or {})
  end,
}
