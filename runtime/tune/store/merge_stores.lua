-- Hone's own file is a store without what is private to a machine. Exporting and importing are the same merge, from
-- one store into another; of two versions of a line it keeps the greater, so neither order nor repeats matter.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local native = require "native.files"
local schema = require "runtime.tune.store.schema"
local stores = require "runtime.tune.store.store"

local merge_stores = {}

merge_stores.MAGIC = "SQLite format 3\0"

local COPY_BYTES = 1 << 20

local SUBJECT = "device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes"
local ABOUT = [[id, started, hone_version, tags, platform, spec_hash, sources, shipped, strategy, seed, settings,
  objectives, before_ms, after_ms, ]] .. SUBJECT

-- An experiment only gains its ending. A point only gains timings, or fails a later check. A row of a shipped kernel
-- travels without the record of its check, as the rows in db/ do.
local MERGE = [[
  INSERT INTO main.experiments (origin, $ABOUT)
  SELECT iif(origin = '', 'Hone', origin), $ABOUT FROM other.experiments WHERE $EXPERIMENTS ORDER BY rowid
  ON CONFLICT (id) DO UPDATE SET (origin, before_ms, after_ms) =
    (excluded.origin, excluded.before_ms, excluded.after_ms)
  WHERE origin != '' AND (ifnull(excluded.after_ms, 0), ifnull(excluded.before_ms, 0), excluded.origin)
    > (ifnull(after_ms, 0), ifnull(before_ms, 0), origin);

  INSERT INTO main.points (id, experiment, seconds, parameters, source_hash, status, message, error, time_ms,
    timings_ms, figures)
  SELECT id, experiment, seconds, parameters, source_hash, status, $MESSAGE, error, time_ms, timings_ms, figures
  FROM other.points WHERE +experiment IN (SELECT id FROM main.experiments WHERE origin != '') ORDER BY rowid
  ON CONFLICT (id) DO UPDATE SET (status, message, error, time_ms, timings_ms, figures) =
    (excluded.status, excluded.message, excluded.error, excluded.time_ms, excluded.timings_ms, excluded.figures)
  WHERE experiment = excluded.experiment AND experiment IN (SELECT id FROM main.experiments WHERE origin != '')
    AND (excluded.status != 'ok', length(excluded.timings_ms), excluded.timings_ms, excluded.status, excluded.figures,
      ifnull(excluded.message, '')) > (status != 'ok', length(timings_ms), timings_ms, status, figures,
      ifnull(message, ''));

  INSERT INTO main.offers ($SUBJECT, parameters, time_ms, shipped, origin, source_hash, status, checks, timing)
  SELECT $SUBJECT, parameters, time_ms, shipped, origin,
    iif(shipped, '', source_hash), iif(shipped, 'unchecked', status), iif(shipped, '', checks), timing
  FROM (
    SELECT $SUBJECT, parameters, time_ms, spec_file || precision_file = '' AS shipped, 'Hone' AS origin, $CHECK
    FROM other.winners WHERE origin = ''
    UNION ALL SELECT $SUBJECT, parameters, time_ms, shipped, iif(origin = '', 'Hone', origin), $CHECK FROM other.offers
    WHERE ifnull(verdict, 'adopted') IN ('adopted', 'slower'))
  WHERE $ROWS AND status != 'withdrawn'
    AND ($SUBJECT, parameters) NOT IN (SELECT $SUBJECT, parameters FROM main.winners WHERE origin = '')
  ON CONFLICT ($SUBJECT, parameters, shipped, origin, source_hash) DO UPDATE SET
    time_ms = iif(excluded.time_ms < ifnull(time_ms, 9e999), excluded.time_ms, time_ms),
    timing = iif(excluded.time_ms < ifnull(time_ms, 9e999), excluded.timing, timing),
    (status, checks) = (max(status, excluded.status), max(checks, excluded.checks))
]]

---@class Selection conditions in SQL, and the values that they bind
---@field EXPERIMENTS string
---@field ROWS string
---@field MESSAGE "message"|"NULL"
---@field fields table?

