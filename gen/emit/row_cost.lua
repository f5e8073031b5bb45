-- What a table holds for predicting a row's time at other problems.
local collections = require "gen.base.collections"
local cost = require "gen.plan.cost"
local db_rows = require "gen.emit.db_rows"

local row_cost = {}

---@class RowCost its scale is `picoseconds` over `at_row`, and is unknown where the former is 0
---@field text string
---@field picoseconds integer
---@field at_row integer the cost at the row's own problem

---A default has no time, so the library scales its cost by the rows of its form.
---@param variant Variant
---@return RowCost?
function row_cost.of_default(variant)
  local text = variant.cost and cost.write(variant.values.FORM, "", cost.total(variant.cost))
  return text and { text = text, picoseconds = 0, at_row = 1 }
end

---@param row Row
---@return boolean
local function was_timed_by_hone(row)
  return row.time_ms ~= nil and row.time_ms > 0 and row.time_ms < 1e9 and not db_rows.is_default(row)
    and (row.origin == nil or row.origin == "Hone")
end

---Times can be compared only if they were measured on one device, and with one spec in one precision.
---@param spec Spec
---@param row Row
---@return string
local function series_of(spec, row)
  return table.concat({ row.lender or spec.name, row.precision, row.device.vendor, row.device.name }, " ")
end

---@type table<Variant, table<string, string>>
local texts = setmetatable({}, { __mode = "k" })

---@param spec Spec
---@param row Row complete, in the spec's sizes and modes
---@param variant Variant
---@return RowCost? cost unless the form or the row lacks what a prediction needs
function row_cost.of_row(spec, row, variant)
  local timing = row.timing or {}
  if not (variant.cost and was_timed_by_hone(row)) or cost.fault_in_timing(timing) then return nil end
  local total, series = cost.total(variant.cost, timing.weights), series_of(spec, row)
  local at_row = cost.evaluate(total, cost.as_timed(spec, row.modes, row.sizes, math.tointeger(timing.units)))
  if not at_row then return nil end
  local known, key = texts[variant] or {}, series .. collections.assignments(timing.weights or {})
  texts[variant], known[key] = known, known[key] or cost.write(variant.values.FORM, series, total)
  -- A time that is mostly the wait says too little about the kernel.
  local time_ms, latency_ms = timing.fitted_ms or row.time_ms, timing.latency_ms or 0
  local ms = at_row > 0 and time_ms >= 2 * latency_ms and time_ms - latency_ms or 0
  return { text = known[key], picoseconds = math.floor(ms * 1e9 + 0.5), at_row = math.max(at_row, 1) }
end

return row_cost
