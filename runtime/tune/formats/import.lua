-- Puts another tool's file in the store. Ids come from the file's content, so a second import finds it there.
local accounts = require "runtime.tune.formats.account"
local collections = require "gen.base.collections"
local detect = require "runtime.tune.formats.detect"
local encode_flat = require "native.json_flat"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local imported_rows = require "runtime.tune.store.imported_rows"
local json = require "native.json"
local stores = require "runtime.tune.store.store"
local usable = require "runtime.tune.formats.usable"

local import = {}

---The same whatever the line ends.
---@param paths string[]
---@return string
local function hash_files(paths)
  local hash = files.hash("")
  for _, path in ipairs(paths) do
    local file <close> = files.open_text(path)
    for chunk in file:lines(1 << 20) do
      hash = files.hash(chunk:find("\r", 1, true) and chunk:gsub("\r", "") or chunk, hash)
    end
  end
  return hash
end

---@param given string?
---@param otherwise string?
---@return string
local function stated(given, otherwise)
  return given ~= "" and given or otherwise or ""
end

---@param about ExperimentInfo
---@param labels ExperimentInfo for what the file does not say
---@return table columns
local function experiment_of(about, labels)
  local device, objectives = collections.merge({ type = "", vendor = "", architecture = "" }, about.device),
    about.objectives
  device.name = stated(device.name, labels.device and labels.device.name)
  return collections.merge(stores.identity_columns(device), {
    kernel = stated(about.kernel, labels.kernel), precision = stated(about.precision, labels.precision),
    driver = about.driver or "", started = about.started or "", platform = stores.object(about.platform),
    sizes = stores.object(about.sizes), modes = stores.object(about.modes), settings = stores.object(about.settings),
    objectives = json.encode(objectives and objectives[1] and objectives or { "time_ms" }),
  })
end

---@param where string
---@param values table a list or a map that is not empty
---@return string
local function encode_any(where, values)
  local encoded, text = pcall(json.encode, values)
  return encoded and text or errors.fail("%s: this is not UTF-8 text; save it as UTF-8", where) --[[@as string]]
end

---@param where string
---@param values table?
---@return string? text unless there are no values
local function encode(where, values)
  return values and (encode_flat(values) or next(values) ~= nil and encode_any(where, values)) or nil
end

---Of two times for a configuration, the shorter stays.
---@param store Store
---@param experiment string
---@param record Record
local function add_point(store, experiment, record)
  local where = record.where
  local parameters = encode(where, record.values) or "{}"
  store:run([[
    INSERT INTO points (id, experiment, parameters, source_hash, status, message, time_ms, timings_ms, figures)
    VALUES (:id, :experiment, :parameters, '', :status, :message, :ms, :timings, :figures)
    ON CONFLICT (id) DO UPDATE SET (status, message, time_ms, timings_ms, figures) =
      (:status, :message, :ms, :timings, :figures)
    WHERE :ms < ifnull(time_ms, 9e999)]], {
    id = files.hash(experiment .. parameters), experiment = experiment, parameters = parameters,
    status = record.ms and "ok" or record.status or "failed", message = record.message, ms = record.ms,
    timings = encode(where, record.timings) or "[]", figures = encode(where, record.figures) or "{}",
  })
end

---An experiment whose file has several names, or was tagged in several ways, comes out the same in any order.
---Its points are read afresh, as an older Hone may have misread the file.
---@param store Store
---@param experiment table
local function add_experiment(store, experiment)
  store:run([[
    INSERT INTO experiments (id, started, hone_version, origin, tags, device_type, vendor, architecture, device, driver,
      platform, kernel, precision, modes, sizes, spec_hash, strategy, settings, objectives)
    VALUES (:id, :started, '', :origin, '[]', :device_type, :vendor, :architecture, :device, :driver,
      :platform, :kernel, :precision, :modes, :sizes, '', '', :settings, :objectives)
    ON CONFLICT (id) DO UPDATE SET origin = max(origin, :origin);
    UPDATE experiments SET tags = (SELECT json_group_array(value) FROM (
      SELECT value FROM json_each(tags) UNION SELECT value FROM json_each(:tags) ORDER BY value)) WHERE id = :id;
    DELETE FROM points WHERE experiment = :id]], experiment)
end

---Makes an experiment's fastest point an imported row.
---@param store Store
---@param experiment table
---@param check fun(row: table, count: integer)
---@return integer points that the experiment has
local function finish_experiment(store, experiment, check)
  local count = store:run("SELECT count(*) AS count FROM points WHERE experiment = :id", experiment)[1].count
  local best = store:run([[
    SELECT parameters, time_ms FROM points WHERE experiment = :id AND time_ms NOTNULL
    ORDER BY time_ms, parameters LIMIT 1]], experiment)[1]
  local row = best and stores.row_of(collections.merge(experiment, best))
  if row then imported_rows.add(store, row) end
  check(row or experiment, count)
  return count
end

---@param store Store
---@param path string
---@param labels ExperimentInfo
---@param spec_file string? for a kernel that is not shipped
---@return Account
function import.import(store, path, labels, spec_file)
  local reader, account, experiments, by_about = detect.open(path), accounts.new(), {}, {}
  local name = path:match("([^/]*)/*$")
  name = utf8.len(name) and name or name:gsub("[\128-\255]", "?")
  local origin, content = reader.tool .. ": " .. name, hash_files(reader.paths)
  local sink, check, points, rows = { account = account }, usable.checker(store, account, spec_file), 0, 0
  labels = collections.merge({ kernel = files.stem(name) }, labels)
  local function open_experiment(about)
    local experiment = experiment_of(about, labels)
    experiment.id = files.hash(json.encode(experiment) .. #experiments + 1, content)
    experiment.origin = origin
    experiment.tags = json.encode(collections.append(collections.merge(about.tags), labels.tags or {}))
    add_experiment(store, experiment)
    by_about[about], experiments[#experiments + 1] = experiment, experiment
    return experiment
  end
  function sink.point(about, record)
    points = points + 1
    add_point(store, (by_about[about] or open_experiment(about)).id, record)
  end
  function sink.row(row)
    rows, row = rows + 1, collections.merge({ origin = origin }, row)
    imported_rows.add(store, row)
    check(row, 1)
  end
  collectgarbage("generational", 5) -- each record is garbage by the next, and is freed while it is in the cache
  store:atomically(function()
    reader.read(sink)
    if points + rows == 0 then
      errors.fail("%s: there are no results in it%s", path, account.read > 0 and "; " .. account:reasons()[1] or "")
    end
    account.read, account.has_best_rows = account.read + points + rows, points > 0
    for _, experiment in ipairs(experiments) do points = points - finish_experiment(store, experiment, check) end
    account:add("merged", points, accounts.REPEATED)
  end)
  return account
end

return import