---Runs `action` in one transaction, with another store attached as `other`.
---@param store Store
---@param path string of the other store, which is only read
---@param action function
---@param copy string? a file to use in its place, which may be written
---@return any
local function with_other(store, path, action, copy)
  local escaped = errors.check(files.absolute(copy or path)):gsub("[^%w/._-]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end)
  local _ <close> = setmetatable({}, {
    __close = function()
      store.other_path = nil
      store.connection:run("DETACH other", {})
    end,
  })
  store.other_path = path
  store:run("PRAGMA trusted_schema = OFF; ATTACH :uri AS other; PRAGMA other.cell_size_check = ON",
    { uri = "file://" .. escaped .. (copy and "?mode=rw" or "?mode=ro") })
  return store:atomically(action)
end

---@param store Store
---@param name string
---@return integer
local function others_pragma(store, name)
  return store:run("PRAGMA other." .. name)[1][name]
end

---@param store Store
---@param selection Selection
local function merge(store, selection)
  local check = others_pragma(store, "user_version") > 1 and "source_hash, status, checks, timing"
    or "'' AS source_hash, 'unchecked' AS status, '' AS checks, NULL AS timing"
  store:run((MERGE:gsub("%$(%u+)", collections.merge(selection, { SUBJECT = SUBJECT, ABOUT = ABOUT, CHECK = check }))),
    selection.fields)
end

---SQLite would notice a truncation only on reaching it, and would not say where.
---@param path string
local function check_length(path)
  local file <close> = errors.check(io.open(path, "rb"))
  local header, size, whole = file:read(100), file:seek("end"), 100
  if #header == 100 then
    local page_bytes, pages = (">I2"):unpack(header, 17), (">I4"):unpack(header, 29)
    whole = (page_bytes == 1 and 65536 or page_bytes) * pages
  end
  if size < whole then errors.fail("%s: the file is cut short at byte %d; it should have %d", path, size, whole) end
end

---@param store Store
---@param path string
local function check_schema(store, path)
  local format = others_pragma(store, "user_version")
  if others_pragma(store, "application_id") ~= schema.APPLICATION_ID then
    errors.fail("%s is not a file of Hone's", path)
  end
  if not schema.MIGRATIONS[format] then
    errors.fail("%s has format %d, and this Hone reads formats 1 to %d", path, format, #schema.MIGRATIONS)
  end
  -- A view or a computed column in a table's place would run what the file says.
  for _, expected in ipairs(stores.empty(format):run("SELECT name, sql FROM sqlite_schema WHERE type = 'table'")) do
    if not store:run("SELECT 1 FROM other.sqlite_schema WHERE (name, sql) = (:name, :sql)", expected)[1] then
      errors.fail("%s: its table %s is not as Hone makes it", path, expected.name)
    end
  end
end

---What the values of each kind of column must meet, with ? for the column.
local KINDS = {
  id = "length(?) = 16 AND typeof(?) = 'text' AND ? NOT GLOB '*[^0-9a-f]*'",
  known = "? IN (SELECT id FROM other.experiments)",
  text = "is_text(?)",
  note = "is_text(ifnull(?, ''))",
  map = "is_text(?) AND json_valid(?) AND ? GLOB '{*'",
  optional_map = "? ISNULL OR is_text(?) AND json_valid(?) AND ? GLOB '{*'",
  list = "is_text(?) AND json_valid(?) AND ? GLOB '[[]*'",
  numbers = "is_text(?) AND json_valid(?) AND ? GLOB '[[]*' AND NOT instr(?, '\"')",
  number = "typeof(?) IN ('null', 'integer', 'real')",
  status = "? IN ('unchecked', 'verified', 'unverified', 'withdrawn')",
  time = "? ISNULL OR ? BETWEEN 1e-12 AND 1e12",
}

local ABOUT_A_SUBJECT = "device_type vendor architecture device driver kernel precision origin"
local ROW = { text = ABOUT_A_SUBJECT, map = "modes sizes parameters", time = "time_ms" }
local ROW_SINCE_2 = { note = "source_hash checks", status = "status", optional_map = "timing" }
local COLUMNS = {
  experiments = {
    id = "id", text = ABOUT_A_SUBJECT .. " started hone_version spec_hash strategy", list = "tags objectives",
    map = "platform modes sizes sources settings", number = "shipped seed", time = "before_ms after_ms",
  },
  points = {
    id = "id", known = "experiment", text = "source_hash status", note = "message", map = "parameters figures",
    numbers = "timings_ms", number = "seconds error", time = "time_ms",
  },
  winners = ROW,
  offers = collections.merge(ROW, { number = "shipped" }),
}

---@param store Store
---@param path string
local function check_values(store, path)
  for name, kinds in collections.sorted(COLUMNS) do
    local cases = {}
    if (name == "winners" or name == "offers") and others_pragma(store, "user_version") > 1 then
      kinds = collections.merge(kinds, ROW_SINCE_2)
    end
    for kind, columns in collections.sorted(kinds) do
      for column in columns:gmatch("%S+") do
        cases[#cases + 1] = ("WHEN (%s) IS NOT TRUE THEN '%s'"):format(KINDS[kind]:gsub("%?", column), column)
      end
    end
    local bad = store:run(("SELECT rowid AS line, CASE %s END AS culprit FROM other.%s WHERE culprit NOTNULL LIMIT 1")
      :format(table.concat(cases, " "), name))[1]
    if bad then errors.fail("%s: line %d of %s has an invalid %s", path, bad.line, name, bad.culprit) end
  end
end

---Whether a store's writer is in the middle of a commit, or was killed there.
---@param path string
---@return boolean
local function is_in_a_commit(path)
  local journal <close> = io.open(errors.check(files.absolute(path)) .. "-journal", "rb")
  return journal ~= nil and journal:read(1) ~= nil
end

---@param from string
---@param to string
---@param name string of the copy, for messages
local function copy_file(from, to, name)
  local source <close> = errors.check(io.open(from, "rb"))
  local copy <close> = errors.check(io.open(to, "wb"))
  copy:setvbuf("no")
  for piece in source:lines(COPY_BYTES) do
    local written, message = copy:write(piece)
    if not written then errors.fail("%s: %s", name, message) end
  end
end

---SQLite undoes an unfinished commit by writing to the file. That is not ours to change, so it works on a copy.
---@param store Store
---@param path string
---@param action function
---@return any
local function with_recovered_copy(store, path, action)
  local copy = ("%s.%d.recovered"):format(store.path, native.process_id())
  local _ <close> = setmetatable({}, {
    __close = function()
      os.remove(copy)
      os.remove(copy .. "-journal")
    end,
  })
  for _, suffix in ipairs { "", "-journal" } do
    copy_file(files.absolute(path) .. suffix, copy .. suffix, store.path)
  end
  return with_other(store, path, action, copy)
end

---The points and rows of the other store, and how many of those rows a merge leaves out.
---@param store Store
---@return { points: integer, rows: integer, failed_rows: integer }
local function count_records(store)
  local status = others_pragma(store, "user_version") > 1 and "status" or "''"
  return store:run(([[
    SELECT (SELECT count(*) FROM other.points) AS points, count(*) AS rows, ifnull(sum(failed), 0) AS failed_rows FROM (
      SELECT $STATUS = 'withdrawn' AS failed FROM other.winners WHERE origin = ''
      UNION ALL SELECT $STATUS = 'withdrawn' OR ifnull(verdict, 'adopted') NOT IN ('adopted', 'slower')
      FROM other.offers)]]):gsub("%$STATUS", status) --[[@as string]], {})[1]
end

---Merges an exported file, or another store, or nothing of it.
---@param store Store
---@param path string
---@return { points: integer, rows: integer, failed_rows: integer }? found in the file, unless it is the store itself
function merge_stores.import(store, path)
  if files.absolute(path) == files.absolute(store.path) then return nil end
  local function import()
    check_schema(store, path)
    check_values(store, path)
    merge(store, { EXPERIMENTS = "1", ROWS = "1", MESSAGE = "message" })
    return count_records(store)
  end
  if not is_in_a_commit(path) then
    check_length(path)
  elseif not errors.attempt(with_other, store, path, function() return others_pragma(store, "user_version") end) then
    return with_recovered_copy(store, path, import)
  end
  return with_other(store, path, import)
end

---Failures' messages stay behind, as compilers put paths in them.
---@param store Store
---@param path string a new file
---@param selection { EXPERIMENTS: string, ROWS: string, fields: table }
---@return Counts
function merge_stores.export(store, path, selection)
  local copy = stores.open_file(path, true)
  with_other(copy, store.path, function() merge(copy, collections.merge(selection, { MESSAGE = "NULL" })) end)
  return copy:counts()
end

return merge_stores
