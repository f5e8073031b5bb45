-- The store: every experiment and point, and the user's rows, in one SQLite file. docs/store.md describes it.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json = require "native.json"
local library = require "native.library"
local open_sqlite = require "native.sqlite"
local schema = require "runtime.tune.store.schema"

local store = {}

local APPLICATION_ID, MIGRATIONS = schema.APPLICATION_ID, schema.MIGRATIONS

---The origin of a winner that only records how a row of the file beside its spec fared here.
store.FILE_ORIGIN = "file"

local OBJECT = {} -- a table with a metatable is a JSON object even when it is empty

---@alias StoredExperiment table a line of `experiments`

---@class Point
---@field values Values
---@field status string
---@field ms number? the median of its timings, if it is ok
---@field timings number[]
---@field error number?
---@field message string?
---@field figures table<string, number>? what else was measured, such as compile_s or binary_bytes
---@field source_hash string
---@field id string? once it is stored
---@field resumed boolean?
---@field unit string? the figure that `ms` holds, where a search sees an objective in place of the time

---@class Store
---@field path string
---@field connection table
---@field other_path string? of a store that is attached for reading
local Store = {}
Store.__index = Store

---@param sql string
---@param fields table?
---@param visit function? gets each row's values, in place of their being listed; it must not use the store
---@return table[]
function Store:run(sql, fields, visit)
  local rows, message, in_writing = self.connection:run(sql, fields or {}, visit)
  if not rows then errors.fail("%s: %s", not in_writing and self.other_path or self.path, message) end
  return rows
end

---Does all of `action`, or none of it.
---@param action fun(): any
---@return any
function Store:atomically(action)
  -- An import writes all over the index of ids, which should therefore stay in memory.
  self:run("PRAGMA cache_size = -131072; BEGIN IMMEDIATE")
  -- After a commit, there is nothing left to undo.
  local _ <close> = setmetatable({}, { __close = function() self.connection:run("ROLLBACK", {}) end })
  local result = action()
  self:run("COMMIT")
  return result
end

---@return integer
function Store:format()
  local found = self:run(
    [[SELECT *, (SELECT count(*) FROM sqlite_master) AS tables FROM pragma_user_version, pragma_application_id]])[1]
  if found.application_id ~= APPLICATION_ID and found.tables > 0 then
    errors.fail("%s: this is not a Hone store", self.path)
  end
  if found.user_version > #MIGRATIONS then
    errors.fail("%s: a newer Hone wrote this store (format %d); upgrade, or set HONE_HOME",
      self.path, found.user_version)
  end
  return found.user_version
end

---@param format integer
function Store:migrate_to(format)
  self:atomically(function()
    for version = self:format() + 1, format do MIGRATIONS[version](self) end
    self:run(("PRAGMA application_id = %d; PRAGMA user_version = %d"):format(APPLICATION_ID, format))
  end)
end

---@param file string
---@return boolean
local function is_writable(file)
  local opened <close> = io.open(file, "r+b")
  return opened ~= nil
end

