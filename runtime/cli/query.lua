-- The options that choose experiments and points, as SQL. What the user types is only ever a bound value.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local options = require "runtime.cli.options"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"

local query = {}

---@type Option[]
query.options = {
  { name = "kernel", value = "NAME", help = "only this kernel" },
  { name = "precision", letter = "p", value = "P", help = "only this precision" },
  { name = "device", letter = "d", value = "D", help = "only devices with this in their name or vendor" },
  collections.merge(options.common.size, { help = "only these sizes" }),
  collections.merge(options.common.mode, { help = "only these modes" }),
  { name = "tag", value = "A,B", help = "only experiments with all these tags", read = options.words },
  {
    name = "since", value = "DATE", help = "only experiments from this day on",
    read = function(text) return text:match("^%d%d%d%d%-%d%d%-%d%d$"), "a date such as 2026-01-31" end,
  },
}

---@type Option[]
query.point_options = {
  collections.merge(options.common.set, { help = "only results with these parameters" }),
  { name = "status", value = "S,...", help = "only points with such a status", read = options.words },
}

---@class Query
---@field store Store
---@field fields table<string, Value> bound to every statement
---@field conditions string[] on the columns of an experiment
---@field needs_experiments any whether a condition uses a column that experiments have and rows do not
---@field share number? the fraction of all points that are in the chosen experiments
local Query = {}
Query.__index = Query

---@param value Value
---@return string placeholder
function Query:bind(value)
  local name = "value" .. #collections.keys(self.fields)
  self.fields[name] = value
  return ":" .. name
end

---@param column string of JSON
---@param name string
---@return string expression
function Query:member(column, name)
  return ("ifnull(integer_member(%s, %s), json_extract(%s, %s))"):format(column, self:bind('"' .. name .. '":'), column,
    self:bind('$."' .. name .. '"'))
end

---The conditions that the JSON in a column has these members.
---@param column string
---@param wanted table<string, string>?
---@return string[]
function Query:members(column, wanted)
  return collections.map(collections.keys(wanted or {}), function(name)
    local text = (wanted or {})[name]
    local number = tonumber(text) or ({ ["true"] = 1, ["false"] = 0 })[text:lower()]
    return ("%s COLLATE NOCASE IN (%s, %s)"):format(self:member(column, name), self:bind(text),
      self:bind(number or text))
  end)
end

---@param column string
---@param values string[]?
---@return string? condition if there are values
function Query:any_of(column, values)
  local places = collections.map(values or {}, function(value) return self:bind(value:lower()) end)
  return places[1] and ("%s IN (%s)"):format(column, table.concat(places, ", "))
end

---What `query.point_options` ask of a point.
---@param given table
---@return string[]
function Query:point_conditions(given)
  return collections.append(self:members("parameters", given.set), { self:any_of("status", given.status) })
end

---@param conditions string[]
---@return string
function query.all(conditions)
  return #conditions > 0 and table.concat(conditions, " AND ") or "1"
end

---@param store Store
---@param given table
---@param experiments string[]? whole ids
---@return Query
function query.new(store, given, experiments)
  local self = setmetatable({ store = store, fields = {}, conditions = {} }, Query)
  self.needs_experiments = given.tag or given.since or experiments and experiments[1]
  local function add(condition, value)
    if value then table.insert(self.conditions, condition:format(self:bind(value))) end
  end
  local precision = given.precision and precisions.find(given.precision)
  local spec_name = given.kernel and (given.kernel:find("%.lua$") or given.kernel:find("%.json$"))
    and specs.name_of(given.kernel)
  add("kernel = %s COLLATE NOCASE", spec_name or given.kernel)
  add("precision = %s", precision and precision.name or given.precision and files.stem(given.precision))
  add("instr(lower(vendor || ' ' || device), lower(%s))", given.device)
  add("started >= %s", given.since)
  add("instr(%s, id)", experiments and experiments[1] and table.concat(experiments, " "))
  for _, tag in ipairs(given.tag or {}) do add("%s IN (SELECT value FROM json_each(tags))", tag) end
  collections.append(collections.append(self.conditions, self:members("sizes", given.size)),
    self:members("modes", given.mode))
  return self
end

---The chosen experiments, and the ones that the operands name if there are any.
---@param store Store
---@param given table
---@return Query
function query.of_operands(store, given)
  return query.new(store, given, collections.map(given, function(start)
    return store:find("experiments", start) or errors.fail("there is no experiment %s; see `hone show`", start)
  end))
end

---The condition on a column `experiment`.
---@return string
function Query:chosen()
  local wanted = query.all(self.conditions)
  if not self:run(("SELECT 1 FROM experiments WHERE (%s) IS NOT TRUE LIMIT 1"):format(wanted))[1] then return "1" end
  local condition = ("experiment IN (SELECT id FROM experiments WHERE %s)"):format(wanted)
  -- If much of the store is chosen, a scan is quicker than the index. A unary plus stops SQLite from using the index.
  self.share = self.share or self:run(("SELECT count(*) / (1.0 + ifnull((SELECT max(rowid) FROM points), 0)) AS share"
    .. " FROM points WHERE %s"):format(condition))[1].share
  return (self.share > 0.5 and "+" or "") .. condition
end

---The SQL condition on a row. Rows have no id, tag or date, so a filter on those finds the experiments that match,
---and chooses the rows for the same problems.
---@param database string where the experiments are
---@return string
function Query:chosen_rows(database)
  if not self.needs_experiments then return query.all(self.conditions) end
  local subject = "device_type, device, kernel, precision, modes, sizes"
  return ("(%s) IN (SELECT %s FROM %s.experiments WHERE %s)"):format(subject, subject, database,
    query.all(self.conditions))
end

---@param sql string
---@param visit function?
---@return table[]
function Query:run(sql, visit)
  return self.store:run(sql, self.fields, visit)
end

---Oldest first.
---@return StoredExperiment[]
function Query:experiments()
  return self:run(("SELECT * FROM experiments WHERE %s ORDER BY started, id"):format(query.all(self.conditions)))
end

return query
