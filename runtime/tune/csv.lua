-- CSV, as people and spreadsheets save it: any common separator and decimal mark, a title above the header,
-- empty rows, comments, and a row of totals.
local mistake = require "gen.mistake"
local tables = require "gen.tables"

local csv = {}

local SEPARATORS, MAX_LINES_ABOVE_HEADER = { ",", ";", "\t", "|" }, 100

---@param text string
---@return string without spaces at its ends, unbreakable ones included
local function trim(text)
  if text:find("^%w[%w.]*$") then return text end
  return text:gsub("\u{a0}", " "):gsub("\u{202f}", " "):match("^%s*(.*%S)") or ""
end

---Reads the record that starts at `position`.
---@param text string ends with a line break
---@param position integer
---@param separator string
---@return string[]? cells nothing if a quotation is not closed where it should be
---@return integer position of the next record
local function record(text, position, separator)
  local cells, rest_of_cell = {}, "^([^\n" .. separator .. "]*)(.)()"
  repeat
    local quoted = nil
    position = text:match('^ *()"', position) or position
    while text:byte(position) == 34 do -- a doubled quotation mark reads as two quotations that touch
      local part, after = text:match('^"([^"]*)"()', position)
      if not part then return nil, position end
      quoted, position = quoted and quoted .. '"' .. part or part, after
    end
    local bare, ending, after = text:match(rest_of_cell, position)
    if quoted and trim(bare) ~= "" then return nil, position end
    cells[#cells + 1], position = trim(quoted or bare), after
  until ending == "\n"
  return cells, position
end

---@class Sheet
---@field path string
---@field header string[] as typed; a column without a heading has ""
---@field line integer of the header
---@field marks table<integer, string> the decimal mark of each column that shows one
---@field rows { line: integer, [integer]: string }[] each as long as the header

---@param sheet Sheet
---@param cells table
---@param line integer
local function add_row(sheet, cells, line)
  local width, joined = #sheet.header, table.concat(cells)
  if joined == "" or joined == table.concat(sheet.header) or cells[1]:find("^T[Oo][Tt][Aa][Ll]:?$") then return end
  -- Editors that trim lines take an empty last cell away with its tab.
  if table.concat(cells, "", width + 1) ~= "" or #cells < width - 1 then
    mistake.fail("%s:%d: the header has %d cells, and this row %d", sheet.path, line, width, #cells)
  end
  cells.line, cells[width] = line, cells[width] or ""
  sheet.rows[#sheet.rows + 1] = cells
end

---@param sheet Sheet
---@param text string what follows the header
---@param separator string
local function read_rows(sheet, text, separator)
  local position, line = 1, sheet.line + 1
  while position <= #text do
    local after = text:match("^#[^\n]*\n()", position) or text:match("^```[^\n]*\n()", position)
    if not after then
      local cells
      cells, after = record(text, position, separator)
      if not cells then mistake.fail("%s:%d: a quotation does not close at the end of its cell", sheet.path, line) end
      if after > #text and #cells < #sheet.header and separator ~= "\t" and table.concat(cells) ~= "" then
        mistake.fail("%s:%d: the file is cut short; its last row has %d of %d cells", sheet.path, line, #cells,
          #sheet.header)
      end
      add_row(sheet, cells --[[@as table]], line)
    end
    position, line = after, line + select(2, text:sub(position, after - 1):gsub("\n", ""))
  end
end

---1,5 and 1.234,5 show a decimal comma, and 1.5 a point; 1,234 and 1.234 show nothing.
---@param sheet Sheet
---@param column integer
---@return string?
local function decimal_mark(sheet, column)
  for _, row in ipairs(sheet.rows) do
    local whole, mark, fraction = row[column]:match("^[-+]?([%d., ]*)([.,])(%d+)[eE]?[-+]?%d*$")
    if whole and not whole:find(mark, 1, true) and not (#fraction == 3 and whole:find("^[1-9]%d?%d?$")) then
      return mark
    end
  end
  return nil
end

---Reads the table under the first line that `is_header` accepts.
---@param source Source
---@param is_header fun(cells: string[]): any
---@return Sheet?
function csv.read(source, is_header)
  local text, position = source.text .. "\n", 1
  for line = 1, MAX_LINES_ABOVE_HEADER do
    if position > #text then break end
    for _, separator in ipairs(SEPARATORS) do
      local cells, after = record(text, position, separator)
      while cells and cells[#cells] == "" do cells[#cells] = nil end
      if cells and is_header(cells) then
        local sheet = { path = source.path, header = cells, line = line, rows = {}, marks = {} }
        read_rows(sheet, text:sub(after), separator)
        for column in ipairs(cells) do sheet.marks[column] = decimal_mark(sheet, column) end
        return sheet
      end
    end
    position = text:find("\n", position, true) + 1
  end
  return nil
end

---A column's cells, as numbers where they are numbers and else as text.
---@param sheet Sheet
---@param column integer
---@return (number|string)[]
function csv.column(sheet, column)
  local mark = sheet.marks[column] or sheet.marks[tables.keys(sheet.marks)[1]]
  local thousands = (mark == "," and "[. ]" or "[, ]") .. "(%d%d%d)%f[%D]"
  return tables.map(sheet.rows, function(row)
    local text = row[column]
    if text:find("[., ]") then
      if not mark and text:find("^[-+]?%d+,%d%d%d$") then
        mistake.fail("%s:%d: is the comma in %s a decimal mark? Write a point, or no mark", sheet.path, row.line, text)
      end
      text = text:gsub(thousands, "%1"):gsub(mark == "," and "," or "%.", ".")
    end
    local number = tonumber(text)
    return number and (math.tointeger(number) or number) or row[column]
  end)
end

---One line of CSV. Text that a spreadsheet would run as a formula gets a space in front.
---@param cells Value[]
---@return string
function csv.line(cells)
  return table.concat(tables.map(cells, function(cell)
    if type(cell) ~= "string" then return tostring(cell) end
    local text = cell:gsub("^[-+=@]", " %0")
    return text:find('[%c,"#]') and '"' .. text:gsub('"', '""') .. '"' or text
  end), ",") .. "\n"
end

return csv
