-- Where a search starts, besides Hone's own rows: at rows that were imported, and at the spec's defaults.
local collections = require "gen.base.collections"
local defaults = require "gen.spec.default"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local imported_rows = require "runtime.tune.store.imported_rows"

local starting_points = {}

local MOST_IMPORTED = 4
local LEAST_SHARED = 3 -- parameters, for another kernel's row to be taken as one of this kernel

---CLBlast's tables give all Adrenos one name, and have the model in the architecture.
---@param row Identity
---@param device Identity
---@return boolean
local function is_same_model(row, device)
  local model = device.name:sub(1, #row.name + 1) == row.name .. " " and device.name:sub(#row.name + 2)
  return row.name == device.name or model and row.architecture:sub(-#model) == model or false
end

---Each group's default comes before the rows of its other members.
---@param row Identity
---@param device Identity
---@return integer? rank unless the row is for another type of device
local function remoteness(row, device)
  if row.type ~= device.type then return (row.type == imported_rows.UNKNOWN or row.type == "") and 8 or nil end
  if row.name ~= "" and is_same_model(row, device) then return 1 end
  if row.vendor ~= device.vendor then return row.vendor == "" and 6 or 7 end
  if row.architecture ~= "" and row.architecture == device.architecture then return row.name == "" and 2 or 3 end
  return row.name == "" and row.architecture == "" and 4 or 5
end

---@param experiment Experiment
---@return ImportedRow[] rows those of the nearest devices first
local function nearest_rows(experiment)
  local by_rank, rows = {}, {}
  for _, row in ipairs(imported_rows.list(experiment.session.store)) do
    local rank = (row.precision == experiment.problem.spec.precision.name or row.precision == "")
      and remoteness(row.device, experiment.session.device.identity)
    if rank then by_rank[rank] = collections.append(by_rank[rank] or {}, { row }) end
  end
  for _, ranked in collections.sorted(by_rank) do collections.append(rows, ranked) end
  return rows
end

---A user may tune another tool's kernel under any name, and may leave out parameters that the tool's rows have.
---@param form Form
---@param row ImportedRow
---@return Values? values if the row has all of the form's parameters that can vary
local function shared_values(form, row)
  local values = { FORM = form.name } ---@type Values
  local count = 0
  for _, parameter in ipairs(form.parameters) do
    local value = row.parameters[parameter.name]
    if value == nil and #parameter.values > 1 then return nil end
    values[parameter.name], count = value, count + (value == nil and 0 or 1)
  end
  return count >= LEAST_SHARED and values or nil
end

---@param space Space
---@param form Form
---@param row ImportedRow
---@param modes Values
---@return Configuration?
local function translated(space, form, row, modes)
  local values = form:translation(row.parameters, modes)
  return values and errors.with_location(form.translate, nil, space.nearest, space, values)
end

---@param problem Problem
---@param space Space
---@param row ImportedRow
---@return Values?
---@return boolean? is_translated
local function configuration_for(problem, space, row)
  local fitted = row.kernel == problem.spec.name and imported_rows.fitted(problem.spec, row)[1]
  if fitted then return fitted.parameters end
  for _, subspace in ipairs(imported_rows.is_hones(row.origin) and {} or space.subspaces) do
    local shared = not problem.spec.source.shipped and shared_values(subspace.form, row)
    local found = shared and space:find(shared)
    if found then return collections.merge(found) end
    found = translated(space, subspace.form, row, problem.modes)
    if found then return collections.merge(found), true end
  end
  return nil
end

---@param experiment Experiment
---@param space Space
---@param add fun(values: Values): boolean whether they were new, and in the space
---@param observer Observer
function starting_points.add_imported(experiment, space, add, observer)
  local count = 0
  for _, row in ipairs(nearest_rows(experiment)) do
    local values, is_translated = configuration_for(experiment.problem, space, row)
    if values and add(values) then
      local text = ("a starting point from %s: %s"):format(row.origin, forms.describe(row.parameters))
      local own = is_translated and ", as " .. forms.describe(values) or ""
      observer:say(text:gsub("%c", "?") .. own)
      count = count + 1
    end
    if count == MOST_IMPORTED then return end
  end
end

---@param device Device
---@param space Space
---@param add fun(values: Values): boolean
function starting_points.add_defaults(device, space, add)
  for _, subspace in ipairs(space.subspaces) do
    for _, default in ipairs(collections.append(collections.merge(subspace.form.defaults), { {} })) do
      if device.family == "" or defaults.serves_family(default, device.family) then
        add(collections.merge(default.parameters, { FORM = subspace.form.name }))
      end
    end
  end
end

return starting_points
