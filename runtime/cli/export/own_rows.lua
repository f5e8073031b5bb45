-- `hone export --format db` for specs of the user's: each gets a file of rows beside it.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local find_spec = require "runtime.tune.store.find_spec"
local output = require "runtime.cli.output"
local own_rows = require "runtime.tune.store.own_rows"
local precisions = require "gen.number.precision"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local winners = require "runtime.tune.store.winners"

local export = {}

---@param path string
---@return string? its absolute folder
local function folder_of(path)
  return files.absolute(path:match("^.*/") or ".")
end

---A file of that name in this folder comes first, since the project may have been moved or cloned.
---@param path string? as the store has it
---@return string?
local function nearest(path)
  if not path or path == "" then return nil end
  local here = "./" .. path:match("[^/]*$")
  return files.absolute(here) and path:match("[^/]*$") or files.absolute(path) and path or nil
end

---@param store Store
---@param line SpecRef of `winners` or `offers`
---@param named string? the path that --kernel gave
---@return Spec?
local function spec_of(store, line, named)
  local own = (line.shipped ~= 1 or named) and find_spec.files(store, line) or { spec_file = "", precision_file = "" }
  local precision_file = nearest(own.precision_file)
  local precision = precision_file and precisions.load(precision_file) or precisions.find(line.precision)
  local name = named or nearest(own.spec_file) or line.shipped == 0 and nearest(line.kernel .. ".lua")
    or precision_file and own.spec_file == "" and line.kernel
  return name and precision and specs.load(name, precision) or nil
end

---Without --kernel, only files under this folder are written. With -o, only those that belong in that folder.
---@param path string of a file of rows
---@param given table
---@return boolean
local function is_wanted(path, given)
  if given.output then return folder_of(path) == files.absolute(given.output) or path == given.output end
  return given.kernel ~= nil or (folder_of(path) .. "/"):find(files.absolute("."):gsub("/$", "") .. "/", 1, true) == 1
end

---The specs, each in one precision, that the chosen rows or a named spec's own file have rows for.
---@param store Store
---@param lines table[] of `winners` and `offers`
---@param given table
---@return Spec[]
local function chosen_specs(store, lines, given)
  local named, found, seen = given.kernel and files.is_path(given.kernel) and given.kernel or nil, {}, {}
  if named then
    local file = files.on_disk(db_rows.path_near(named, specs.name_of(named)))
    lines = collections.append(collections.merge(lines), file and db_rows.read(file) or {})
  end
  for _, line in ipairs(lines) do
    local spec, failure = errors.attempt(spec_of, store, line, named)
    local path = spec and db_rows.path_beside(spec)
    if failure and named then errors.fail("%s", failure) end
    if failure and not seen[failure] then io.stderr:write("hone: left out: ", failure, "\n") end
    local key = failure or path and table.concat({ folder_of(path), spec.name, spec.precision.name }, "\0")
    if path and not seen[key] and is_wanted(path, given) then found[#found + 1] = spec end
    seen[key or ""] = true
  end
  return found
end

---The rows for the file. One that waits for its check stays there, since someone else may have its device.
---@param spec Spec
---@param wanted fun(row: Row): boolean
---@return Row[]
local function rows_to_keep(spec, wanted)
  return collections.filter(own_rows.with_defaults(spec, wanted), function(row)
    local stays = row.state ~= "withdrawn" and row.state ~= "unfit"
    if row.state ~= "verified" then
      local why = row.state == "unverified" and "it is unverified" or own_rows.why_withheld(row)
      io.stderr:write(output.printable(("hone: %s: %s, because %s"):format(
        stays and "written, but `hone gen` withholds it" or "left out", winners.describe(row), why)), "\n")
    end
    return stays
  end)
end

---@param query Query
---@param lines table[] the chosen ones of `winners` and `offers`
---@param given table
---@return { path: string, rows: integer, changed: string[] }[]
function export.write(query, lines, given)
  local chosen, rows_in, outputs = chosen_specs(query.store, lines, given), {}, {}
  recheck_rows.on_this_host(chosen)
  for _, spec in ipairs(chosen) do
    local path, is_chosen = assert(db_rows.path_beside(spec)), {}
    for _, line in ipairs(lines) do
      if line.kernel == spec.name then is_chosen[winners.key(spec, stores.row_of(line))] = true end
    end
    local others = collections.filter(rows_in[path] or db_rows.all_beside(spec), function(row)
      return row.precision ~= spec.precision.name
    end)
    local own = rows_to_keep(spec, function(row) return is_chosen[winners.key(spec, row)] end)
    rows_in[path] = db_rows.merge(others, own)
  end
  local results = collections.map(collections.keys(rows_in), function(path)
    local old = files.on_disk(path)
    if not old and #rows_in[path] == 0 then return nil end
    outputs[path] = db_rows.write_beside(rows_in[path])
    return { path = path, rows = #rows_in[path], changed = old and old.text == outputs[path] and {} or { path } }
  end)
  files.write_all(outputs)
  return results
end

return export
