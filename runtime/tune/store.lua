-- The store: every experiment and point, and the user's rows, in one SQLite file. docs/formats.md describes it.
local files = require "gen.files"
local json = require "native.json"
local library = require "native.library"
local mistake = require "gen.mistake"
local open_sqlite = require "native.sqlite"
local tables = require "gen.tables"

local store = {}

local APPLICATION_ID = 0x486f6e65 -- "Hone"

---Each turns the format before it into its own; the store's user_version counts those applied.
local MIGRATIONS = { [[
  CREATE TABLE experiments (
    id TEXT PRIMARY KEY, started TEXT NOT NULL, hone_version TEXT NOT NULL,
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL,
    kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL, spec_hash TEXT NOT NULL,
    strategy TEXT NOT NULL, seed INTEGER NOT NULL, settings TEXT NOT NULL);
  CREATE INDEX experiments_by_problem ON experiments (kernel, precision, modes, sizes);
  CREATE TABLE points (
    id TEXT PRIMARY KEY, experiment TEXT NOT NULL REFERENCES experiments, seconds REAL NOT NULL,
    parameters TEXT NOT NULL, source_hash TEXT NOT NULL,
    status TEXT NOT NULL, message TEXT, error REAL, time_ms REAL, timings_ms TEXT NOT NULL);
  CREATE INDEX points_by_experiment ON points (experiment);
  CREATE TABLE winners (
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL,
    kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL,
    parameters TEXT NOT NULL, time_ms REAL, spec_file TEXT NOT NULL, precision_file TEXT NOT NULL,
    PRIMARY KEY (device_type, vendor, architecture, device, kernel, precision, modes, sizes, spec_file,
      precision_file));
]], [[
  ALTER TABLE experiments ADD before_ms REAL; ALTER TABLE experiments ADD after_ms REAL;
]] }

---@class Point
---@field values Values
---@field status string
---@field ms number? the median of its timings, if it is ok
---@field timings number[]
---@field error number?
---@field message string?
---@field source_hash string
---@field id string? once it is stored
---@field resumed boolean?

---@class Store
---@field path string
---@field connection table
local Store = {}
Store.__index = Store

---@param sql string
---@param fields table?
---@return table[]
function Store:run(sql, fields)
  local rows, message = self.connection:run(sql, fields or {})
  if not rows then mistake.fail("%s: %s", self.path, message) end
  return rows
end

---@return integer
function Store:format()
  local found = self:run(
    [[SELECT *, (SELECT count(*) FROM sqlite_master) AS tables FROM pragma_user_version, pragma_application_id]])[1]
  if found.application_id ~= APPLICATION_ID and found.tables > 0 then
    mistake.fail("%s: this is not a Hone store", self.path)
  end
  if found.user_version > #MIGRATIONS then
    mistake.fail("%s: a newer Hone wrote this store (format %d); upgrade, or set HONE_HOME",
      self.path, found.user_version)
  end
  return found.user_version
end

