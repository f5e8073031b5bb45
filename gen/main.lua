-- hone-gen writes the C files of libhone's routines:
--   hone-gen FOLDER SPEC  the tables and entry points of a shipped spec and its extensions, in every precision
--   hone-gen FOLDER       the header that declares them all, and the list of precisions
-- A cross build asks for its --version, and for the --sources that it embeds.
local c_unit = require "gen.emit.c_unit"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local embedded = require "native.embedded"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local precisions = require "gen.number.precision"
local schemas = require "gen.base.schema"
local specs = require "gen.spec.spec"
local table_entries = require "gen.emit.table_entries"

---@param name string
---@param on_lacking? fun(precision: Precision, reason: string)
---@return Spec[]
local function in_every_precision(name, on_lacking)
  return collections.map(precisions.all(), function(precision)
    if not precisions.ships(precision, name) then return nil end
    local spec, lacking = specs.load(name, precision)
    if lacking and on_lacking then on_lacking(precision, lacking) end
    return spec
  end)
end

---@param precision Precision
---@param exists table<string, boolean> by "spec in precision"
local function check_shipped_in(precision, exists)
  for _, name in ipairs(precision.shipped_in or {}) do
    local spec = exists[name .. " in " .. precision.name] and specs.load(name, precision)
    if not spec then schemas.fail(precision.source, "shipped_in", "there is no %s in this precision", name) end
    for _, callee in collections.sorted(assert(spec).callees) do
      if not callee:is_in_library() then
        schemas.fail(precision.source, "shipped_in", "%s calls %s, which must be listed too", name, callee.name)
      end
    end
  end
end

---@param folder string
local function write_index(folder)
  local all, exists = {}, {}
  for _, name in ipairs(specs.names()) do collections.append(all, in_every_precision(name)) end
  for _, spec in ipairs(all) do exists[spec.name .. " in " .. spec.precision.name] = true end
  for _, precision in ipairs(precisions.all()) do check_shipped_in(precision, exists) end
  for _, row in ipairs(db_rows.shipped()) do
    local wanted = row.kernel .. " in " .. row.precision
    if not exists[wanted] then errors.fail("%s: this row is for %s, which does not exist", row.where, wanted) end
  end
  files.write_all(c_unit.library_index(all, precisions.all(), folder))
end

---A hash of all that a spec's files are made from. Make sees only that hone-gen has changed, which it does with any
---spec, so this is what spares the others.
---@param family Spec[]
---@return string
local function hash_of_inputs(family)
  local parts = collections.map(family, function(spec) return spec.hash end)
  for path, text in collections.sorted(embedded) do
    if path:find("^gen/") or path:find("^db/") or path:find("^templates/c/") then parts[#parts + 1] = path .. text end
  end
  return files.hash(table.concat(parts))
end

---An extension's sources differ little from its base's, so its tables go into the base's file and share its text.
---@param folder string
---@param name string
local function write_spec(folder, name)
  local bases, family, skipped = specs.shipped_extensions(), {}, {}
  if bases[name] then
    local note = ("/* The tables of %s are in %s.c. */\n#include <hone/table.h>\n"):format(name, bases[name])
    return files.write_all { [("%s/%s.c"):format(folder, name)] = note }
  end
  for _, member in ipairs(specs.names()) do
    local lacking, reason = {}, nil
    local function skip(precision, why) lacking[#lacking + 1], reason = precision.name, reason or why end
    if (bases[member] or member) == name then collections.append(family, in_every_precision(member, skip)) end
    skipped[#skipped + 1] = reason
      and ("hone-gen: skipping %s in %s: %s\n"):format(member, table.concat(lacking, ", "), reason)
  end
  local stem, inputs = folder .. "/" .. name, hash_of_inputs(family)
  if files.bytes(stem .. ".inputs") == inputs and files.absolute(stem .. ".c") then return end
  io.stderr:write(table.concat(skipped))
  local outputs = c_unit.unit({
    name = name, prefix = "hone_", specs = family, in_library = true,
    entries = function(spec) return table_entries.entries(spec, db_rows.shipped()) end,
    refers_to = function() return true end,
  }, folder)
  files.write_all(collections.merge(outputs, { [stem .. ".inputs"] = inputs }))
end

---@param arguments string[]
---@return integer status
return function(arguments)
  collectgarbage("generational") -- the specs and variants live to the end, so marking them again and again is waste
  return errors.main("hone-gen", function()
    local first, name = arguments[1] or "-", arguments[2]
    if first == "--version" then
      io.stdout:write("hone-gen ", HONE_VERSION, "\n")
    elseif first == "--sources" then
      for _, text in collections.sorted(embedded) do io.stdout:write(text) end
    elseif first:match("^%-") or arguments[3] then
      errors.usage("usage: hone-gen FOLDER [SPEC] | --version | --sources")
    elseif name then
      write_spec(first, name)
    else
      write_index(first)
    end
  end)
end
