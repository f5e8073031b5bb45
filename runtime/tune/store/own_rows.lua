-- The rows that a spec has besides the shipped ones: the user's winners and, for a spec of the user's, the rows in the
-- file beside it and imported ones. Each counts only if it was checked with the source as it is now.
local borrowed_rows = require "gen.emit.borrowed_rows"
local bundle = require "runtime.tune.store.bundle"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local default_rows = require "runtime.tune.store.default_rows"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local imported_rows = require "runtime.tune.store.imported_rows"
local merge_rows = require "runtime.tune.store.merge_rows"
local stores = require "runtime.tune.store.store"
local winners = require "runtime.tune.store.winners"

local own_rows = {}

---@class OwnRow: Row complete, unless it does not fit the spec
---@field kept_in "store"|"file"|"import"|"search"
---@field state "verified"|"unverified"|"stale"|"withdrawn"|"unfit" a stale row must be checked again
---@field reason string? why it is withdrawn or does not fit

---@param spec Spec
---@param row Row
---@param kept_in string
---@param stored StoredRow[]
---@return OwnRow
local function assess(spec, row, kept_in, stored)
  local entry, reason = winners.entry(spec, row)
  if not entry then return collections.merge(row, { kept_in = kept_in, state = "unfit", reason = reason }) end
  local own = collections.merge(spec:complete_row(row), { kept_in = kept_in })
  local withdrawal = winners.withdrawal_of(spec, own, stored)
  own.state = withdrawal and "withdrawn" or winners.is_current(spec, row) and (row.status or "verified") or "stale"
  own.reason = withdrawal and withdrawal.checks
  return own
end

---A row of the file beside the spec, with the outcome of any later check of it on this machine.
---@param spec Spec
---@param row Row
---@param stored StoredRow[]
---@return OwnRow
local function assess_file_row(spec, row, stored)
  local own = assess(spec, row, "file", stored)
  for _, later in ipairs(own.state ~= "verified" and collections.filter(stored, winners.is_for_file) or {}) do
    if db_rows.key(later) == db_rows.key(own) and forms.describe(later.parameters) == forms.describe(own.parameters)
      and winners.is_current(spec, later) then
      local outcome = { source_hash = later.source_hash, status = later.status, checks = later.checks }
      return assess(spec, collections.merge(row, outcome), "file", stored)
    end
  end
  return own
end

---An imported row that Hone has never checked, such as another tool's, is like a winner of --no-verify.
---@param spec Spec
---@param row Row
---@param stored StoredRow[]
---@return OwnRow
local function assess_import(spec, row, stored)
  local entry = not row.source_hash and winners.entry(spec, row)
  local unverified = entry and { status = "unverified", source_hash = winners.source_hash(spec, entry.variant) } or nil
  return assess(spec, collections.merge(row, unverified), "import", stored)
end

---Of two rows for one problem, the one with the higher rank counts.
---@param row OwnRow
---@return integer
local function rank(row)
  if row.state == "withdrawn" or row.state == "unfit" then return 0 end
  return (row.status == "unverified" and 1 or 3) + (row.state == "stale" and 0 or 1)
end

---The imported rows that may be the spec's, and have not been tried here. Those that won here are among the winners.
---@param spec Spec
---@return Row[]
local function untried_imports(spec)
  local rows = {}
  for _, row in ipairs(imported_rows.list(stores.open_to_read(), spec.name)) do
    if row.precision == spec.precision.name and row.device.type ~= imported_rows.UNKNOWN and not row.verdict
      and (row.shipped == 0 or not imported_rows.is_hones(row.origin)) then
      collections.append(rows, imported_rows.fitted(spec, row))
    end
  end
  return rows
end

---The best row for each device and problem, whether or not it may serve. At equal rank a winner goes first, and an
---imported row replaces one of the file only if it is faster.
---@param spec Spec
---@param wanted? fun(row: Row): boolean which of the store's rows count
---@return OwnRow[]
function own_rows.list(spec, wanted)
  local stored, best = winners.of(spec), {}
  local function consider(row, wins_a_tie)
    local key = winners.key(spec, row)
    local old = best[key]
    if old and (rank(row) < rank(old) or rank(row) == rank(old) and not wins_a_tie(row, old)) then return end
    if row.kept_in == "file" or not wanted or wanted(row) then best[key] = row end
  end
  local function always() return true end
  for _, row in ipairs(db_rows.beside(spec)) do consider(assess_file_row(spec, row, stored), always) end
  for _, row in ipairs(stores.is_shipped(spec) and {} or untried_imports(spec)) do
    consider(assess_import(spec, row, stored), imported_rows.precedes)
  end
  for _, row in ipairs(stored) do
    if not winners.is_for_file(row) then consider(assess(spec, row, "store", stored), always) end
  end
  return collections.map(collections.keys(best), function(key) return best[key] end)
end

