-- Recorded spaces: every valid configuration with its time, from another tool's file or the store.
local accounts = require "runtime.tune.formats.account"
local collections = require "gen.base.collections"
local detect = require "runtime.tune.formats.detect"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local form = require "gen.spec.form"
local json = require "native.json"
local priors = require "runtime.tune.search.prior"
local spaces = require "gen.space.space"
local stores = require "runtime.tune.store.store"

local recorded_space = {}

local MAX_RECORDS = 2000000

---@param record Record
---@param first Record of the same form
local function check_parameters(record, first)
  for _, pair in ipairs { { record, first }, { first, record } } do
    for name in pairs(pair[1].values) do
      if pair[2].values[name] == nil then
        errors.fail("%s: no value for %s, which %s has", pair[2].where, name, pair[1].where)
      end
    end
  end
end

---@param source Source
---@param records Record[]
---@return Form[]
local function forms_of(source, records)
  local groups, forms = {}, {}
  for _, record in ipairs(records) do
    local name = record.values.FORM or false ---@type any
    if (not name) ~= (not records[1].values.FORM) then check_parameters(record, records[1]) end
    groups[name] = groups[name] or { first = record }
    check_parameters(record, groups[name].first)
    table.insert(groups[name], record.values)
  end
  for name, group in collections.sorted(groups) do
    forms[#forms + 1] = form.of_configurations(source, name or nil, group)
  end
  return forms
end

---An experiment's points, and the others of its problem, device and spec: it will have resumed some of those.
---@param id string or the start of one
---@return Record[]
local function from_store(id)
  local store = stores.open_to_read()
  local found = store:find("experiments", id)
    or errors.fail("%s: there is no such file, and no such experiment in the store", id)
  return collections.map(store:run([[
    SELECT points.id, parameters, status, time_ms, figures, max(points.rowid)
    FROM experiments AS chosen JOIN experiments
      USING (kernel, precision, modes, sizes, spec_hash, device_type, vendor, architecture, device, driver)
    JOIN points ON experiment = experiments.id
    WHERE chosen.id = :id AND (spec_hash != '' OR experiments.id = :id) GROUP BY parameters]],
    { id = found }), function(row)
    return {
      where = "point " .. row.id, values = stores.map(row.parameters), ms = row.time_ms, status = row.status,
      figures = stores.map(row.figures),
    }
  end)
end

---@param about ExperimentInfo
---@return string the same for experiments on one problem and device
local function subject_of(about)
  return json.encode {
    kernel = about.kernel, precision = about.precision, sizes = about.sizes, modes = about.modes, device = about.device,
  }
end

---@param name string
---@param account Account
---@param figure string? one that is wanted, which a CSV file would not tell from a parameter
---@return Record[]
---@return ExperimentInfo about the first
local function read_records(name, account, figure)
  if name:find("^%x+$") and not files.absolute(name) then return from_store(name), {} end
  local records, subjects, first = {}, {}, nil
  detect.open(name).read {
    point = function(about, record)
      if #records == MAX_RECORDS then errors.fail("%s: a replay is limited to %d results", name, MAX_RECORDS) end
      subjects[about], first = subjects[about] or subject_of(about), first or about
      records[#records + 1] = {
        where = record.where, values = collections.merge(record.values), ms = record.ms, status = record.status,
        problem = record.problem or subjects[about], figures = figure and collections.merge(record.figures),
      }
    end,
    row = function() errors.fail("%s has rows, but no space to replay", name) end,
    account = account, figure = figure,
  }
  return records, first or {}
end

---Puts a figure in the place of each record's time.
---@param name string
---@param records Record[]
---@param figure string
---@param is_inverted boolean
local function rank_by(name, records, figure, is_inverted)
  local names = {}
  for _, record in ipairs(records) do
    for each in pairs(record.figures) do names[each] = true end
    local value = (record.ms or record.status == "ok") and record.figures[figure] or nil
    if value and not (math.type(value) and value > 0) then
      errors.fail("%s: %s is %s, but an objective must be above 0", record.where, figure, value)
    end
    record.ms = value and (is_inverted and 1 / value or value)
  end
  if names[figure] then return end
  errors.fail("%s has no figure '%s'; it has %s", name, figure,
    table.concat(collections.append({ "time_ms" }, collections.keys(names)), ", "))
end

---@param objective string? a figure to minimise, or 1/FIGURE
---@return string? figure unless the objective is the time
---@return boolean is_inverted
function recorded_space.figure_of(objective)
  local figure, inversions = (objective or "time_ms"):gsub("^1/", "")
  return (figure ~= "time_ms" or inversions > 0) and figure or nil, inversions > 0
end

---@param name string
---@param account Account
---@param objective string?
---@return Record[] with the objective for their times
---@return ExperimentInfo
local function read_ranked(name, account, objective)
  local figure, is_inverted = recorded_space.figure_of(objective)
  local records, about = read_records(name, account, figure)
  if #records == 0 then errors.fail("%s: there are no configurations in it", name) end
  for _, record in ipairs(records) do
    -- A form's name is no switch, and `false` would pass for having no form.
    if type(record.values.FORM) == "boolean" then record.values.FORM = tostring(record.values.FORM) end
  end
  if figure then rank_by(name, records, figure, is_inverted) end
  return records, about
end

---Files or experiments as the sources of priors. Each problem and device in one is a source of its own.
---@param names string[]?
---@param objective string?
---@return PriorSource[]
function recorded_space.read_priors(names, objective)
  local sources = {}
  for _, name in ipairs(names or {}) do
    local by_problem, records, about = {}, read_ranked(name, accounts.new(), objective)
    for _, record in ipairs(records) do
      local key = record.problem or ""
      if not by_problem[key] then
        if #sources == priors.MOST then errors.fail("%s: priors are limited to %d problems", name, priors.MOST) end
        by_problem[key] = { name = name, about = not next(by_problem) and about or nil, points = {} }
        sources[#sources + 1] = by_problem[key]
      end
      if record.status ~= "unfit" then table.insert(by_problem[key].points, record) end
    end
  end
  return sources
end

---Of two times for a configuration the shorter stays, as in an import. But times of different problems do not compare.
---@param space Space
---@param records Record[]
---@param account Account
---@return table<any, Record> by_code
---@return number best_ms
local function index_records(space, records, account)
  local by_code, best_ms = {}, math.huge
  for _, record in ipairs(records) do
    local code, ms = space:code_for(record.values), record.ms or math.huge
    local earlier = by_code[code]
    if earlier and earlier.problem ~= record.problem then
      errors.fail("%s: this configuration is also at %s, for another problem or device; a replay takes one",
        record.where, earlier.where)
    end
    if earlier then account:add("merged", 1, accounts.REPEATED, record.where) end
    if code and (not earlier or ms < (earlier.ms or math.huge)) then
      by_code[code], best_ms = record, math.min(best_ms, ms)
    end
  end
  return by_code, best_ms
end

---The records that are in a problem's space. They may leave out a parameter, which then has its default.
---@param records Record[]
---@param problem Form
---@return Record[]
local function within(records, problem)
  local known, space = assert(problem:complete({})), assert(spaces.new({ problem }, {}))
  for name in collections.sorted(records[1].values) do
    if known[name] == nil then
      errors.fail("%s: %s has no parameter %s", records[1].where, problem.source.path, name)
    end
  end
  local kept = collections.filter(records, function(record)
    local values = problem:complete(record.values)
    return values and space:code_for(values)
  end)
  if #kept == 0 then errors.fail("%s: none of the recorded configurations is valid in it", problem.source.path) end
  return kept
end

---@class Recording
---@field name string
---@field about ExperimentInfo
---@field best_ms number
---@field space Space
---@field remarks string[] on records that were merged or skipped, or could be read in another way
---@field time fun(configuration: Configuration): number?, string

---@param name string a path, or an experiment's id
---@param pinned Values?
---@param problem Form? a T1 file's space, outside which records are left out
---@param objective string?
---@return Recording
function recorded_space.read(name, pinned, problem, objective)
  local account = accounts.new()
  local records, about = read_ranked(name, account, objective)
  if problem then records = within(records, problem) end
  local forms = forms_of({ path = name, text = "", shipped = false }, records)
  local wanted = pinned and pinned.FORM and tostring(pinned.FORM)
  forms = collections.filter(forms, function(each)
    return not wanted or tostring(each.name):lower() == wanted:lower()
  end)
  local space, reason = spaces.new(forms, {}, { pinned = pinned })
  if not space then errors.usage("%s", reason or ("there is no form " .. wanted)) end
  local by_code, best_ms = index_records(space, records, account)
  local reasons = collections.map(account:reasons(), function(line) return name .. ": " .. line end)
  if best_ms == math.huge then errors.fail("%s: no configuration in it has a time", name) end
  return {
    name = name,
    about = about,
    best_ms = best_ms,
    space = space,
    remarks = collections.append(account:warning_lines(), reasons),
    time = function(configuration)
      local record = by_code[space:code(configuration)]
      return record.ms, record.ms and "ok" or record.status ~= "ok" and record.status or "failed"
    end,
  }
end

return recorded_space
