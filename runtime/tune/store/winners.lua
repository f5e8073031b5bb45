-- The life of the user's rows. A row enters the store and the bundles when its variant has been checked, and records
-- a hash of what was checked. An edit changes that hash, and the row must then be checked again. A row that is found
-- wrong is withdrawn: it leaves the bundles, but stays in the store, since the next edit may mend it.
local borrowed_rows = require "gen.emit.borrowed_rows"
local bundle = require "runtime.tune.store.bundle"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local forms = require "gen.spec.form"
local json = require "native.json"
local stores = require "runtime.tune.store.store"
local system = require "native.system"
local table_entries = require "gen.emit.table_entries"

local winners = {}

local MOST_BUNDLES = 64 -- of a spec's versions, that a row stays in

---Whether a failure shows a variant to be wrong. One that does not build, fit or finish in time gives no wrong result.
---@param failure { status: string }
---@return boolean
function winners.shows_wrong(failure)
  -- The signal that interrupts a command may also have reached its worker.
  local crashed = failure.status == "crashed" and not system.interrupted()
  return crashed or failure.status == "wrong" or failure.status == "overrun"
end

---The hash that a row records. The stamp covers the user's files, and the variant what Hone adds to them.
---@param spec Spec
---@param variant Variant
---@return string
function winners.source_hash(spec, variant)
  return files.hash(spec.stamp .. variant.source .. variant.plan)
end

---Equal for rows of the same device and problem, even if the spec gained a size or a mode between them.
---@param spec Spec
---@param row Row
---@return string
function winners.key(spec, row)
  return db_rows.key(collections.merge(row, {
    modes = spec:complete_modes(row.modes), sizes = (spec:complete_sizes(row.sizes)),
  }))
end

---A row's variant, as the spec now makes it.
---@param spec Spec
---@param row Row
---@return Entry?
---@return string? reason why there is none
function winners.entry(spec, row)
  return errors.attempt(function() return errors.check(table_entries.from_row(spec, row)) end)
end

---Whether a row's status is that of the source as it is now.
---@param spec Spec
---@param row Row
---@return boolean
function winners.is_current(spec, row)
  local entry = row.source_hash and winners.entry(spec, row)
  return entry ~= nil and winners.source_hash(spec, entry.variant) == row.source_hash
end

---Whether a stored row only says how a row of the file beside the spec, or a borrowed one, fared here.
---@param row Row
---@return boolean
function winners.is_for_file(row)
  return row.origin == stores.FILE_ORIGIN
end

---@param row StoredRow
---@param spec Spec
---@return "same"|"moved"|"other" how the files that it was tuned from relate to the spec's
local function place_of(row, spec)
  local place = "same"
  for column, source in pairs { spec_file = spec.source, precision_file = spec.precision.source } do
    if row[column] ~= stores.file_of(source) then
      if source.shipped or row[column] == "" or files.absolute(row[column]) then return "other" end
      place = "moved"
    end
  end
  return place
end

---Whether a row with the spec's name and precision is the spec's. It is if it was tuned from the same files, or from
---files with the same text, or from files that are no longer there and it fits.
---@param row StoredRow
---@param spec Spec
---@return boolean
function winners.belongs(row, spec)
  local place = place_of(row, spec)
  return place == "same" or collections.index_of(row.bundles, bundle.name_of(spec)) ~= nil
    or place == "moved" and spec:complete_row(row) ~= nil
end

---A spec's rows in the store, oldest first. Copies of a spec may have a row each for one problem.
---@param spec Spec
---@return StoredRow[]
function winners.of(spec)
  return collections.filter(stores.open_to_read():rows(spec), function(row) return winners.belongs(row, spec) end)
end

---Records the present paths of a spec whose files have been moved, for commands that start from the store.
---@param spec Spec
function winners.follow(spec)
  for _, row in ipairs(winners.of(spec)) do
    if place_of(row, spec) == "moved" then
      stores.open():run([[
        UPDATE OR IGNORE winners SET (spec_file, precision_file) = (:new_spec, :new_precision) WHERE rowid = :rowid;
        UPDATE experiments SET (spec_file, precision_file) = (:new_spec, :new_precision)
        WHERE (kernel, spec_file, precision_file) = (:kernel, :spec_file, :precision_file)]],
        collections.merge(row, {
          new_spec = stores.file_of(spec.source), new_precision = stores.file_of(spec.precision.source),
        }))
    end
  end
