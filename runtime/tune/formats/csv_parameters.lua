-- The parameters in a sheet of results: which columns they are, and what their cells stand for.
local collections = require "gen.base.collections"
local csv_numbers = require "runtime.tune.formats.csv_numbers"
local errors = require "gen.base.errors"
local files = require "gen.base.files"

local csv_parameters = {}

local VALUES_REMEMBERED = 1000
local SWITCHES = { ["true"] = true, ["false"] = false }

-- What Hone and Kernel Tuner write beside a time. A strategy must not see these.
local RESULTS = {
  "", "status", "evaluation", "best_ms", "seconds", "problem",
  "times", "timestamp", "compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time",
}

---@param sheet Sheet
---@param columns integer[]
---@return string
local function headings(sheet, columns)
  return table.concat(collections.map(columns, function(column) return sheet.header[column] end), ", ")
end

---Columns after the time are results too, such as a rate. But if two rows agree before the time and differ in it, those
---after it that hold no fractions must be parameters.
---@param sheet Sheet
---@param before integer[]
---@param timed integer
---@param after integer[]
---@return integer[]
local function parameters_after(sheet, before, timed, after)
  local times, has_fractions, are_needed = {}, {}, false
  for row in sheet:rows() do
    local key = files.hash(table.concat(collections.map(before, function(column) return row[column] end), "\n"))
    are_needed, times[key] = are_needed or (times[key] or row[timed]) ~= row[timed], row[timed]
    for _, column in ipairs(after) do
      has_fractions[column] = has_fractions[column] or row[column]:find("^[-+%d., ]*[.,]0*[1-9][%deE+-]*$")
    end
  end
  return collections.filter(after, function(column) return are_needed and not has_fractions[column] end)
end

---@param sheet Sheet
---@param timed integer
---@param account Account
---@param figure integer? a column that is known to be a result
---@return integer[]
function csv_parameters.columns(sheet, timed, account, figure)
  local before, after = {}, {}
  for column, heading in ipairs(sheet.header) do
    local is_result = column == timed or column == figure or collections.index_of(RESULTS, heading:lower())
    if not is_result then table.insert(column < timed and before or after, column) end
  end
  if not (before[1] and after[1]) then return before[1] and before or after end
  local taken, where = parameters_after(sheet, before, timed, after), sheet:where(sheet.line)
  local left = collections.filter(after, function(column) return not collections.index_of(taken, column) end)
  if taken[1] then
    account:warn(where, ("rows repeat before the time, so these are taken for parameters too: %s"):format(
      headings(sheet, taken)))
  end
  if left[1] then account:warn(where, "these come after the time, and are not read: " .. headings(sheet, left)) end
  return collections.append(before, taken)
end

---@param numbers SheetNumbers
---@param text string
---@return "number"|"text"|"either" kind a cell such as `16 128` or `16,128` may as well be a shape as a number
local function kind_of(numbers, text)
  local with_point, with_comma = csv_numbers.readings(text)
  if not (with_point or with_comma) then return "text" end
  return not text:find(" ") and (numbers.mark == "," or with_point and not text:find(",")) and "number" or "either"
end

---Whether a column has numbers, and nothing that must be text.
---@param numbers SheetNumbers
---@param column integer
---@return boolean
local function holds_numbers(numbers, column)
  local has_number = false
  for row in numbers.sheet:rows() do
    local kind = row[column] ~= "" and kind_of(numbers, row[column])
    if kind == "text" then return false end
    has_number = has_number or kind == "number"
  end
  return has_number
end

---Reads the cells of a column that may be numbers or text as the column's other cells are, and warns of the first.
---@param numbers SheetNumbers
---@param column integer
---@param account Account
---@return fun(row: Cells): Value
local function doubtful_reader(numbers, column, account)
  local sheet, are_numbers = numbers.sheet, nil
  return function(row)
    local text, is_first, heading = row[column], are_numbers == nil, sheet.header[column]
    if is_first then are_numbers = holds_numbers(numbers, column) end
    if are_numbers and (text:find(" ") or numbers.mark ~= "," and not csv_numbers.readings(text)) then
      errors.fail("%s: is '%s' under %s one number? Write a number as in 1024.5, and a shape as in 16x128",
        sheet:where(row.line), text, heading)
    end
    local value = are_numbers and numbers:at(row, column) or text
    if is_first then
      account:warn(sheet:where(row.line), ("'%s' under %s could be a number or text, and is read as %s"):format(text,
        heading, are_numbers and value or "text"))
    end
    return value
  end
end

---What a column's cells stand for. A parameter has few values, so the first few are remembered.
---@param numbers SheetNumbers
---@param column integer
---@param account Account?
---@return table<string, Value> known
---@return fun(row: Cells): Value? read for any other
local function column_reader(numbers, column, account)
  local known, room, read_doubtful = {}, VALUES_REMEMBERED, account and doubtful_reader(numbers, column, account)
  return known, function(row)
    local text = row[column]
    local value = SWITCHES[text:lower()] ---@type Value?
    if value == nil and text ~= "" then
      local kind = kind_of(numbers, text)
      value = kind == "number" and numbers:at(row, column) or kind == "either" and read_doubtful and read_doubtful(row)
        or text
    end
    if room > 0 then known[text], room = value, room - 1 end
    return value
  end
end

---@param numbers SheetNumbers
---@param columns integer[]
---@param account Account? absent for a file of Hone's own, where whatever may be text is text
---@return fun(row: Cells): Values read which fills the same table each time
function csv_parameters.reader(numbers, columns, account)
  local sheet, names, known, read = numbers.sheet, {}, {}, {}
  for index, column in ipairs(columns) do
    local heading = sheet.header[column]
    local name = heading:upper() == "FORM" and "FORM" or heading
    if collections.index_of(names, name) then
      errors.fail("%s: two columns are called %s", sheet:where(sheet.line), heading)
    end
    names[index], known[index], read[index] = name, column_reader(numbers, column, account)
  end
  local values = {}
  return function(row)
    for index = 1, #names do
      local value = known[index][row[columns[index]]]
      if value == nil then value = read[index](row) end
      values[names[index]] = value
    end
    return values
  end
end

return csv_parameters
