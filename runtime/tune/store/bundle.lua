-- Bundles: files that hold the user's rows with their variants, where the library finds them. Each is for one version
-- of a spec, which its stamp names. A bundle is changed row by row, because programs that were built from an earlier
-- version still read theirs, and the sources in it cannot be made again.
local borrowed_rows = require "gen.emit.borrowed_rows"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local forms = require "gen.spec.form"
local library = require "native.library"
local precisions = require "gen.number.precision"
local released_bundles = require "runtime.tune.store.released_bundles"
local sexpr = require "gen.base.sexpr"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local table_entries = require "gen.emit.table_entries"

local bundle = {}

local FORMAT = 1
local TUNERS_MARK = "tuner" -- the first text, which is empty in a bundle that hone_search wrote
local BORROWED_MARK = "borrowed" -- that of a bundle which is made from another spec's

---@class Bundle
---@field name string of its file
---@field kernel string
---@field precision string
---@field stamps string separated by spaces
---@field mark string
---@field entries Entry[] their variants have only parameters, plan and source

---@param contents { kernel: string, precision: string, stamps: string, mark: string, entries: Entry[] }
---@return any[]
local function tree_of(contents)
  local plans, plan_number = table_entries.distinct(contents.entries, "plan")
  local sources, source_number = table_entries.distinct(contents.entries, "source")
  local texts, cost_place = collections.append(collections.append({ "texts", contents.mark }, plans), sources), {}
  local rows = collections.map(contents.entries, function(entry)
    local device, variant, cost = entry.device, entry.variant, entry.cost
    if cost and not cost_place[cost.text] then cost_place[cost.text], texts[#texts + 1] = #texts - 1, cost.text end
    return {
      entry.role, device.type, device.vendor, device.architecture, device.name, entry.modes, entry.sizes,
      variant.parameters, entry.note, plan_number[variant.plan], #plans + source_number[variant.source],
      cost and { "cost", cost_place[cost.text], cost.picoseconds, cost.at_row },
    }
  end)
  return { "table", FORMAT, contents.kernel, contents.precision, contents.stamps, texts, sexpr.list("rows", rows) }
end

---@param spec Spec
---@return string
local function stamps_of(spec)
  return table.concat({ spec.stamp, released_bundles.stamp(spec) }, " ")
end

---Entries as the tree that runtime/lib/core/bundle.c reads. Tables reach a worker in the same form.
---@param spec Spec
---@param entries Entry[]
---@param first_text string an interface, where the reader has none
---@return any[]
function bundle.tree(spec, entries, first_text)
  return tree_of {
    kernel = spec.name, precision = spec.precision.name, stamps = stamps_of(spec), mark = first_text, entries = entries,
  }
end

---@param name string
---@return string
local function path_of(name)
  return stores.home() .. "/bundles/" .. name
end

---@param name string
---@return Bundle?
---@return string? reason if the file is intact, but holds something that this version does not know
local function read(name)
  local tree, reason = library.read_bundle(path_of(name))
  if not tree then return nil, reason end
  local entries = collections.map(tree.rows, function(row)
    return {
      role = "row", device = { type = row[1], vendor = row[2], architecture = row[3], name = row[4] },
      modes = row[5], sizes = row[6], note = row[8],
      variant = { parameters = row[7], plan = tree.texts[row[9] + 1], source = tree.texts[row[10] + 1] },
      cost = row.cost and { text = tree.texts[row.cost[1] + 1], picoseconds = row.cost[2], at_row = row.cost[3] },
    }
  end)
  return {
    name = name, kernel = tree[2], precision = tree[3], stamps = tree[4], mark = tree.texts[1] or "", entries = entries,
  }
end

---The bundles in the home that can be read.
---@param spec Spec? only those with its name and precision, whatever their stamps
---@return Bundle[]
---@return string[] refusals why each intact file that is not among them was refused
function bundle.list(spec)
  local prefix, refusals = spec and ("%s.%s."):format(spec.name, spec.precision.name) or "", {}
  return collections.map(files.list(stores.home() .. "/bundles", ".bundle"), function(path)
    local name = path:match("[^/]*$")
    if name:sub(1, #prefix) ~= prefix then return nil end
    local found, reason = read(name)
    refusals[#refusals + 1] = reason and ("%s is not used: %s"):format(path, reason)
    return found
  end), refusals
end

---Whether the tuner wrote it, so that its rows are in the store.
---@param self Bundle
---@return boolean
function bundle.is_tuners(self)
  return self.mark ~= "" and self.mark ~= BORROWED_MARK
end

---Whether `hone_search` wrote it.
---@param self Bundle
---@return boolean
function bundle.is_searched(self)
  return self.mark == ""
end

---Whether it was made from this version of the spec.
---@param self Bundle
---@param spec Spec
---@return boolean
function bundle.is_for(self, spec)
  for stamp in stamps_of(spec):gmatch("%S+") do
    if self.stamps:find(stamp, 1, true) then return true end
  end
  return false
end

---An entry as a row. Values that are not numbers come back as text.
---@param self Bundle
---@param entry Entry
---@return Row
function bundle.row_of(self, entry)
  return {
    device = entry.device, kernel = self.kernel, precision = self.precision, modes = forms.parse(entry.modes),
    sizes = forms.parse(entry.sizes), parameters = forms.parse(entry.variant.parameters),
  }
end

---@param self Bundle
local function write_file(self)
  local path = path_of(self.name)
  if #self.entries == 0 then
    if not os.remove(path) and files.absolute(path) then errors.fail("%s: it cannot be removed", path) end
  else
    errors.check(library.write_checksummed(path, sexpr.write(tree_of(self))))
  end
end

---The rows in a spec's present bundle, with their times, and in those of the specs that it borrows from.
---@param spec Spec
---@return Row[]
local function bundled_rows(spec)
  local own, lender = read(bundle.name_of(spec)), borrowed_rows.lender(spec)
  local function name_of(row) return db_rows.key(row) .. forms.describe(row.parameters) end
  local stored = {}
  for _, row in ipairs(own and stores.open_to_read():rows(spec) or {}) do stored[name_of(row)] = row end
  local rows = collections.map(own and own.entries or {}, function(entry)
    local row = bundle.row_of(own --[[@as Bundle]], entry)
    local timed = entry.cost and stored[name_of(row)] or {}
    return collections.merge(row, { time_ms = timed.time_ms, timing = timed.timing })
  end)
  return collections.append(rows, lender and bundled_rows(lender) or {})
end

---Makes anew the bundle of the rows that a spec borrows.
---@param spec Spec
local function write_borrowed(spec)
  local entries = collections.map(borrowed_rows.with_own(spec, bundled_rows(spec)), function(row)
    return row.lender and errors.attempt(table_entries.from_row, spec, row)
  end)
  write_file {
    name = bundle.name_of(spec):gsub("bundle$", "borrowed.bundle"), kernel = spec.name, precision = spec.precision.name,
    stamps = stamps_of(spec), mark = BORROWED_MARK, entries = entries,
  }
end

---Writes a bundle. If it is the present one of a shipped spec, those that borrow from the spec follow it.
---@param self Bundle
local function write(self)
  write_file(self)
  local spec = specs.exists(self.kernel) and errors.attempt(function()
    return specs.load(self.kernel, precisions.load(self.precision))
  end)
  if not spec or self.name ~= bundle.name_of(spec) then return end
  if borrowed_rows.lender(spec) then write_borrowed(spec) end
  for _, borrower in ipairs(borrowed_rows.borrowers(spec)) do write_borrowed(borrower) end
end

---Drops the entries that `keep` refuses, and the file if none is left. The caller holds the store's write lock.
---@param self Bundle
---@param keep fun(entry: Entry): any
function bundle.filter(self, keep)
  local kept = collections.filter(self.entries, keep)
  if #kept < #self.entries then write(collections.merge(self, { entries = kept })) end
end

---The file for this version of a spec.
---@param spec Spec
---@return string
function bundle.name_of(spec)
  return ("%s.%s.%s.bundle"):format(spec.name, spec.precision.name, spec.stamp)
end

---The files that a new row of a spec goes into: any that Hone 0.1 wrote for this very spec, and last its own.
---@param spec Spec
---@return string[]
function bundle.destinations(spec)
  local names = collections.map(bundle.list(spec), function(each)
    return bundle.is_tuners(each) and each.stamps == released_bundles.stamp(spec) and each.name
  end)
  return collections.append(names, { bundle.name_of(spec) })
end

---What a bundle of Hone 0.1 should hold for a problem. It keeps its own variant while the winner is the same.
---@param old Entry?
---@param new Entry
---@return Entry?
local function for_released_programs(old, new)
  if old and old.variant.parameters == new.variant.parameters and old.note == new.note then return old end
  local without_cost = collections.merge(new)
  without_cost.cost = nil
  return released_bundles.can_run(new.variant.plan) and without_cost or nil
end

---The earlier row wins a tie, so a device's rows must precede those under the shorter names that Hone 0.1 gave it.
---@param by_key table<string, Entry>
---@return Entry[]
local function fullest_names_first(by_key)
  local keys = collections.keys(by_key)
  local function length(key) return #db_rows.device_key(by_key[key].device) end
  table.sort(keys, function(a, b) return length(a) > length(b) or length(a) == length(b) and a < b end)
  return collections.map(keys, function(key) return by_key[key] end)
end

---Puts entries in the spec's bundles, each in place of any for its device and problem. The caller holds the store's
---write lock.
---@param spec Spec
---@param entries Entry[]
function bundle.add(spec, entries)
  for _, name in ipairs(bundle.destinations(spec)) do
    local self, by_key = read(name) or {
      name = name, kernel = spec.name, precision = spec.precision.name, stamps = stamps_of(spec), mark = TUNERS_MARK,
      entries = {},
    }, {}
    local function key_of(entry) return db_rows.key(bundle.row_of(self, entry)) end
    for _, entry in ipairs(self.entries) do by_key[key_of(entry)] = entry end
    for _, entry in ipairs(entries) do
      local key = key_of(entry)
      by_key[key] = name == bundle.name_of(spec) and entry or for_released_programs(by_key[key], entry)
    end
    local before = sexpr.write(tree_of(self))
    self.entries = fullest_names_first(by_key)
    -- The newest file wins a tie, so one that has not changed must keep its date.
    if sexpr.write(tree_of(self)) ~= before then write(self) end
  end
end

return bundle
