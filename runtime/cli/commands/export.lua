local db = require "gen.db"
local files = require "gen.files"
local mistake = require "gen.mistake"
local precisions = require "gen.precision"
local specs = require "gen.spec"
local catalogue = require "gen.catalogue"
local stores = require "runtime.tune.store"
local tables = require "gen.tables"

---The user's rows that the build would accept: those of shipped specs and precisions that still fit.
---@return Row[]
local function exportable()
  return tables.filter(stores.exists() and stores.open():rows() or {}, function(row)
    local precision = row.spec_file .. row.precision_file == "" and tables.index_of(specs.names(), row.kernel)
      and precisions.find(row.precision)
    local spec = precision and specs.load(row.kernel, precision)
    return spec and catalogue.from_row(spec, row)
  end)
end

---@param device Identity
---@param folder string
---@param taken table<string, any>
---@return string
local function new_path(device, folder, taken)
  local stem = (device.vendor .. " " .. device.name):lower():gsub("[^%w]+", "-"):gsub("^-",
    ""):gsub("-$", ""):sub(1, 80)
  local path = ("%s/%s.json"):format(folder, stem)
  if not taken[path] and stem ~= "" then return path end
  return ("%s/%s-%s.json"):format(folder, stem == "" and "device" or stem, files.hash(db.device_key(device)):sub(1, 8))
end

---@type Command
return {
  summary = "Write your rows into db/, so that make compiles them in",
  options = {
    { name = "format", value = "F", help = "db, the files of rows (default)", read = function(text)
      return text == "db" and text or nil, "db"
    end },
    { name = "output", letter = "o", value = "DIR", help = "the folder to update (default: db)" },
  },
  run = function(given)
    local folder, tuned = given.output or "db", exportable()
    if not given.output and not files.absolute(folder) then
      mistake.usage("there is no db/ here: run this at the top of Hone's source, or give -o DIR")
    end
    if #tuned == 0 then mistake.fail("there are no rows of shipped kernels to export; run `hone tune` first") end
    local rows_in, path_of, outputs = {}, {}, {}
    for _, path in ipairs(files.list(folder, ".json")) do
      rows_in[path] = db.read(mistake.check(files.on_disk(path)))
      if rows_in[path][1] then path_of[db.device_key(rows_in[path][1].device)] = path end
    end
    for _, row in ipairs(tuned) do
      local key = db.device_key(row.device)
      local path = path_of[key] or new_path(row.device, folder, rows_in)
      path_of[key], rows_in[path], outputs[path] = path, tables.append(rows_in[path] or {}, { row }), ""
    end
    for path in pairs(outputs) do outputs[path] = db.write(db.merge({}, rows_in[path])) end
    files.write_all(outputs)
    local paths = tables.keys(outputs)
    return {
      text = ("%d rows in %s\n"):format(#tuned, table.concat(paths, ", ")), data = { rows = #tuned, files = paths },
    }
  end,
}
