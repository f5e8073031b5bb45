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
local verify_imported = require "runtime.tune.kernel.verify_imported"

---@param format string
---@param ... any
local function say(format, ...)
  io.stderr:write(output.printable(format:format(...)), "\n")
end

---@param store Store
---@param path string
---@param labels ExperimentInfo
---@return table what was new
local function import_file(store, path, labels)
  if files.absolute(path .. "/store.sqlite") then path = path .. "/store.sqlite" end
  local before, head = store:counts(), detect.head(path)
  if head ~= "" and merge_stores.MAGIC:find(head:sub(1, #merge_stores.MAGIC), 1, true) == 1 then
    merge_stores.import(store, path)
  else
    import.import(store, path, labels)
  end
  local added = {}
  for name, count in pairs(store:counts()) do added[name] = count - before[name] end
  return added
end

---@param store Store
---@param pool Pool
---@param offer ImportedRow
---@param device Device
---@param given table
---@return table
local function try_offer(store, pool, offer, device, given)
  local spec, reason = errors.attempt(function()
    return errors.check(find_spec.spec(store, offer, given.spec))
  end)
  local verdict = "untried"
  if spec and not imported_rows.fitted(spec, offer)[1] then
    reason = select(2, spec:complete_sizes(offer.sizes)) or select(2, spec:complete_modes(offer.modes))
      or select(2, spec:configuration(offer.parameters, spec:complete_modes(offer.modes)))
    reason = "it does not fit the spec: " .. reason
  elseif spec then
    pool:place_workers { device }
    verdict, reason = verify_imported.try({ pool = pool, device = device, store = store, jobs = 1 }, spec, offer)
  end
  -- Another tool's kernels are not expected to fit.
  if verdict ~= "untried" or imported_rows.is_hones(offer.origin) then
    say("%-7s %s %s %s %s%s", verdict, offer.kernel, offer.precision,
      collections.assignments(collections.merge(offer.sizes, offer.modes)), forms.describe(offer.parameters),
      reason and ": " .. reason or "")
  end
  return {
    kernel = offer.kernel, precision = offer.precision, sizes = offer.sizes, modes = offer.modes,
    parameters = offer.parameters, verdict = verdict, message = reason,
  }
end

---Tries each new offer that is for a device of this machine.
---@param store Store
---@param given table
---@return table[]
local function try_offers(store, given)
  local pending = collections.filter(imported_rows.list(store), function(offer)
    return not (offer.verdict or db_rows.is_default(offer) or offer.device.type == imported_rows.UNKNOWN)
  end)
  local pool = pools.new(given.verbose)
  local here = #pending > 0 and errors.attempt(devices.list, pool) or {}
  return collections.map(pending, function(offer)
    local device = collections.filter(here, function(each)
      return each.identity.type == offer.device.type and each.identity.name == offer.device.name
    end)[1]
    return device and try_offer(store, pool, offer, device, given)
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
    local added, message = errors.attempt(import_file, store, path, labels)
    results[index] = collections.merge(added, {
      file = output.printable(path), error = message and output.printable(message),
    })
    if added then
      lines[#lines + 1] = ("%s: %d experiments, %d points and %d rows are new\n"):format(path, added.experiments,
        added.points, added.rows)
    else
      refused = refused + 1
      say("%s", message)
    end
  end
  local tried = (given.store_only or refused == #given) and {} or try_offers(store, given)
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
