-- `hone export --format db`: rows of shipped kernels go to db/, and those of the user's beside their specs.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local export_own = require "runtime.cli.export.own_rows"
local files = require "gen.base.files"
local find_spec = require "runtime.tune.store.find_spec"
local merge_rows = require "runtime.tune.store.merge_rows"
local own_rows = require "runtime.tune.store.own_rows"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local stores = require "runtime.tune.store.store"
local winners = require "runtime.tune.store.winners"

---@param device Identity
---@param folder string
---@param taken table<string, any>
---@return string
local function new_path(device, folder, taken)
  local stem = db_rows.file_stem(device)
  local path = ("%s/%s.json"):format(folder, stem)
  if not taken[path] and stem ~= "device" then return path end
  return ("%s/%s-%s.json"):format(folder, stem, files.hash(db_rows.device_key(device)):sub(1, 8))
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

---The user's winners for a shipped spec that have been checked with its present source.
---@param spec Spec
---@return Row[]
local function checked_winners(spec)
  return collections.filter(own_rows.list(spec), function(row)
    if row.state == "verified" then return true end
    io.stderr:write(("hone: left out: %s, because %s\n"):format(winners.describe(row), own_rows.why_withheld(row)))
    return false
  end)
end

---The rows of the folder, renewed for each shipped spec that the chosen lines are for.
---@param store Store
---@param lines table[] of `winners` and `offers`
---@param present Row[] in the folder
---@param new_defaults boolean?
---@return Row[]
local function renewed(store, lines, present, new_defaults)
  local chosen, spec_of, rows = {}, {}, {}
  local function subject_of(row) return row.kernel .. " " .. row.precision end
  for _, line in ipairs(lines) do chosen[db_rows.key(stores.row_of(line))] = true end
  for _, row in ipairs(collections.append(collections.merge(lines), new_defaults and present or {})) do
    spec_of[subject_of(row)] = spec_of[subject_of(row)] or find_spec.shipped(row.kernel, row.precision)
  end
  local all = collections.map(collections.keys(spec_of), function(subject) return spec_of[subject] end)
  recheck_rows.on_this_host(all)
  local options = { new_defaults = new_defaults, wanted = function(row) return chosen[db_rows.key(row)] end }
  for _, spec in ipairs(all) do
    collections.append(rows, merge_rows.rows(store, spec, present, checked_winners(spec), options))
  end
  for _, row in ipairs(present) do rows[#rows + 1] = not spec_of[subject_of(row)] and row or nil end
  return rows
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

---@param line table of `winners` or `offers`
---@return boolean
local function is_for_shipped(line)
  return line.shipped ~= 0 and (line.spec_file or "") .. (line.precision_file or "") == ""
    and find_spec.shipped(line.kernel, line.precision) ~= nil
end

---@param store Store
---@param lines table[]
---@param given table
---@return { path: string, rows: integer, changed: string[] }? unless there are no rows
local function export_shipped(store, lines, given)
  local folder = given.output or "db"
  local present, path_of = read_folder(folder)
  local rows = renewed(store, lines, present, given.new_defaults)
  return #rows > 0 and { path = folder, rows = #rows, changed = rewrite(rows, folder, path_of) } or nil
end

---@param query Query
---@param given table
---@return Report
return function(query, given)
  local lines = {}
  for _, name in ipairs { "winners", "offers" } do
    collections.append(lines, query:run(("SELECT * FROM %s WHERE %s"):format(name, query:chosen_rows("main"))))
  end
  local results, names_a_file = export_own.write(query, lines, given), given.kernel and files.is_path(given.kernel)
  local shipped = not names_a_file and collections.filter(lines, is_for_shipped) or {}
  local has_folder = given.output or files.absolute("db")
  if has_folder and (shipped[1] or given.new_defaults) then
    results[#results + 1] = export_shipped(query.store, shipped, given)
  elseif #results == 0 and not has_folder and (shipped[1] or #lines == 0) and not names_a_file then
    errors.usage("there is no db/ here: run this at the top of Hone's source, or give -o DIR")
  end
  if #results == 0 then
    errors.fail("there are no rows that fit a shipped kernel, or a spec in %s; run `hone tune` or `hone import` first, "
      .. "or name a spec of yours with --kernel and no -o", given.output or "this folder")
  end
  local texts, data = {}, { rows = 0, files = {} }
  for index, result in ipairs(results) do
    texts[index] = ("%d rows in %s; %s\n"):format(result.rows, result.path,
      result.changed[1] and "changed " .. table.concat(result.changed, ", ") or "nothing changed")
    data.rows, data.files = data.rows + result.rows, collections.append(data.files, result.changed)
  end
  return { text = table.concat(texts), data = data }
end
