-- Rows that came from elsewhere, in the table `offers`. They are values, and count only where they fit the local spec.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local stores = require "runtime.tune.store.store"

local imported_rows = {}

---The type of a device that a file does not identify. Its rows serve only as starting points.
imported_rows.UNKNOWN = "unknown"

---@class ImportedRow: Row, SpecRef
---@field origin string
---@field shipped integer
---@field verdict string?
---@field rowid integer

---Whether a row, or an experiment, was measured with a kernel of Hone's.
---@param origin string?
---@return boolean
function imported_rows.is_hones(origin)
  return origin == nil or origin == "" or origin == "Hone"
end

---Of two rows for one problem: Hone's before another tool's, and then the faster.
---@param a Row
---@param b Row
---@return boolean
function imported_rows.precedes(a, b)
  if imported_rows.is_hones(a.origin) ~= imported_rows.is_hones(b.origin) then
    return imported_rows.is_hones(a.origin)
  end
  if a.time_ms ~= b.time_ms then return (a.time_ms or math.huge) < (b.time_ms or math.huge) end
  local function text(row)
    return collections.assignments(row.parameters) .. (row.driver or "") .. (row.origin or "")
  end
  return text(a) < text(b)
end

---Those that have not failed here, the most promising first.
---@param store Store
---@param kernel string?
---@return ImportedRow[]
function imported_rows.list(store, kernel)
  local offers = collections.map(store:run([[
    SELECT rowid, * FROM offers WHERE kernel = ifnull(:kernel, kernel)
    AND ifnull(verdict, 'adopted') IN ('adopted', 'slower')]], { kernel = kernel }), stores.row_of)
  table.sort(offers, imported_rows.precedes)
  return offers
end

---The modes that stored ones stand for: all of the spec's, where another tool did not tell them apart.
---@param spec Spec
---@param modes Values
---@return Values[]
function imported_rows.modes(spec, modes)
  return next(modes) and { (spec:complete_modes(modes)) } or spec:all_modes()
end

---A row as the spec would write it, once for each of its modes in which it is valid.
---@param spec Spec
---@param row Row|ImportedRow
---@return table[] rows of the same kind
function imported_rows.fitted(spec, row)
  local sizes = spec:complete_sizes(row.sizes)
  return collections.map(sizes and imported_rows.modes(spec, row.modes) or {}, function(modes)
    local values = spec:configuration(row.parameters, modes)
    return values and collections.merge(row, { sizes = sizes, modes = modes, parameters = values })
  end)
end

---@param store Store
---@param row Row with its origin
function imported_rows.add(store, row)
  local is_known = row.device.type ~= "" and row.device.name ~= "" or db_rows.is_default(row) and not row.time_ms
  store:run([[
    INSERT INTO offers (device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes, parameters,
      time_ms, shipped, origin, source_hash, status, checks, timing)
    VALUES (:device_type, :vendor, :architecture, :device, ifnull(:driver, ''), :kernel, :precision, :modes, :sizes,
      :parameters, :time_ms, :source_hash ISNULL, :origin, ifnull(:source_hash, ''),
      ifnull(:status, iif(:source_hash ISNULL, 'unchecked', 'verified')), ifnull(:checks, ''), :timing)
    ON CONFLICT (device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes, parameters,
      shipped, origin, source_hash)
    DO UPDATE SET (time_ms, timing) = (:time_ms, :timing) WHERE :time_ms < ifnull(time_ms, 9e999)]],
    collections.merge(stores.line_of(row), { device_type = not is_known and imported_rows.UNKNOWN or nil }))
end

return imported_rows
