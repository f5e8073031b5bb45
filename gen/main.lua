-- hone-gen FOLDER: writes the tables and entry points of every shipped spec in every shipped precision.
-- A cross build asks for its --version, and for the --sources that it embeds.
local c_unit = require "gen.emit.c_unit"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local embedded = require "native.embedded"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"
local table_entries = require "gen.emit.table_entries"

---@return Spec[]
local function shipped_specs()
  local all, exists = {}, {}
  for _, name in ipairs(specs.names()) do
    for _, precision in ipairs(precisions.all()) do
      local spec, lacking = specs.load(name, precision)
      if not spec then io.stderr:write(("hone-gen: skipping %s in %s: %s\n"):format(name, precision.name, lacking)) end
      all[#all + 1], exists[name .. " in " .. precision.name] = spec, spec ~= nil
    end
  end
  for _, row in ipairs(db_rows.shipped()) do
    local wanted = row.kernel .. " in " .. row.precision
    if not exists[wanted] then errors.fail("%s: this row is for %s, which does not exist", row.where, wanted) end
  end
  return all
end

---@param folder string
local function write_tables(folder)
  files.write_all(c_unit.unit({
    name = "hone_routines", prefix = "hone_", specs = shipped_specs(), precisions = precisions.all(),
    entries = function(spec) return table_entries.entries(spec, db_rows.shipped()) end,
  }, folder))
end

---@param arguments string[]
---@return integer status
return function(arguments)
  return errors.main("hone-gen", function()
    local only = #arguments == 1 and arguments[1] or "-"
    if only == "--version" then
      io.stdout:write("hone-gen ", HONE_VERSION, "\n")
    elseif only == "--sources" then
      for _, text in collections.sorted(embedded) do io.stdout:write(text) end
    elseif only:match("^%-") then
      errors.usage("usage: hone-gen FOLDER | --version | --sources")
    else
      write_tables(only)
    end
  end)
end
