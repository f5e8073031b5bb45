-- CSV, as people and spreadsheets save it: any common separator, a title above the header, empty rows, comments.
local mistake = require "gen.mistake"
local tables = require "gen.tables"

local csv = {}

local SEPARATORS, MAX_LINES_ABOVE_HEADER = { ",", ";", "\t", "|" }, 100

---@param text string
---@return string without spaces at its ends, unbreakable ones included
local function trim(text)
  if text:find("^%w[%w.]*$") then return text end
  return text:gsub("\194\160", " "):match("^%s*(.*%S)") or ""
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
---@field rows { line: integer, [integer]: string }[] each as long as the header

---@param sheet Sheet
---@param text string what follows the header
---@param separator string
local function read_rows(sheet, text, separator)
  local position, line, heading = 1, sheet.line + 1, table.concat(sheet.header)
  while position <= #text do
    local comment_end = text:match("^#[^\n]*\n()", position)
    local cells, after = {} --[[@as table?]], comment_end
    if not comment_end then cells, after = record(text, position, separator) end
    if not cells then
      return mistake.fail("%s:%d: a quotation mark is not closed at the end of its cell", sheet.path, line)
    end
    local joined = table.concat(cells)
    if joined ~= "" and joined ~= heading then
      if table.concat(cells, "", #sheet.header + 1) ~= "" or #cells < #sheet.header - 1 then
        mistake.fail("%s:%d: this row has %d cells, and the header %d", sheet.path, line, #cells, #sheet.header)
      end
      cells.line, cells[#sheet.header] = line, cells[#sheet.header] or ""
      sheet.rows[#sheet.rows + 1] = cells
    end
    position, line = after, line + select(2, text:sub(position, after - 1):gsub("\n", ""))
  end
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
        local sheet = { path = source.path, header = cells, line = line, rows = {} }
        read_rows(sheet, text:sub(after), separator)
        return sheet
      end
    end
    position = text:find("\n", position, true) + 1
  end
  return nil
end

---Whether a number such as 1,5 or 1.234,5 shows that the column has decimal commas, or one such as 1.5 that it has not.
---@param sheet Sheet
---@param column integer
---@return string? mark
local function decimal_mark(sheet, column)
  for _, row in ipairs(sheet.rows) do
    local whole, mark, fraction = row[column]:match("^[-+]?([%d.,]*)([.,])(%d+)[eE]?[-+]?%d*$")
    if whole and whole:find(mark, 1, true) then return mark == "." and "," or "." end
    if whole and not (#fraction == 3 and whole:match("^[1-9]%d?%d?$")) then return mark end
  end
  return nil
end

---A column's cells, as numbers where they are numbers and else as text.
---@param sheet Sheet
---@param column integer
---@return (number|string)[]
function csv.column(sheet, column)
  local mark = decimal_mark(sheet, column)
  local grouping = mark == "," and "%.(%d%d%d)%f[%D]" or ",(%d%d%d)%f[%D]"
  return tables.map(sheet.rows, function(row)
    local text = row[column]
    if text:find("^[-+]?%d[%d.,]*[eE]?[-+]?%d*$") and text:find(mark == "," and "[.,]" or ",") then
      if not mark and text:find("^[-+]?%d+,%d%d%d$") then
        mistake.fail("%s:%d: is the comma in %s a decimal mark? Write a point, or no mark for thousands",
          sheet.path, row.line, text)
      end
      text = text:gsub(grouping, "%1"):gsub(mark or "%.", mark == "," and "." or "%0")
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
