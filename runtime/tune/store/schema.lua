-- The store's tables and views. docs/store.md describes them.
local released_bundles = require "runtime.tune.store.released_bundles"

local schema = {}

schema.APPLICATION_ID = 0x486f6e65 -- "Hone"

local TABLES_1 = [[
  CREATE TABLE experiments (
    id TEXT PRIMARY KEY, started TEXT NOT NULL, hone_version TEXT NOT NULL,
    origin TEXT NOT NULL DEFAULT '', tags TEXT NOT NULL DEFAULT '[]',
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL, platform TEXT NOT NULL DEFAULT '{}',
    kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL,
    spec_hash TEXT NOT NULL, sources TEXT NOT NULL DEFAULT '{}', shipped INTEGER NOT NULL DEFAULT 1,
    spec_file TEXT NOT NULL DEFAULT '', precision_file TEXT NOT NULL DEFAULT '',
    strategy TEXT NOT NULL, seed INTEGER, settings TEXT NOT NULL,
    objectives TEXT NOT NULL DEFAULT '["time_ms"]', before_ms REAL, after_ms REAL);
  CREATE INDEX experiments_by_problem ON experiments (kernel, precision, modes, sizes);
  CREATE TABLE points (
    id TEXT PRIMARY KEY, experiment TEXT NOT NULL REFERENCES experiments, seconds REAL,
    parameters TEXT NOT NULL, source_hash TEXT NOT NULL,
    status TEXT NOT NULL, message TEXT, error REAL, time_ms REAL, timings_ms TEXT NOT NULL,
    figures TEXT NOT NULL DEFAULT '{}');
  CREATE INDEX points_by_experiment ON points (experiment, time_ms);
  CREATE TABLE winners (
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL, kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL,
    parameters TEXT NOT NULL, time_ms REAL, spec_file TEXT NOT NULL, precision_file TEXT NOT NULL,
    origin TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (device_type, vendor, architecture, device, kernel, precision, modes, sizes, spec_file,
      precision_file));
  CREATE TABLE offers (
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL, kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL,
    parameters TEXT NOT NULL, time_ms REAL, shipped INTEGER NOT NULL, origin TEXT NOT NULL, verdict TEXT,
    PRIMARY KEY (device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes, parameters,
      shipped, origin));
]]

local VIEWS = [[
  CREATE VIEW summaries AS SELECT
    id AS experiment, started AS date, origin, tags, kernel, precision, sizes, modes,
    device_type, vendor, architecture, device, driver, platform, strategy, seed, objectives, before_ms, after_ms,
    (SELECT count(*) FROM points WHERE experiment = experiments.id) AS points,
    (SELECT count(*) FROM points WHERE experiment = experiments.id AND time_ms IS NULL AND status != 'ok') AS failures,
    (SELECT min(time_ms) FROM points WHERE experiment = experiments.id) AS best_ms
    FROM experiments;
  CREATE VIEW results AS SELECT
    points.id AS point, experiment, started AS date, origin, tags, kernel, precision, sizes, modes,
    device_type, vendor, architecture, device, driver, platform, strategy, seed,
    seconds, parameters, status, message, error, figures, time_ms, timings_ms,
    json_array_length(timings_ms) AS repetitions,
    (SELECT min(value) FROM json_each(timings_ms)) AS min_ms,
    (SELECT avg(value) FROM (
      SELECT value, 2 * row_number() OVER (ORDER BY value) - count(*) OVER () AS place FROM json_each(timings_ms))
      WHERE place BETWEEN 0 AND 2) AS median_ms,
    (SELECT avg(value) FROM json_each(timings_ms)) AS mean_ms,
    (SELECT max(value) FROM json_each(timings_ms)) AS max_ms,
    (SELECT (max(value) - min(value)) / time_ms FROM json_each(timings_ms)) AS spread
    FROM points JOIN experiments ON experiment = experiments.id;
  CREATE VIEW choices AS SELECT points.id AS point, experiment, key AS parameter, value, status, time_ms
    FROM points, json_each(parameters);
]]

-- Format 2 records how each row was checked and timed, and the bundles that a winner is in.
local ROW_TABLES_2 = [[
  CREATE $TEMP TABLE winners (
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL, kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL,
    parameters TEXT NOT NULL, time_ms REAL, spec_file TEXT NOT NULL, precision_file TEXT NOT NULL,
    origin TEXT NOT NULL DEFAULT '',
    source_hash TEXT NOT NULL DEFAULT '', status TEXT NOT NULL DEFAULT 'unchecked', checks TEXT NOT NULL DEFAULT '',
    bundles TEXT NOT NULL DEFAULT '[]', timing TEXT,
    PRIMARY KEY (device_type, vendor, architecture, device, kernel, precision, modes, sizes, spec_file,
      precision_file));
  CREATE $TEMP TABLE offers (
    device_type TEXT NOT NULL, vendor TEXT NOT NULL, architecture TEXT NOT NULL, device TEXT NOT NULL,
    driver TEXT NOT NULL, kernel TEXT NOT NULL, precision TEXT NOT NULL, modes TEXT NOT NULL, sizes TEXT NOT NULL,
    parameters TEXT NOT NULL, time_ms REAL, shipped INTEGER NOT NULL, origin TEXT NOT NULL, verdict TEXT,
    source_hash TEXT NOT NULL DEFAULT '', status TEXT NOT NULL DEFAULT 'unchecked', checks TEXT NOT NULL DEFAULT '',
    timing TEXT,
    PRIMARY KEY (device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes, parameters,
      shipped, origin, source_hash));
]]

-- A winner of --no-verify is known by the latest point that has its configuration.
local COPY_ROWS_2 = [[
  INSERT INTO offers SELECT *, '', 'unchecked', '', NULL FROM offers_1 ORDER BY rowid;
  INSERT INTO winners SELECT *, '', iif(origin = '' AND (
      SELECT json_extract(settings, '$.unverified') FROM experiments AS e JOIN points ON experiment = e.id
      WHERE (e.kernel, e.precision, e.modes, e.sizes, e.device, e.spec_file, e.origin, points.parameters)
        = (w.kernel, w.precision, w.modes, w.sizes, w.device, w.spec_file, '', w.parameters)
      ORDER BY points.rowid DESC LIMIT 1), 'unverified', 'unchecked'), '', '[]', NULL
    FROM winners_1 AS w ORDER BY rowid;
  DROP TABLE winners_1;
  DROP TABLE offers_1
]]

---@param store Store
local function to_format_1(store)
  store:run(TABLES_1 .. VIEWS)
end

---@param store Store
---@param is_read_only boolean? then temporary tables stand in front of the old ones
local function to_format_2(store, is_read_only)
  store:run([[
    CREATE TEMP TABLE winners_1 AS SELECT * FROM winners ORDER BY rowid;
    CREATE TEMP TABLE offers_1 AS SELECT * FROM offers ORDER BY rowid]])
  if not is_read_only then store:run("DROP TABLE winners; DROP TABLE offers") end
  store:run(ROW_TABLES_2:gsub("%$TEMP ", is_read_only and "TEMP " or "") .. COPY_ROWS_2)
  for _, line in ipairs(store:run("SELECT rowid, * FROM winners")) do
    line.name = released_bundles.name(line)
    store:run("UPDATE winners SET bundles = json_array(:name) WHERE rowid = :rowid", line)
  end
end

---Each turns the format before it into its own; the store's user_version counts those applied.
schema.MIGRATIONS = { to_format_1, to_format_2 }

return schema