end

---Writes a row over those of its problem. It takes over their bundles, whose entries would otherwise be dropped.
---@param spec Spec
---@param row Row complete, with its status
---@param destinations string[] the bundles that it is about to enter
local function write(spec, row, destinations)
  local store, names = stores.open(), {}
  for _, old in ipairs(winners.of(spec)) do
    if winners.key(spec, old) == db_rows.key(row) then
      collections.append(names, old.bundles)
      if place_of(old, spec) ~= "other" then store:run("DELETE FROM winners WHERE rowid = :rowid", old) end
    end
  end
  collections.append(names, destinations)
  local newest = {}
  for index = #names, 1, -1 do
    if #newest < MOST_BUNDLES and not collections.index_of(newest, names[index]) then
      table.insert(newest, 1, names[index])
    end
  end
  store:run([[
    REPLACE INTO winners (device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes,
      parameters, time_ms, spec_file, precision_file, origin, source_hash, status, checks, bundles, timing)
    VALUES (:device_type, :vendor, :architecture, :device, ifnull(:driver, ''), :kernel, :precision, :modes, :sizes,
      :parameters, :time_ms, :spec_file, :precision_file, ifnull(:origin, ''), :source_hash, :status, :checks,
      :bundles, :timing)]],
    collections.merge(stores.line_of(row), {
      spec_file = stores.file_of(spec.source), precision_file = stores.file_of(spec.precision.source),
      source_hash = winners.source_hash(spec, assert(winners.entry(spec, row)).variant), bundles = json.encode(newest),
    }))
end

---@param row Row
---@return string equal for complete rows that have one variant on one device
local function variant_key(row)
  return table.concat({ db_rows.device_key(row.device), collections.assignments(row.modes),
    forms.describe(row.parameters) }, "\0")
end

---@generic T: Row
---@param spec Spec
---@param rows T[]
---@param like Row complete
---@return T[] those with its variant and device, completed
local function with_variant(spec, rows, like)
  return collections.map(rows, function(row)
    local complete = spec:complete_row(row)
    return complete and variant_key(complete) == variant_key(like) and complete
  end)
end

---Whether the store says that a row's variant, as it is now, is wrong on its device.
---@param spec Spec
---@param row Row complete
---@param stored StoredRow[] the spec's
---@return StoredRow? the row that says so
function winners.withdrawal_of(spec, row, stored)
  local withdrawn = collections.filter(stored, function(each) return each.status == "withdrawn" end)
  return collections.filter(with_variant(spec, withdrawn, row), function(each)
    return winners.is_current(spec, each)
  end)[1]
end

---The rows that a spec takes from others, without those whose variant was found wrong on a device of their type.
---@param spec Spec
---@param rows Row[] of any specs
---@return Row[]
function winners.without_withdrawn(spec, rows)
  local withdrawn = collections.filter(stores.is_shipped(spec) and {} or winners.of(spec), function(row)
    return row.status == "withdrawn" and winners.is_current(spec, row)
  end)
  if #withdrawn == 0 then return rows end
  return collections.filter(borrowed_rows.with_own(spec, rows), function(row)
    return #collections.filter(withdrawn, function(wrong)
      local there = wrong.device.type == row.device.type
        and spec:complete_row(collections.merge(row, { device = wrong.device }))
      return there and with_variant(spec, { wrong }, there)[1]
    end) == 0
  end)
end

---@param spec Spec
---@param stored StoredRow[] the spec's
---@return table<string, StoredRow> by key
local function newest_of(spec, stored)
  local newest = {}
  for _, row in ipairs(stored) do newest[winners.key(spec, row)] = row end
  return newest
end

---Brings the spec's bundles up to the newest row of each problem, where that has been checked as the source now is.
---@param spec Spec
---@param key string? of the one problem to attend to
function winners.publish(spec, key)
  stores.open():atomically(function()
    local stored = winners.of(spec)
    local newest = newest_of(spec, stored)
    bundle.add(spec, collections.map(key and { key } or collections.keys(newest), function(each)
      local row = newest[each] and spec:complete_row(newest[each])
      return row and not winners.is_for_file(row) and winners.is_current(spec, row)
        and not winners.withdrawal_of(spec, row, stored) and winners.entry(spec, row)
    end))
  end)
