-- Text for people: tables, times and speeds.
local collections = require "gen.base.collections"

local output = {}

---@param cell any
---@return integer
local function width_of(cell)
  return utf8.len(tostring(cell)) or #tostring(cell)
end

---Makes the widths of a table's columns large enough for a row.
---@param widths integer[]
---@param row any[]
function output.widen(widths, row)
  for index, cell in ipairs(row) do widths[index] = math.max(widths[index] or 0, width_of(cell)) end
end

---One line of a table.
---@param widths integer[]
---@param row any[]
---@return string
function output.aligned(widths, row)
  local cells = collections.map(row, function(cell, index) return cell .. (" "):rep(widths[index] - width_of(cell)) end)
  return (table.concat(cells, "  "):match("^.*%S") or "") .. "\n"
end

---@param rows any[][]
---@return string
function output.columns(rows)
  local widths = {}
  for _, row in ipairs(rows) do output.widen(widths, row) end
  return table.concat(collections.map(rows, function(row) return output.aligned(widths, row) end))
end

---Text from a file, without the control characters that a terminal would obey.
---@param text string
---@return string
function output.printable(text)
  if not utf8.len(text) then text = text:gsub("[\128-\255]", "?") end
  return (text:gsub("%c", " "):gsub("\194[\128-\159]", " "))
end

---Prints lines that may quote a file on standard error.
---@param lines string[]
function output.remarks(lines)
  for _, line in ipairs(lines) do io.stderr:write(output.printable(line), "\n") end
end

---Three significant digits, or all those before the point.
---@param value number
---@return string
function output.number(value)
  local decimals = value > 0 and math.max(2 - math.floor(math.log(value, 10)), 0) or 0
  return ("%." .. math.min(decimals, 9) .. "f"):format(value)
end

---@param problem Problem?
---@param ms number
---@return string
function output.speed(problem, ms)
  local rate, unit = nil, nil
  if problem then rate, unit = problem:rate(ms) end
  return output.number(ms) .. " ms" .. (rate and (", %s %s"):format(output.number(rate), unit) or "")
end

---The speed alone, or the time where the spec does not say what a call costs.
---@param problem Problem
---@param ms number
---@return string
function output.rate(problem, ms)
  local rate, unit = problem:rate(ms)
  return output.number(rate or ms) .. " " .. (unit or "ms")
end

---A JSON object, even when it is empty.
---@param map table
---@return table
function output.object(map)
  return setmetatable(collections.merge(map), {})
end

---The fields that say what a report is about.
---@param problem Problem
---@param device Device
---@return table
function output.subject(problem, device)
  return {
    kernel = problem.spec.name, precision = problem.spec.precision.name, device = device.identity.name,
    sizes = output.object(problem.sizes), modes = output.object(problem.modes),
  }
end

---@param problem Problem
---@param ms number
---@param values Values
---@return table
function output.measurement(problem, ms, values)
  local rate, unit = problem:rate(ms)
  return { time_ms = ms, rate = rate, unit = unit, parameters = output.object(values) }
end

return output
