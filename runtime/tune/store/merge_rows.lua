-- Everyone's rows for one spec: those already in db/, the offers, the user's own, and the defaults that follow.
local bundle = require "runtime.tune.store.bundle"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local default_rows = require "runtime.tune.store.default_rows"
local forms = require "gen.spec.form"
local imported_rows = require "runtime.tune.store.imported_rows"
local stores = require "runtime.tune.store.store"

local merge_rows = {}

---@class ResultsByProblem
---@field spec Spec
---@field problems table<string, { sizes: table, modes: Values, witnesses: table<string, DeviceResults> }>
---@field known table<string, Values|false> one table for each configuration, under each way of writing it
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
function ResultsByProblem:witness(device, sizes, modes)
  local key, name = problem_key(sizes, modes), device.type .. " " .. device.name
  self.problems[key] = self.problems[key] or { sizes = sizes, modes = modes, witnesses = {} }
  local witnesses = self.problems[key].witnesses
  witnesses[name] = witnesses[name] or { device = device, slowdowns = {}, experiments = {} }
  return witnesses[name]
end

---@param parameters string as stored
---@param modes Values
---@return Values|false
function ResultsByProblem:configuration(parameters, modes)
  local key = collections.assignments(modes) .. parameters
  if self.known[key] == nil then
    local values = self.spec:configuration(stores.map(parameters), modes)
    local name = values and forms.describe(values)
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
      local experiments = self:witness(stores.identity_of(line), sizes --[[@as table]], modes).experiments
      -- Another tool's times are of another kernel, so they count only where there are none of Hone's.
      if #experiments == 0 or imported_rows.is_hones(line.origin) == imported_rows.is_hones(experiments[1].origin) then
        table.insert(experiments, line)
      end
    end
  end
end

---@param store Store
---@param witness DeviceResults
---@param modes Values
function ResultsByProblem:add_points(store, witness, modes)
  local times, best = {}, math.huge
  for _, experiment in ipairs(witness.experiments) do
    store:run("SELECT parameters, time_ms FROM points WHERE experiment = :id AND (time_ms NOTNULL OR status != 'ok')",
      experiment, function(parameters, ms)
        local values = self:configuration(parameters, modes)
        if not values or times[values] == math.huge then return end
        times[values], best = ms and math.min(ms, times[values] or ms) or math.huge, math.min(best, ms or best)
      end)
  end
  if best < math.huge then witness.slowdowns, witness.untimed = {}, nil end
  for values, ms in pairs(times) do witness.slowdowns[values] = ms == math.huge and ms or ms / best end
end

---@param store Store
---@param spec Spec
---@param rows Row[] fitted to it
---@return Row[]
local function compute_defaults(store, spec, rows)
  local evidence, has_imported, found = setmetatable({ spec = spec, problems = {}, known = {} }, ResultsByProblem), {},
    {}
  for _, row in ipairs(rows) do
    if default_rows.is_imported(row) then has_imported[problem_key(row.sizes, row.modes)] = true end
    if not db_rows.is_default(row) then
      local witness = evidence:witness(row.device, row.sizes, row.modes)
      local values = evidence:configuration(stores.object(row.parameters), row.modes)
      if values and row.time_ms then witness.slowdowns[values] = 1 elseif values then witness.untimed = values end
    end
  end
  evidence:add_experiments(store)
  for key, problem in collections.sorted(evidence.problems) do
    local witnesses = collections.map(collections.keys(problem.witnesses), function(name)
      return problem.witnesses[name]
    end)
    for _, witness in ipairs(#witnesses > 1 and witnesses or {}) do
      evidence:add_points(store, witness, problem.modes)
    end
    collections.append(found, default_rows.compute(spec, problem, witnesses, not has_imported[key]))
  end
  return found
end

---@class CrowdOptions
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
  local fitted, is_settled = imported_rows.fitted(spec, row), row.where ~= nil
  for _, each in ipairs(is_settled and { fitted[1] or row } or fitted) do
    local old = places[db_rows.key(each)]
    if not (old and old.row) or replaces(each, old.row) then
      places[db_rows.key(each)] = { row = fitted[1] and each, written = is_settled and row or each }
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
local function offer_replaces(new, old)
  return not old.slowdown and (old.devices or imported_rows.precedes(new, old))
end

---@param store Store
---@param spec Spec
---@param settled Row[] from db/, of any spec
---@param options CrowdOptions
---@return Row[] in order; a settled row that does not fit is among them unless it was replaced
function merge_rows.rows(store, spec, settled, options)
  local places, shipped, wanted = {}, stores.is_shipped(spec) and 1 or 0, options.wanted or always
  local function counts(row)
    return row.kernel == spec.name and row.precision == spec.precision.name and row.device.type ~= imported_rows.UNKNOWN
      and not (options.new_defaults and db_rows.is_default(row))
  end
  for _, row in ipairs(collections.filter(settled, counts)) do place(places, spec, row, always) end
  for _, row in ipairs(collections.filter(imported_rows.list(store, spec.name), counts)) do
    local is_for_spec = row.shipped == shipped or not imported_rows.is_hones(row.origin)
    if is_for_spec and wanted(row) then place(places, spec, row, offer_replaces) end
  end
  for _, row in ipairs(bundle.rows_of(store:rows(), spec)) do
    if not row.origin and wanted(row) then place(places, spec, row, always) end
  end

  local fitting = collections.map(collections.keys(places), function(key) return places[key].row end)
  for _, row in ipairs(compute_defaults(store, spec, fitting)) do
    local old = places[db_rows.key(row)]
    if not (old and old.row) or default_rows.supersedes(row, old.row) then
      places[db_rows.key(row)] = { written = row }
    end
  end
  return collections.map(collections.keys(places), function(key) return places[key].written end)
end

---What a table of the spec holds: its own precision's rows, and the shipped ones that it may borrow.
---@param store Store
---@param spec Spec
---@return Row[]
function merge_rows.for_table(store, spec)
  local others = collections.filter(db_rows.shipped(), function(row) return row.precision ~= spec.precision.name end)
  return collections.append(merge_rows.rows(store, spec, db_rows.shipped(), {}), others)
end

return merge_rows
