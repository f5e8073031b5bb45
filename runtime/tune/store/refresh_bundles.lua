-- Makes the bundles follow the store, whatever has happened to either since the last command.
local bundle = require "runtime.tune.store.bundle"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local winners = require "runtime.tune.store.winners"

---Whether two rows are for the same device and problem, though the spec gained a size or a mode between them.
---@param a Row
---@param b Row
---@return boolean
local function agree(a, b)
  for _, field in ipairs { "sizes", "modes" } do
    for name, value in pairs(a[field]) do
      if b[field][name] ~= nil and tostring(b[field][name]) ~= tostring(value) then return false end
    end
  end
  return db_rows.device_key(a.device) == db_rows.device_key(b.device)
end

---@class Survey
---@field unbacked table<Bundle, table<Entry, boolean>> the entries that no row in the store stands for
---@field bundled table<StoredRow, boolean> the rows that are in the newest of their bundles

---@param rows StoredRow[]
---@param bundles Bundle[]
---@return Survey
local function survey(rows, bundles)
  local rows_in, found = {}, { unbacked = {}, bundled = {} }
  for _, row in ipairs(rows) do
    for _, name in ipairs(row.bundles) do rows_in[name] = collections.append(rows_in[name] or {}, { row }) end
  end
  for _, each in ipairs(collections.filter(bundles, bundle.is_tuners)) do
    local candidates, row_with = rows_in[each.name] or {}, {}
    for _, row in ipairs(candidates) do row_with[db_rows.key(row)] = row end
    for _, entry in ipairs(each.entries) do
      local bundled = bundle.row_of(each, entry)
      local row = row_with[db_rows.key(bundled)]
        or collections.filter(candidates, function(candidate) return agree(candidate, bundled) end)[1]
      if not row then
        found.unbacked[each] = collections.merge(found.unbacked[each], { [entry] = true })
      elseif each.name == row.bundles[#row.bundles] then
        found.bundled[row] = forms.describe(row.parameters) == entry.variant.parameters
      end
    end
  end
  return found
end

---@param row StoredRow
local function restore(row)
  local precision = precisions.load(row.precision_file ~= "" and row.precision_file or row.precision)
  winners.publish(errors.check(specs.load(row.spec_file ~= "" and row.spec_file or row.kernel, precision)))
end

---Drops what the store no longer has from all bundles, and makes those that are missing or damaged again.
---@return string[] refusals of bundles that cannot be read
return function()
  local store = stores.open()
  local rows, bundles, refusals = store:rows(), bundle.list()
  local found, done = survey(rows, bundles), {}
  if next(found.unbacked) then
    -- Again under the lock, as another tuner may have added a row meanwhile.
    store:atomically(function()
      for each, entries in pairs(survey(store:rows(), (bundle.list())).unbacked) do
        bundle.filter(each, function(entry) return not entries[entry] end)
      end
    end)
  end
  for _, row in ipairs(rows) do
    local spec_key = table.concat({ row.kernel, row.precision, row.spec_file, row.precision_file }, "\0")
    local should_serve = (row.status == "verified" or row.status == "unverified") and not winners.is_for_file(row)
    if should_serve and row.source_hash and not found.bundled[row] and not done[spec_key] then
      -- A spec that has gone, or is being edited, must not get in the way of commands about others.
      errors.attempt(restore, row)
      done[spec_key] = true
    end
  end
  return refusals
end
