-- Everyone's rows for a shipped spec: those already in db/, the imported ones, the user's own, and the defaults
-- that follow from them.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local default_rows = require "runtime.tune.store.default_rows"
local forms = require "gen.spec.form"
local imported_rows = require "runtime.tune.store.imported_rows"
local stores = require "runtime.tune.store.store"

local merge_rows = {}

---@class ResultsByProblem
---@field spec Spec
---@field problems table<string, { sizes: table, modes: Values, by_device: table<string, DeviceResults> }>
---@field known table<string, Values|false> one table for each configuration, under each way of writing it
---@field may_serve? fun(modes: Values, values: Values): any
local ResultsByProblem = {}
ResultsByProblem.__index = ResultsByProblem

---@param sizes table<string, integer>
---@param modes Values
---@return string
local function problem_key(sizes, modes)
  return collections.assignments(sizes) .. " " .. collections.assignments(modes)
end

---@param device Identity
---@param sizes table<string, integer>
---@param modes Values
---@return DeviceResults
function ResultsByProblem:of_device(device, sizes, modes)
  local key, name = problem_key(sizes, modes), device.type .. " " .. device.name
  self.problems[key] = self.problems[key] or { sizes = sizes, modes = modes, by_device = {} }
  local by_device = self.problems[key].by_device
  by_device[name] = by_device[name] or { device = device, slowdowns = {}, experiments = {} }
  return by_device[name]
end

---@param parameters string as stored
---@param modes Values
---@return Values|false
function ResultsByProblem:configuration(parameters, modes)
  local key = collections.assignments(modes) .. parameters
  if self.known[key] == nil then
    local values = self.spec:configuration(stores.map(parameters), modes)
    local name = values and (not self.may_serve or self.may_serve(modes, values)) and forms.describe(values)
    if name then self.known[name] = self.known[name] or values end
    self.known[key] = self.known[name] or false
  end
  return self.known[key]
end

---@param store Store
function ResultsByProblem:add_experiments(store)
  local spec = self.spec
  for _, line in ipairs(store:run([[
    SELECT * FROM experiments WHERE kernel = :kernel AND precision = :precision AND device_type != '' AND device != ''
    AND (shipped = :shipped OR spec_hash = '') ORDER BY origin NOT IN ('', 'Hone'), id]],
    { kernel = spec.name, precision = spec.precision.name, shipped = stores.is_shipped(spec) and 1 or 0 })) do
    local sizes = spec:complete_sizes(stores.map(line.sizes))
    for _, modes in ipairs(sizes and imported_rows.modes(spec, stores.map(line.modes)) or {}) do
      local experiments = self:of_device(stores.identity_of(line), sizes --[[@as table]], modes).experiments
      -- Another tool's times are of another kernel, so they count only where there are none of Hone's.
      if #experiments == 0 or imported_rows.is_hones(line.origin) == imported_rows.is_hones(experiments[1].origin) then
        table.insert(experiments, line)
      end
    end
  end
end

---@param store Store
---@param results DeviceResults
---@param modes Values
function ResultsByProblem:add_points(store, results, modes)
  local times, best = {}, math.huge
  for _, experiment in ipairs(results.experiments) do
    store:run("SELECT parameters, time_ms FROM points WHERE experiment = :id AND (time_ms NOTNULL OR status != 'ok')",
      experiment, function(parameters, ms)
        local values = self:configuration(parameters, modes)
        if not values or times[values] == math.huge then return end
        times[values], best = ms and math.min(ms, times[values] or ms) or math.huge, math.min(best, ms or best)
      end)
  end
  if best < math.huge then results.slowdowns, results.untimed = {}, nil end
  for values, ms in pairs(times) do results.slowdowns[values] = ms == math.huge and ms or ms / best end
end

---@param store Store
---@param spec Spec
---@param rows Row[] fitted to it
---@param may_serve? fun(modes: Values, values: Values): any which configurations count; by default, all
---@return Row[]
function merge_rows.compute_defaults(store, spec, rows, may_serve)
  local measured = setmetatable({ spec = spec, problems = {}, known = {}, may_serve = may_serve }, ResultsByProblem)
  local has_imported, found = {}, {}
  for _, row in ipairs(rows) do
    if default_rows.is_imported(row) then has_imported[problem_key(row.sizes, row.modes)] = true end
    if not db_rows.is_default(row) then
      local results = measured:of_device(row.device, row.sizes, row.modes)
      local values = measured:configuration(stores.object(row.parameters), row.modes)
      if values and row.time_ms then results.slowdowns[values] = 1 elseif values then results.untimed = values end
    end
  end
  measured:add_experiments(store)
  for key, problem in collections.sorted(measured.problems) do
    local by_device = collections.map(collections.keys(problem.by_device), function(name)
      return problem.by_device[name]
    end)
    for _, results in ipairs(#by_device > 1 and by_device or {}) do
      measured:add_points(store, results, problem.modes)
    end
    collections.append(found, default_rows.compute(spec, problem, by_device, not has_imported[key]))
  end
  return found
end

---@class MergeOptions
---@field new_defaults boolean? whether to drop the defaults that there are, imported ones too
---@field wanted? fun(row: Row): boolean which of the store's rows count

---@class RowSlot what holds a device and problem
---@field row Row? complete, unless it does not fit the spec
---@field written Row as it goes into db/, where a row stays as it was written

---@param places table<string, RowSlot> by key
---@param spec Spec
---@param row Row
---@param replaces fun(new: Row, old: Row): any
local function place(places, spec, row, replaces)
  local fitted, is_in_db = imported_rows.fitted(spec, row), row.where ~= nil
  for _, each in ipairs(is_in_db and { fitted[1] or row } or fitted) do
    local old = places[db_rows.key(each)]
    if not (old and old.row) or replaces(each, old.row) then
      places[db_rows.key(each)] = { row = fitted[1] and each, written = is_in_db and row or each }
    end
  end
end

---@return boolean
local function always()
  return true
end

---A default from times outranks any that is imported, and that one a default from the smallest values.
---@param new Row
---@param old Row
---@return any
local function import_replaces(new, old)
  return not old.slowdown and (old.devices or imported_rows.precedes(new, old))
end

---@param store Store
---@param spec Spec
---@param from_db Row[] from db/, of any spec
---@param own Row[] the user's winners that have been checked
---@param options MergeOptions
---@return Row[] in order; a from_db row that does not fit is among them unless it was replaced
function merge_rows.rows(store, spec, from_db, own, options)
  local places, wanted = {}, options.wanted or always
  local function counts(row)
    return row.kernel == spec.name and row.precision == spec.precision.name and row.device.type ~= imported_rows.UNKNOWN
      and not (options.new_defaults and db_rows.is_default(row))
  end
  for _, row in ipairs(collections.filter(from_db, counts)) do place(places, spec, row, always) end
  for _, row in ipairs(collections.filter(imported_rows.list(store, spec.name), counts)) do
    local is_for_spec = row.shipped == 1 or not imported_rows.is_hones(row.origin)
    if is_for_spec and wanted(row) then place(places, spec, row, import_replaces) end
  end
  for _, row in ipairs(own) do
    if not row.origin and wanted(row) then place(places, spec, row, always) end
  end

  local fitting = collections.map(collections.keys(places), function(key) return places[key].row end)
  for _, row in ipairs(merge_rows.compute_defaults(store, spec, fitting)) do
    local old = places[db_rows.key(row)]
    if not (old and old.row) or default_rows.supersedes(row, old.row) then
      places[db_rows.key(row)] = { written = row }
    end
  end
  return collections.map(collections.keys(places), function(key) return places[key].written end)
end

return merge_rows