---The rows that `hone_search` found for this version of a spec. They are in bundles, but not in the store.
---@param spec Spec
---@return OwnRow[]
function own_rows.searched(spec)
  local rows = {}
  for _, each in ipairs(stores.has_home() and bundle.list(spec) or {}) do
    for _, entry in ipairs(bundle.is_searched(each) and bundle.is_for(each, spec) and each.entries or {}) do
      rows[#rows + 1] = assess(spec, bundle.row_of(each, entry), "search", {})
    end
  end
  return rows
end

---The defaults for wider classes of devices. One runs where nobody has checked it, so it counts as verified only if
---its variant has been verified on some device.
---@param spec Spec
---@param rows OwnRow[]
---@return OwnRow[]
local function defaults_of(spec, rows)
  local is_verified, has_unverified, found = {}, false, {}
  local function name_of(modes, values) return collections.assignments(modes) .. " " .. forms.describe(values) end
  local function may_serve(modes, values) return is_verified[name_of(modes, values)] end
  local measured = collections.filter(rows, function(row)
    return (row.state == "verified" or row.state == "unverified") and not db_rows.is_default(row)
  end)
  for _, row in ipairs(measured) do
    has_unverified = has_unverified or row.state == "unverified"
    if row.state == "verified" then is_verified[name_of(row.modes, row.parameters)] = true end
  end
  local candidates = collections.filter(rows, function(row) return db_rows.is_default(row) and row.state ~= "unfit" end)
  -- With nothing in the store, the file's defaults rest on more than could be computed here.
  if #collections.filter(measured, function(row) return row.kept_in ~= "file" end) > 0 then
    collections.append(candidates,
      merge_rows.compute_defaults(stores.open_to_read(), spec, measured, not has_unverified and may_serve or nil))
  end
  for _, row in ipairs(candidates) do
    local key, status = db_rows.key(row), may_serve(row.modes, row.parameters) and "verified" or "unverified"
    if not found[key] or default_rows.supersedes(row, found[key]) then
      found[key] = collections.merge(row, { state = status, status = status })
    end
  end
  return collections.map(collections.keys(found), function(key) return found[key] end)
end

---`own_rows.list` for a spec of the user's, with the defaults that follow from it.
---@param spec Spec
---@param wanted? fun(row: Row): boolean
---@return OwnRow[]
function own_rows.with_defaults(spec, wanted)
  local rows = own_rows.list(spec, wanted)
  local of_devices = collections.filter(rows, function(row) return not db_rows.is_default(row) end)
  return db_rows.merge(of_devices, defaults_of(spec, rows))
end

---@param row OwnRow
---@return string
function own_rows.why_withheld(row)
  if row.state == "unfit" then return "it no longer fits the spec: " .. row.reason end
  if row.state == "withdrawn" then return ("it was withdrawn (%s)"):format(row.reason) end
  if row.state == "unverified" then return "it is unverified; --no-verify compiles it in" end
  if row.kept_in == "import" then return "it has not been checked with this source; import it where that device is" end
  return "it has not been checked with this source; run `hone verify` where that device is"
end

---What a generated table of the spec holds, with the rows that it may borrow from other precisions and specs.
---@param spec Spec
---@param with_unverified boolean?
---@return Row[] rows
---@return OwnRow[] withheld
function own_rows.for_table(spec, with_unverified)
  local is_shipped, serving, withheld = stores.is_shipped(spec), {}, {}
  for _, row in ipairs(is_shipped and own_rows.list(spec) or own_rows.with_defaults(spec)) do
    local serves = row.state == "verified" or row.state == "unverified" and with_unverified
    table.insert(serves and serving or withheld, row)
  end
  local lender = borrowed_rows.lender(spec)
  local base = lender and db_rows.merge(db_rows.shipped(), (own_rows.for_table(lender))) or db_rows.shipped()
  if not is_shipped then return db_rows.merge(winners.without_withdrawn(spec, base), serving), withheld end
  local others = collections.filter(base, function(row)
    return row.precision ~= spec.precision.name or row.kernel ~= spec.name
  end)
  local rows = merge_rows.rows(stores.open_to_read(), spec, db_rows.shipped(), serving, {})
  return collections.append(rows, others), withheld
end

---The rows that a worker takes as built in. One on this host reads the winners from their bundles, as a program does.
---@param spec Spec
---@param device Device
---@return (Row|OwnRow)[]
function own_rows.for_worker(spec, device)
  local shipped = db_rows.shipped_for(device.identity)
  local lender = borrowed_rows.lender(spec)
  if lender then
    shipped = db_rows.merge(own_rows.for_worker(lender, device), collections.filter(own_rows.list(lender), function(row)
      return row.state == "verified"
    end))
  end
  -- A store that cannot be read stops only the commands that need it.
  shipped = errors.attempt(winners.without_withdrawn, spec, shipped) or shipped
  if not device.launcher and #db_rows.beside(spec) == 0 then return shipped end
  local rows = stores.is_shipped(spec) and own_rows.list(spec) or own_rows.with_defaults(spec)
  return db_rows.merge(shipped, collections.filter(rows, function(row)
    local serves = row.state == "verified" or row.state == "unverified"
    return serves and (row.kept_in == "file" or row.kept_in == "store" and device.launcher)
  end))
end

return own_rows
