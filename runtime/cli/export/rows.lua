-- `hone export --format db`.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local find_spec = require "runtime.tune.store.find_spec"
local merge_rows = require "runtime.tune.store.merge_rows"
local stores = require "runtime.tune.store.store"

---@param device Identity
---@param folder string
---@param taken table<string, any>
---@return string
local function new_path(device, folder, taken)
  local words = device.name == "" and { "default", device.type, device.vendor, device.architecture }
    or { device.name:find(device.vendor, 1, true) == 1 and "" or device.vendor, device.name }
  local stem = table.concat(words, " "):lower():gsub("[^%w]+", "-"):gsub("^-", ""):sub(1, 80):gsub("-$", "")
  local path = ("%s/%s.json"):format(folder, stem)
  if not taken[path] and stem ~= "" then return path end
  return ("%s/%s-%s.json"):format(folder, stem == "" and "device" or stem,
    files.hash(db_rows.device_key(device)):sub(1, 8))
end

---@param folder string
---@return Row[]
---@return table<string, string> paths of the devices' files
local function read_folder(folder)
  local rows, path_of = {}, {}
  for _, path in ipairs(files.list(folder, ".json")) do
    for _, row in ipairs(db_rows.read(errors.check(files.on_disk(path)))) do
      rows[#rows + 1], path_of[db_rows.device_key(row.device)] = row, path
    end
  end
  return rows, path_of
end

---The settled rows, with those of each shipped spec that has news renewed.
---@param query Query
---@param settled Row[]
---@param new_defaults boolean?
---@return Row[]
---@return boolean whether any spec was renewed
local function renewed(query, settled, new_defaults)
  local chosen, subjects, rows = {}, {}, {}
  local function subject_of(row) return row.kernel .. " " .. row.precision end
  for _, name in ipairs { "winners", "offers" } do
    for _, line in ipairs(query:run(("SELECT * FROM %s WHERE %s"):format(name, query:chosen_rows("main")))) do
      chosen[db_rows.key(stores.row_of(line))], subjects[subject_of(line)] = true, line
    end
  end
  for _, row in ipairs(new_defaults and settled or {}) do subjects[subject_of(row)] = row end
  local options = { new_defaults = new_defaults, wanted = function(row) return chosen[db_rows.key(row)] end }
  for key, subject in collections.sorted(subjects) do
    local spec = find_spec.shipped(subject.kernel, subject.precision)
    if spec then
      collections.append(rows, merge_rows.rows(query.store, spec, settled, options)) else subjects[key] = nil
    end
  end
  for _, row in ipairs(settled) do rows[#rows + 1] = not subjects[subject_of(row)] and row or nil end
  return rows, next(subjects) ~= nil
end

---Writes the files whose rows have changed, and removes those left without any.
---@param rows Row[]
---@param folder string
---@param path_of table<string, string> the devices' present files
---@return string[] paths
local function rewrite(rows, folder, path_of)
  local rows_in, outputs, emptied = {}, {}, {}
  for _, path in pairs(path_of) do rows_in[path] = {} end
  for _, row in ipairs(db_rows.merge({}, rows)) do
    local key = db_rows.device_key(row.device)
    path_of[key] = path_of[key] or new_path(row.device, folder, rows_in)
    rows_in[path_of[key]] = collections.append(rows_in[path_of[key]] or {}, { row })
  end
  for path, own in collections.sorted(rows_in) do
    local text, old = own[1] and db_rows.write(own), files.on_disk(path)
    if not text then emptied[#emptied + 1] = path elseif not old or old.text ~= text then outputs[path] = text end
  end
  files.write_all(outputs)
  for _, path in ipairs(emptied) do errors.check(os.remove(path)) end
  return collections.append(collections.keys(outputs), emptied)
end

---@param query Query
---@param given table
---@return Report
return function(query, given)
  local folder = given.output or "db"
  if not given.output and not files.absolute(folder) then
    errors.usage("there is no db/ here: run this at the top of Hone's source, or give -o DIR")
  end
  local settled, path_of = read_folder(folder)
  local rows, has_news = renewed(query, settled, given.new_defaults)
  if not has_news or #rows == 0 then
    errors.fail("there are no rows that fit a shipped kernel; run `hone tune` or `hone import` first")
  end
  local paths = rewrite(rows, folder, path_of)
  return {
    text = ("%d rows in %s; %s\n"):format(#rows, folder,
      #paths == 0 and "nothing changed" or "changed " .. table.concat(paths, ", ")),
    data = { rows = #rows, files = paths },
  }
end