---Brings the store up to date. One that cannot be written, such as an archived one, is still read.
function Store:migrate()
  local format = self:format()
  if format == #MIGRATIONS then return end
  if format == 0 or is_writable(self.path) then return self:migrate_to(#MIGRATIONS) end
  for version = format + 1, #MIGRATIONS do MIGRATIONS[version](self, true) end
end

---@return boolean
function store.has_home()
  return library.home() ~= ""
end

---@return string
function store.home()
  local home = library.home()
  if home == "" then errors.fail("there is nowhere to keep results: set HONE_HOME") end
  return home
end

---@return string
local function path()
  return store.home() .. "/store.sqlite"
end

---@return boolean
function store.exists()
  return store.has_home() and files.absolute(path()) ~= nil
end

---@param file string
---@param is_temporary boolean? whether a crash may ruin it, so that it needs no journal beside it
---@return Store
local function connect(file, is_temporary)
  local connection, message = open_sqlite(file)
  if not connection then errors.fail("%s: %s", file, message) end
  local self = setmetatable({ path = file, connection = connection }, Store)
  -- The rollback journal, unlike WAL, works where the home is on a network file system.
  self:run(("PRAGMA journal_mode = %s; PRAGMA synchronous = NORMAL"):format(is_temporary and "MEMORY" or "TRUNCATE"))
  return self
end

---@param file string
---@param is_temporary boolean?
---@return Store
function store.open_file(file, is_temporary)
  local self = connect(file, is_temporary)
  self:migrate()
  return self
end

---An empty store in memory.
---@param format integer
---@return Store
function store.empty(format)
  local self = connect(":memory:")
  self:migrate_to(format)
  return self
end

---@type Store?, Store?
local users, stand_in

---The user's store. A process has one connection to it.
---@return Store
function store.open()
  if not users then
    files.make_folder(store.home())
    users = store.open_file(path())
  end
  return users
end

---The user's store, or an empty one that leaves no file behind.
---@return Store
function store.open_to_read()
  if users or store.exists() then return store.open() end
  stand_in = stand_in or store.empty(#MIGRATIONS)
  return stand_in
end

---A map as the store holds it.
---@param map table?
---@return string
function store.object(map)
  return json.encode(map and next(map) and map or setmetatable({}, OBJECT))
end

---@param map table? perhaps one that only `pairs` can read
---@return string
local function object(map)
  return store.object(collections.merge(map))
end

---A stored map. One that was imported may be damaged or nested, so only its plain members count.
---@param text string
---@return Values
function store.map(text)
  local map = json.decode(text) or {}
  for name, value in pairs(map) do
    if type(name) ~= "string" or type(value) == "table" then map[name] = nil end
  end
  return setmetatable(map, OBJECT)
end

---A stored list of numbers or of text.
---@param text string
---@return any[]
function store.list(text)
  return collections.filter(json.decode(text) or {}, function(item)
    return math.type(item) or type(item) == "string"
  end)
end

---@param identity Identity
---@return table
function store.identity_columns(identity)
  return {
    device_type = identity.type, vendor = identity.vendor, architecture = identity.architecture, device = identity.name,
  }
end

---@param line table
---@return Identity
function store.identity_of(line)
  return { type = line.device_type, vendor = line.vendor, architecture = line.architecture, name = line.device }
end

---@param spec Spec
---@return boolean
function store.is_shipped(spec)
  return spec.source.shipped and spec.precision.source.shipped
end

---@class Counts
---@field experiments integer
---@field points integer
---@field rows integer offers

---@return Counts
function Store:counts()
  return self:run([[SELECT (SELECT count(*) FROM main.experiments) AS experiments,
    (SELECT count(*) FROM main.points) AS points, (SELECT count(*) FROM main.offers) AS rows]])[1]
end

---The one id that starts like this.
---@param among "experiments"|"points"
---@param start string
---@return string?
function Store:find(among, start)
  local found = self:run(("SELECT id FROM %s WHERE id >= :start AND id < :start || 'g' LIMIT 2"):format(among),
    { start = start:lower():match("^%x+$") })
  if found[2] then errors.fail("%s starts the ids of several %s; give more of it", start, among) end
  return found[1] and found[1].id
end

---The hash of each file that a spec read. The user's go by their names alone, as they may be sent away.
---@param spec Spec
---@return table<string, string>
function store.sources_of(spec)
  local hashes = {}
  for _, source in ipairs(spec.sources) do
    hashes[source.shipped and source.path or source.path:match("[^/]*$")] = files.hash(source.text)
  end
  return hashes
end

---The columns that say what was tuned, on what, and how.
---@param device Device
---@param problem Problem
---@param method Method?
---@return table
local function subject(device, problem, method)
  local spec = problem.spec
  return collections.merge(store.identity_columns(device.identity), {
    driver = device.driver, kernel = spec.name, precision = spec.precision.name, spec_hash = spec.hash,
    modes = object(problem.modes), sizes = object(problem.sizes),
    strategy = method and method.strategy, seed = method and method.seed, settings = method and object(method.settings),
  })
end

---@class Method
---@field strategy string
---@field seed integer
---@field settings table whatever else shapes the search
---@field tags string[]?
---@field objectives string[]? time_ms or figures: what is minimised, and then what it is traded against

---@param device Device
---@param problem Problem
---@param method Method
---@return string id
function Store:add_experiment(device, problem, method)
  local spec, id = problem.spec, self:run("SELECT lower(hex(randomblob(8))) AS id")[1].id
  self:run([[
    INSERT INTO experiments (id, started, hone_version, device_type, vendor, architecture, device, driver, platform,
      kernel, precision, modes, sizes, spec_hash, sources, shipped, spec_file, precision_file,
      strategy, seed, settings, tags, objectives)
    VALUES (:id, strftime('%Y-%m-%dT%H:%M:%SZ'), :version,
      :device_type, :vendor, :architecture, :device, :driver, :platform,
      :kernel, :precision, :modes, :sizes, :spec_hash, :sources, :spec_file || :precision_file = '',
      :spec_file, :precision_file, :strategy, :seed, :settings, :tags, :objectives)]],
    collections.merge(subject(device, problem, method), {
      id = id, version = HONE_VERSION, platform = object(device.platform), tags = json.encode(method.tags or {}),
      objectives = json.encode(method.objectives or { "time_ms" }), sources = object(store.sources_of(spec)),
      spec_file = store.file_of(spec.source), precision_file = store.file_of(spec.precision.source),
    }))
  return id
end

---Records that an experiment ran to its end.
---@param experiment string
---@param outcome Outcome
function Store:put_ending(experiment, outcome)
  local fields = { id = experiment, before_ms = outcome.before_ms, after_ms = outcome.after_ms }
  self:run("UPDATE experiments SET before_ms = :before_ms, after_ms = :after_ms WHERE id = :id", fields)
end

-- What was imported has an origin, and is never taken for a measurement made here.
local SAME_SUBJECT = [[(kernel, precision, modes, sizes, device_type, vendor, architecture, device, driver, origin)
  = (:kernel, :precision, :modes, :sizes, :device_type, :vendor, :architecture, :device, :driver, '')]]
local SAME_METHOD = "(strategy, seed, settings) = (:strategy, :seed, :settings)"

---How the latest such experiment that ran to its end came out, unless its problem's row has been withdrawn.
---@param device Device
---@param problem Problem
---@param method Method
---@return { before_ms: number?, after_ms: number }?
function Store:ending(device, problem, method)
  local sql = [[SELECT before_ms, after_ms FROM experiments
    WHERE %s AND %s AND spec_hash = :spec_hash AND after_ms IS NOT NULL
    AND (device, kernel, precision, modes, sizes)
      NOT IN (SELECT device, kernel, precision, modes, sizes FROM winners WHERE status = 'withdrawn')
    ORDER BY rowid DESC LIMIT 1]]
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
      (id, experiment, seconds, parameters, source_hash, status, message, error, time_ms, timings_ms, figures)
    VALUES (:id, :experiment, :seconds, :parameters, :source_hash, :status, :message, :error, :ms, :timings, :figures)
    ON CONFLICT (id) DO UPDATE
    SET (status, message, error, time_ms, timings_ms, figures) = (:status, :message, :error, :ms, :timings, :figures)]],
    collections.merge(point, {
      experiment = experiment, seconds = seconds, parameters = parameters, timings = json.encode(point.timings),
      figures = object(point.figures),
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
  return collections.map(rows, function(row)
    return {
      id = row.id, values = json.decode(row.parameters), source_hash = row.source_hash, status = row.status,
      message = row.message, figures = json.decode(row.figures),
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

---@param offer integer its rowid
---@param verdict string
function Store:put_verdict(offer, verdict)
  self:run("UPDATE offers SET verdict = :verdict WHERE rowid = :offer", { offer = offer, verdict = verdict })
end

---@class StoredRow: Row
---@field spec_file string
---@field precision_file string
---@field bundles string[] the names of the files that it may be in, the newest last
---@field rowid integer

---A line of `winners` or `offers`, with its JSON decoded.
---@param line table
---@return table
function store.row_of(line)
  local row = collections.merge(line, {
    device = store.identity_of(line),
    modes = store.map(line.modes), sizes = store.map(line.sizes), parameters = store.map(line.parameters),
  })
  row.device_type, row.vendor, row.architecture = nil, nil, nil
  for _, column in ipairs { "driver", "origin", "source_hash", "checks" } do
    if line[column] == "" then row[column] = nil end
  end
  row.bundles = line.bundles and store.list(line.bundles)
  row.timing = line.timing and json.decode(line.timing)
  return row
end

---The reverse of `row_of`, to bind to a statement.
---@param row Row
---@return table
function store.line_of(row)
  return collections.merge(row, store.identity_columns(row.device), {
    modes = object(row.modes), sizes = object(row.sizes), parameters = object(row.parameters),
    timing = row.timing and object(row.timing),
  })
end

---The winners, oldest first, whatever their status.
---@param spec Spec? only those with its name and precision
---@return StoredRow[]
function Store:rows(spec)
  return collections.map(self:run([[
    SELECT rowid, * FROM winners WHERE :kernel ISNULL OR (kernel, precision) = (:kernel, :precision) ORDER BY rowid]],
    { kernel = spec and spec.name, precision = spec and spec.precision.name }), store.row_of)
end

return store