end

---@param spec Spec
---@param row Row complete, with its status
---@return string? reason why it may not be stored
local function obstacle_to(spec, row)
  local stored = winners.of(spec)
  local withdrawal = winners.withdrawal_of(spec, row, stored)
  if withdrawal then return ("it was withdrawn (%s); `hone verify` checks it again"):format(withdrawal.checks) end
  for _, old in ipairs(row.status == "unverified" and collections.append(db_rows.beside(spec), stored) or {}) do
    local counts = old.status ~= "unverified" and spec:complete_row(old)
    if counts and db_rows.key(counts) == db_rows.key(row) and not winners.withdrawal_of(spec, counts, stored) then
      return "it is unverified, and this problem has a verified row"
    end
  end
  return nil
end

---Stores a row that has passed its check, and gives it to programs.
---@param spec Spec
---@param row Row complete
---@param checks string what was checked
---@param unverified boolean? whether the outputs went unchecked
---@return string? reason why it was not stored
function winners.put(spec, row, checks, unverified)
  row = collections.merge(row, { status = unverified and "unverified" or "verified", checks = checks })
  local refusal = stores.open():atomically(function()
    local obstacle = obstacle_to(spec, row)
    if not obstacle then write(spec, row, winners.is_for_file(row) and {} or bundle.destinations(spec)) end
    return obstacle
  end)
  -- In a step of its own, so that the row is kept even if its bundle cannot be written.
  if not refusal then winners.publish(spec, db_rows.key(row)) end
  return refusal
end

---Like `put` for many verified rows, but writes the bundles once.
---@param spec Spec
---@param rows Row[] complete, each with its `checks`
---@return string[] refusals which were not stored, and why
function winners.put_all(spec, rows)
  local refusals = stores.open():atomically(function()
    local destinations = bundle.destinations(spec)
    return collections.map(rows, function(given)
      local row = collections.merge(given, { status = "verified" })
      local obstacle = obstacle_to(spec, row)
      if not obstacle then write(spec, row, destinations) end
      return obstacle and ("programs will not get %s: %s"):format(winners.describe(row), obstacle)
    end)
  end)
  winners.publish(spec)
  return refusals
end

---The row for a configuration that was timed here.
---@param device Device
---@param problem Problem
---@param values Values
---@param ms number
---@return Row
function winners.measured(device, problem, values, ms)
  return {
    device = device.identity, driver = device.driver, kernel = problem.spec.name,
    precision = problem.spec.precision.name, modes = problem.modes, sizes = problem.sizes, parameters = values,
    time_ms = tonumber(("%.4g"):format(ms)),
    timing = assert(problem.spec:form_of(values)).cost and { units = device.facts.units },
  }
end

---@param row Row
---@return string
function winners.describe(row)
  local problem = collections.assignments(row.sizes) .. " " .. collections.assignments(row.modes)
  local device = row.device.name ~= "" and row.device.name
    or table.concat({ "any", row.device.vendor, row.device.architecture, row.device.type, "device" }, " ")
  local text = ("%s %s %s on %s: %s"):format(row.kernel, row.precision, problem, device, forms.describe(row.parameters))
  return (text:gsub("[%c ]+", " "))
end

---The entries in bundles that go with a wrong variant. One that was made from another version of the user's files,
---and has another source, passed its own check: a program that was built from that version keeps it.
---@param spec Spec
---@param wrong Row complete
---@return fun(from: Bundle, entry: Entry): boolean
local function entries_using(spec, wrong)
  local variant = assert(winners.entry(spec, wrong)).variant
  return function(from, entry)
    local same_text = entry.variant.source == variant.source and entry.variant.plan == variant.plan
    return (same_text or bundle.is_for(from, spec))
      and with_variant(spec, { bundle.row_of(from, entry) }, wrong)[1] ~= nil
  end
end

