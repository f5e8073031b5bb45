local accounts = require "runtime.tune.formats.account"
local collections = require "gen.base.collections"
local common = require("runtime.cli.options").common
local db_rows = require "gen.emit.db_rows"
local detect = require "runtime.tune.formats.detect"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local find_spec = require "runtime.tune.store.find_spec"
local forms = require "gen.spec.form"
local import = require "runtime.tune.formats.import"
local imported_rows = require "runtime.tune.store.imported_rows"
local merge_stores = require "runtime.tune.store.merge_stores"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local pools = require "runtime.tune.workers.pool"
local precisions = require "gen.number.precision"
local stores = require "runtime.tune.store.store"
local usable = require "runtime.tune.formats.usable"
local verify_imported = require "runtime.tune.kernel.verify_imported"

---@param format string
---@param ... any
local function say(format, ...)
  io.stderr:write(output.printable(format:format(...)), "\n")
end

---Only the rows that are new are checked against the specs.
---@param store Store
---@param path string
---@param spec_file string?
---@return Account
local function import_store(store, path, spec_file)
  local account, last = accounts.new(), store:run("SELECT ifnull(max(rowid), 0) AS row FROM offers")[1]
  local found, check = merge_stores.import(store, path), usable.checker(store, account, spec_file)
  account.read = found and found.points + found.rows or 0
  account:add("skipped", found and found.failed_rows or 0, "it is a row that has failed a check")
  for _, line in ipairs(store:run("SELECT * FROM offers WHERE rowid > :row", last)) do check(stores.row_of(line), 1) end
  return account
end

---@param store Store
---@param path string
---@param labels ExperimentInfo
---@param spec_file string?
---@return { added: Counts, account: Account }
local function import_file(store, path, labels, spec_file)
  if files.absolute(path .. "/store.sqlite") then path = path .. "/store.sqlite" end
  local before, head, added = store:counts(), detect.head(path), {}
  local is_store = head ~= "" and merge_stores.MAGIC:find(head:sub(1, #merge_stores.MAGIC), 1, true) == 1
  local account = is_store and import_store(store, path, spec_file) or import.import(store, path, labels, spec_file)
  for name, count in pairs(store:counts()) do added[name] = math.max(count - before[name], 0) end
  local new_records = added.points + (account.has_best_rows and 0 or added.rows)
  account:add("merged", account.read - account:total("merged") - account:total("skipped") - new_records,
    "the store has it already")
  return { added = added, account = account }
end

---@param path string
---@param added Counts
---@param account Account
---@return string
local function describe(path, added, account)
  local lines = collections.append({
    ("%s: %d experiments, %d points and %d rows are new"):format(path, added.experiments, added.points, added.rows),
    account.read > 0 and ("%d records were read"):format(account.read) or nil,
  }, account:reasons())
  return table.concat(collections.map(lines, output.printable), "\n  ") .. "\n"
end

---@param store Store
---@param pool Pool
---@param row ImportedRow
---@param device Device
---@param given table
---@return table
local function try_row(store, pool, row, device, given)
  local spec, reason = errors.attempt(function()
    return errors.check(find_spec.spec(store, row, given.spec))
  end)
  local verdict = "untried"
  local misfit = spec and usable.misfit(spec, row)
  if misfit then
    reason = "it does not fit the spec: " .. misfit
  elseif spec then
    pool:place_workers { device }
    verdict, reason = verify_imported.try({ pool = pool, device = device, store = store, jobs = 1 }, spec, row)
  end
  -- Another tool's kernels are not expected to fit.
  if verdict ~= "untried" or imported_rows.is_hones(row.origin) then
    say("%-7s %s %s %s %s%s", verdict, row.kernel, row.precision,
      collections.assignments(collections.merge(row.sizes, row.modes)), forms.describe(row.parameters),
      reason and ": " .. reason or "")
  end
  return {
    kernel = row.kernel, precision = row.precision, sizes = row.sizes, modes = row.modes,
    parameters = row.parameters, verdict = verdict, message = reason,
  }
end

---Tries each new row that is for a device of this machine.
---@param store Store
---@param given table
---@return table[]
local function try_rows(store, given)
  local pending = collections.filter(imported_rows.list(store), function(row)
    return not (row.verdict or db_rows.is_default(row) or row.device.type == imported_rows.UNKNOWN)
  end)
  local pool = pools.new(given.verbose)
  local here = #pending > 0 and errors.attempt(devices.list, pool) or {}
  return collections.map(pending, function(row)
    local device = collections.filter(here, function(each)
      return each.identity.type == row.device.type and each.identity.name == row.device.name
        or db_rows.is_on(row, each.identity)
    end)[1]
    return device and try_row(store, pool, row, device, given)
  end)
end

---@param given table
---@return Report
local function run(given)
  local store, results, lines, refused = stores.open(), {}, {}, 0
  local labels = {
    kernel = given.kernel, precision = given.precision and precisions.load(given.precision).name,
    device = { name = given.device }, tags = given.tag,
  }
  for index, path in ipairs(given) do
    local done, message = errors.attempt(import_file, store, path, labels, given.spec)
    results[index] = collections.merge(done and done.added, done and done.account:data(), {
      file = output.printable(path), error = message and output.printable(message),
    })
    if done then
      output.remarks(done.account:warning_lines())
      lines[#lines + 1] = describe(path, done.added, done.account)
    else
      refused = refused + 1
      say("%s", message)
    end
  end
  local tried = (given.store_only or refused == #given) and {} or try_rows(store, given)
  local adopted = #collections.filter(tried, function(each) return each.verdict == "adopted" end)
  lines[#lines + 1] = adopted > 0 and ("%d rows were verified here, and are in use\n"):format(adopted) or nil
  return {
    text = table.concat(lines), data = { files = results, tried = tried },
    failure = refused > 0 and ("%d of %d files were refused, and nothing of them was stored"):format(refused, #given)
      or nil,
  }
end

---@param text string
---@return string?
---@return string
local function label(text)
  return utf8.len(text) and text or nil, "UTF-8 text"
end

---@type Command
return {
  summary = "Merge exported files, other stores and other tools' results into your store",
  operand = "FILE...",
  examples = {
    { purpose = "Add the results that `hone export` wrote on another machine", line = "hone import mine.hone" },
    {
      purpose = "Add a table of measurements that names neither its kernel nor its device",
      line = 'hone import space.csv --kernel blur --device "Acme 9000"',
    },
  },
  options = {
    { name = "spec", value = "FILE", help = "for rows of a kernel that is not shipped and was not tuned here" },
    { name = "store-only", help = "do not try the rows for this machine's devices; a later import will" },
    { name = "kernel", value = "NAME", help = "the kernel, if a file does not say (default: its name)", read = label },
    { name = "precision", letter = "p", value = "P", help = "the precision, for a file that does not say" },
    { name = "device", value = "NAME", help = "the device, for a file that does not say", read = label },
    { name = "tag", value = "A,B", help = "label other tools' experiments", read = options.words },
    common.verbose,
  },
  run = run,
}