function Store:migrate()
  if self:format() == #MIGRATIONS then return end
  self:run("BEGIN IMMEDIATE")
  for version = self:format() + 1, #MIGRATIONS do self:run(MIGRATIONS[version]) end
  self:run(("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT"):format(APPLICATION_ID, #MIGRATIONS))
end

---@return string
function store.home()
  local home = library.home()
  if home == "" then mistake.fail("there is nowhere to keep results: set HONE_HOME") end
  return home
end

---@return string
local function path()
  return store.home() .. "/store.sqlite"
end

---@return boolean
function store.exists()
  return library.home() ~= "" and files.absolute(path()) ~= nil
end

---@return Store
function store.open()
  files.make_folder(store.home())
  local connection, message = open_sqlite(path())
  if not connection then mistake.fail("%s: %s", path(), message) end
  local self = setmetatable({ path = path(), connection = connection }, Store)
  -- The rollback journal, unlike WAL, works where the home is on a network file system.
  self:run("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = NORMAL")
  self:migrate()
  return self
end

---@param map table
---@return string
local function object(map)
  return json.encode(setmetatable(tables.merge(map), {}))
end

---The columns that say what was tuned, on what, and how.
---@param device Device
---@param problem Problem
---@param method Method?
---@return table
local function subject(device, problem, method)
  local identity, spec = device.identity, problem.spec
  return {
    device_type = identity.type, vendor = identity.vendor, architecture = identity.architecture, device = identity.name,
    driver = device.driver, kernel = spec.name, precision = spec.precision.name, spec_hash = spec.hash,
    modes = object(problem.modes), sizes = object(problem.sizes),
    strategy = method and method.strategy, seed = method and method.seed, settings = method and object(method.settings),
  }
end

---@class Method
---@field strategy string
---@field seed integer
---@field settings table whatever else shapes the search

---@param device Device
---@param problem Problem
---@param method Method
---@return string id
function Store:add_experiment(device, problem, method)
  return self:run([[
    INSERT INTO experiments VALUES (lower(hex(randomblob(8))), strftime('%Y-%m-%dT%H:%M:%SZ'), :version,
      :device_type, :vendor, :architecture, :device, :driver, :kernel, :precision, :modes, :sizes, :spec_hash,
      :strategy, :seed, :settings, NULL, NULL)
    RETURNING id]],
    tables.merge(subject(device, problem, method), { version = HONE_VERSION }))[1].id
end

---Records that an experiment ran to its end.
---@param experiment string
---@param outcome Outcome
function Store:put_ending(experiment, outcome)
  local fields = { id = experiment, before_ms = outcome.before_ms, after_ms = outcome.after_ms }
  self:run("UPDATE experiments SET before_ms = :before_ms, after_ms = :after_ms WHERE id = :id", fields)
end

local SAME_SUBJECT = [[(kernel, precision, modes, sizes, device_type, vendor, architecture, device, driver)
  = (:kernel, :precision, :modes, :sizes, :device_type, :vendor, :architecture, :device, :driver)]]
local SAME_METHOD = "(strategy, seed, settings) = (:strategy, :seed, :settings)"

---How the latest such experiment that ran to its end came out.
---@param device Device
---@param problem Problem
---@param method Method
---@return { before_ms: number?, after_ms: number }?
function Store:ending(device, problem, method)
  local sql = [[SELECT before_ms, after_ms FROM experiments
    WHERE %s AND %s AND spec_hash = :spec_hash AND after_ms IS NOT NULL ORDER BY rowid DESC LIMIT 1]]
  return self:run(sql:format(SAME_SUBJECT, SAME_METHOD), subject(device, problem, method))[1]
end

---Stores a point, or its new verdict and timings if it is stored already.
---@param experiment string
---@param point Point
---@param seconds number into the experiment
function Store:put_point(experiment, point, seconds)
  local parameters = object(point.values)
  point.id = point.id or files.hash(experiment .. parameters)
  self:run([[
    INSERT INTO points
    VALUES (:id, :experiment, :seconds, :parameters, :source_hash, :status, :message, :error, :ms, :timings)
    ON CONFLICT (id) DO UPDATE
    SET status = :status, message = :message, error = :error, time_ms = :ms, timings_ms = :timings]],
    tables.merge(point, {
      experiment = experiment, seconds = seconds, parameters = parameters, timings = json.encode(point.timings),
    }))
end

---@class EarlierPoint: Point
---@field same_spec boolean whether nothing that the spec read has changed since
---@field same_method boolean
---@field settings table

---The points of this problem on this device and driver, oldest first.
---@param device Device
---@param problem Problem
---@param method Method
---@return EarlierPoint[]
function Store:earlier_points(device, problem, method)
  local sql = [[SELECT points.*, settings, spec_hash = :spec_hash AS same_spec, %s AS same_method
    FROM experiments JOIN points ON experiment = experiments.id WHERE %s ORDER BY points.rowid]]
  local rows = self:run(sql:format(SAME_METHOD, SAME_SUBJECT), subject(device, problem, method))
  return tables.map(rows, function(row)
    return {
      id = row.id, values = json.decode(row.parameters), source_hash = row.source_hash, status = row.status,
      message = row.message,
      error = row.error, ms = row.time_ms, timings = json.decode(row.timings_ms), resumed = true,
      same_spec = row.same_spec == 1, same_method = row.same_method == 1, settings = json.decode(row.settings),
    }
  end)
end

---Where a spec or precision is to be found again; "" if it is shipped.
---@param source Source
---@return string
function store.file_of(source)
  return source.shipped and "" or files.absolute(source.path) or source.path
end

---@param device Device
---@param problem Problem
---@param point { values: Values, ms: number? }
function Store:put_row(device, problem, point)
  self:run([[
    REPLACE INTO winners
    VALUES (:device_type, :vendor, :architecture, :device, :driver, :kernel, :precision, :modes, :sizes,
      :parameters, :time_ms, :spec_file, :precision_file)]],
    tables.merge(subject(device, problem), {
      parameters = object(point.values), time_ms = point.ms and tonumber(("%.4g"):format(point.ms)),
      spec_file = store.file_of(problem.spec.source), precision_file = store.file_of(problem.spec.precision.source),
    }))
end

---@class StoredRow: Row
---@field spec_file string
---@field precision_file string

---@return StoredRow[]
function Store:rows()
  return tables.map(self:run("SELECT * FROM winners ORDER BY rowid"), function(row)
    return {
      device = { type = row.device_type, vendor = row.vendor, architecture = row.architecture, name = row.device },
      kernel = row.kernel, precision = row.precision, modes = json.decode(row.modes), sizes = json.decode(row.sizes),
      parameters = json.decode(row.parameters), time_ms = row.time_ms, driver = row.driver,
      spec_file = row.spec_file, precision_file = row.precision_file,
    }
  end)
end

return store