---The rows of other specs that a spec of the user's takes, as they would serve on a device. They are those of the
---specs that it borrows from, and of a shipped one with its name.
---@param spec Spec
---@param device Identity
---@return Row[]
local function borrowed_on(spec, device)
  if stores.is_shipped(spec) then return {} end
  local rows, lender = collections.merge(db_rows.shipped()), borrowed_rows.lender(spec)
  while lender do
    collections.append(collections.append(rows, winners.of(lender)), db_rows.beside(lender))
    lender = borrowed_rows.lender(lender)
  end
  return collections.map(borrowed_rows.with_own(spec, rows), function(row)
    return row.device.type == device.type and {
      device = device, kernel = spec.name, precision = spec.precision.name, modes = row.modes, sizes = row.sizes,
      parameters = row.parameters,
    }
  end)
end

---The rows that still use a wrong variant: in the store, in the file beside the spec, borrowed, and in bundles.
---@param spec Spec
---@param wrong Row complete
---@return Row[] rows
---@return boolean is_bundled
local function users_of(spec, wrong)
  local stored = winners.of(spec)
  local newest = newest_of(spec, stored)
  local rows = collections.filter(with_variant(spec, stored, wrong), function(row)
    local is_known = row.status == "withdrawn" and winners.is_current(spec, row)
    return not is_known and newest[db_rows.key(row)].rowid == row.rowid
  end)
  -- Each of the others gets a withdrawal of its own, since a later winner overwrites that of its problem.
  local elsewhere = collections.append(borrowed_on(spec, wrong.device), db_rows.beside(spec))
  for _, row in ipairs(db_rows.merge({}, with_variant(spec, elsewhere, wrong))) do
    local own = newest[db_rows.key(row)]
    local is_vacant = not own or own.status == "withdrawn" or winners.is_for_file(own)
    if is_vacant and not with_variant(spec, { own }, wrong)[1] then
      rows[#rows + 1] = collections.merge(row, { origin = stores.FILE_ORIGIN })
    end
  end
  local must_go = entries_using(spec, wrong)
  for _, each in ipairs(bundle.list(spec)) do
    for _, entry in ipairs(each.entries) do
      if must_go(each, entry) then return rows, true end
    end
  end
  return rows, false
end

---Takes a failure into account. If it shows the variant to be wrong, all rows that use it on the device are withdrawn.
---@param device Identity
---@param problem Problem at which it failed
---@param values Values
---@param failure { status: string, message: string? }
function winners.withdraw(device, problem, values, failure)
  local spec = problem.spec
  if not winners.shows_wrong(failure) or not stores.has_home() or spec.precision.emulated then return end
  if device.former then winners.withdraw(device.former, problem, values, failure) end
  local wrong = {
    device = device, kernel = spec.name, precision = spec.precision.name, modes = problem.modes, sizes = problem.sizes,
    parameters = values,
  }
  if not spec:complete_row(wrong) then return end
  local rows, is_bundled = users_of(spec, wrong)
  if #rows == 0 and not is_bundled then return end
  local store, why = stores.open(), failure.status .. ": " .. (failure.message or ""):match("[^\n]*")
  store:atomically(function()
    local must_go = entries_using(spec, wrong)
    for _, each in ipairs(bundle.list(spec)) do
      bundle.filter(each, function(entry) return not must_go(each, entry) end)
    end
    for _, row in ipairs((users_of(spec, wrong))) do
      write(spec, collections.merge(row, { status = "withdrawn", checks = why }), {})
    end
    store:run([[
      UPDATE offers SET verdict = :verdict WHERE verdict = 'adopted'
      AND (device_type, device, kernel, precision, modes, parameters)
        = (:device_type, :device, :kernel, :precision, :modes, :parameters)]],
      collections.merge(stores.line_of(wrong), { verdict = failure.status }))
  end)
  for _, row in ipairs(#rows > 0 and rows or { wrong }) do
    io.stderr:write(("hone: withdrawn: %s (%s)\n"):format(winners.describe(row), why))
  end
end

---Forgets that a row's variant was wrong, once it has passed at the problems of all its rows.
---@param spec Spec
---@param row Row complete
function winners.reinstate(spec, row)
  for _, each in ipairs(with_variant(spec, winners.of(spec), row)) do
    stores.open():run([[
      UPDATE winners SET (status, source_hash, checks) = ('unchecked', '', '')
      WHERE rowid = :rowid AND status = 'withdrawn']], each)
  end
end

return winners
