-- Bundles: the user's rows with their variants, where the library finds them. They are a cache of the store.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json = require "native.json"
local library = require "native.library"
local precisions = require "gen.number.precision"
local sexpr = require "gen.base.sexpr"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local table_entries = require "gen.emit.table_entries"

local bundle = {}

---Entries as the tree that runtime/lib/core/bundle.c reads.
---@param spec Spec
---@param entries Entry[]
---@param first_text string an interface, where the reader has none
---@return any[]
function bundle.tree(spec, entries, first_text)
  local plans, plan_number = table_entries.distinct(entries, "plan")
  local sources, source_number = table_entries.distinct(entries, "source")
  local rows = collections.map(entries, function(entry)
    local device, variant = entry.device, entry.variant
    return {
      entry.role, device.type, device.vendor, device.architecture, device.name, entry.modes, entry.sizes,
      variant.parameters,
      entry.note, plan_number[variant.plan], #plans + source_number[variant.source],
    }
  end)
  local texts = collections.append(collections.append({ "texts", first_text }, plans), sources)
  return { "table", table_entries.FORMAT, spec.name, spec.precision.name, spec.stamp, texts, sexpr.list("rows", rows) }
end

---The user's rows for a spec.
---@param rows StoredRow[]
---@param spec Spec
---@return StoredRow[]
function bundle.rows_of(rows, spec)
  local spec_file, precision_file = stores.file_of(spec.source), stores.file_of(spec.precision.source)
  return collections.filter(rows, function(row)
    return row.kernel == spec.name and row.precision == spec.precision.name and row.spec_file == spec_file
      and row.precision_file == precision_file
  end)
end

---@param rows StoredRow[] of one spec in one precision
---@return Spec? spec unless its bundle already had these rows
local function write(rows)
  local first = rows[1]
  local precision = precisions.load(first.precision_file ~= "" and first.precision_file or first.precision)
  local spec = errors.check(specs.load(first.spec_file ~= "" and first.spec_file or first.kernel, precision))
  -- The user's spec may have the name of a shipped one, or of another of theirs.
  local own = first.spec_file .. first.precision_file
  local path = ("%s/bundles/%s.%s.%sbundle"):format(stores.home(), spec.name, precision.name,
    own == "" and "" or files.hash(own) .. ".")
  local rows_hash = files.hash(spec.hash .. json.encode(rows))
  local stamp, stamped_rows = library.bundle_stamp(path)
  if stamp == spec.stamp and stamped_rows == rows_hash then return end
  local entries = collections.map(db_rows.merge({}, rows), function(row)
    local entry, reason = table_entries.from_row(spec, row)
    if not entry then
      io.stderr:write(
        ("hone: a row of %s in %s no longer fits, and is not used: %s\n"):format(spec.name, precision.name, reason))
    end
    return entry
  end)
  errors.check(library.write_checksummed(path, sexpr.write(bundle.tree(spec, entries, rows_hash))))
  return spec
end

---Another tuner may add a row while we write, and its bundle be replaced by ours. So whoever writes looks again.
---@param store Store
---@param rows StoredRow[] of one spec in one precision
local function refresh_one(store, rows)
  local spec = write(rows)
  if not spec then return end
  local latest = bundle.rows_of(store:rows(), spec)
  if #latest > 0 and json.encode(latest) ~= json.encode(rows) then return refresh_one(store, latest) end
end

---Remakes each bundle that is missing or damaged, or whose spec or rows have changed.
---@param store Store
---@param spec Spec? the one spec to attend to; its failure is then an error
function bundle.refresh(store, spec)
  if spec then return refresh_one(store, bundle.rows_of(store:rows(), spec)) end
  local groups = {}
  for _, row in ipairs(store:rows()) do
    local key = table.concat({ row.kernel, row.precision, row.spec_file, row.precision_file }, "\0")
    groups[key] = collections.append(groups[key] or {}, { row })
  end
  -- A spec that has gone, or is being edited, must not get in the way of commands about others.
  for _, rows in collections.sorted(groups) do errors.attempt(refresh_one, store, rows) end
end

return bundle
