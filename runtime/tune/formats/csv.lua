-- CSV, as people and spreadsheets save it: any common separator and decimal mark, a title above the header,
-- empty rows, comments, and a row of totals. A file is read a row at a time, and may have any size.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"

local csv = {}

local SEPARATORS, MAX_LINES_ABOVE_HEADER, MAX_LINES_IN_A_ROW = { ",", ";", "\t", "|" }, 100, 100
local ROWS_SAMPLED, MAX_CAPTURES = 5000, 32

---@param text string
---@return string without spaces at its ends, unbreakable ones included
local function trim(text)
  if text:find("^[!-~]*$") then return text end
  return text:gsub("\u{a0}", " "):gsub("\u{202f}", " "):match("^%s*(.*%S)") or ""
end

---@param text string
---@param position integer of an opening quotation mark
---@return string? content nothing if it is not closed
---@return integer position after it
local function quotation(text, position)
  local content, after = text:match('^"([^"]*)"()', position)
  while content and text:byte(after) == 34 do -- a doubled quotation mark reads as two quotations that touch
    local part
    part, after = text:match('^"([^"]*)"()', after)
    content = part and content .. '"' .. part
  end
  return content, after
end

---@param row string
---@param separator string
---@return string[]? cells nothing if a quotation is not closed at the end of its cell
local function split(row, separator)
  local text, cells, position = row .. separator, {}, 1
  while position <= #text do
    local opening, quoted = text:match('^ *()"', position), nil
    if opening then quoted, position = quotation(text, opening) end
    if opening and not quoted then return nil end
    local stop = text:find(separator, position, true)
    local bare = trim(text:sub(position, stop - 1))
    if quoted and bare ~= "" then return nil end
    cells[#cells + 1], position = quoted and trim(quoted) or bare, stop + 1
  end
  return cells
end

---The lines of a file, however they end, with their numbers and whether each has an end.
---@param path string
---@return fun(): string?, integer, boolean
local function lines_of(path)
  return coroutine.wrap(function()
    local file <close>, number = files.open_text(path), 0
    for text in file:lines("L") do
      if text:find("\0", 1, true) then errors.fail("%s:%d: this is not UTF-8 text", path, number + 1) end
      local start = 1
      while start <= #text do
        local stop = text:find("\r", start, true) or text:find("\n", start, true) or #text + 1
        number = number + 1
        coroutine.yield(text:sub(start, stop - 1), number, stop <= #text)
        start = stop + (text:byte(stop + 1) == 10 and 2 or 1)
      end
    end
  end)
end

---@class Sheet
---@field path string
---@field header string[] as typed; a column without a heading has ""
---@field line integer of the header
---@field separator string
---@field marks table<integer, string> the decimal mark of each column that has shown one
local Sheet = {}
Sheet.__index = Sheet

---@alias Cells { line: integer, [integer]: string } as long as the header

---@param cells string[]
---@return boolean
function Sheet:is_filler(cells)
  local first = cells[1]
  if first ~= "" and first ~= self.header[1] then return first:find("^T[Oo][Tt][Aa][Ll]:?$") ~= nil end
  return table.concat(cells) == "" or table.concat(cells) == table.concat(self.header)
end

---@param cells table
---@param line integer
---@param has_end boolean
---@return Cells
function Sheet:checked(cells, line, has_end)
  local width = #self.header
  -- Editors that trim lines take an empty last cell away with its tab.
  if #cells < width and not has_end and self.separator ~= "\t" then
    errors.fail("%s:%d: the file is cut short; its last row has %d of %d cells", self.path, line, #cells, width)
  end
  if #cells < width - 1 or #cells > width and table.concat(cells, "", width + 1) ~= "" then
    errors.fail("%s:%d: the header has %d cells, and this row %d", self.path, line, width, #cells)
  end
  cells.line, cells[width] = line, cells[width] or ""
  return cells
end

---Splits a line, with as many of those after it as its quotations take.
---@param text string
---@param line integer
---@param has_end boolean
---@param next_line function
---@return string[]
---@return boolean has_end
function Sheet:split(text, line, has_end, next_line)
  for _ = 1, MAX_LINES_IN_A_ROW do
    local cells = split(text, self.separator)
    if cells then return cells, has_end end
    local more, _, ends = next_line()
    if not more then break end
    text, has_end = text .. "\n" .. more, ends
  end
  errors.fail("%s:%d: a quotation does not close at the end of its cell", self.path, line)
end

---@return fun(): Cells?
function Sheet:rows()
  local next_line, separator = lines_of(self.path), self.separator
  for _ = 1, self.line do next_line() end
  -- Most rows have no spaces or quotation marks, and one match splits them.
  local cell = '([^\1- "\127-\255' .. separator .. "]*)"
  local plain = "^" .. cell:rep(math.min(#self.header, MAX_CAPTURES), separator) .. "$"
  return function()
    for text, line, has_end in next_line do
      local cells = (text:byte() == 35 or text:find("^```")) and { "" } or { text:match(plain) }
      if not cells[1] then cells, has_end = self:split(text, line, has_end, next_line) end
      if not self:is_filler(cells) then return self:checked(cells, line, has_end) end
    end
  end
end

---1,5 and 1.234,5 show a decimal comma, and 1.5 a point; 1,234 and 1.234 show nothing.
---@param text string
---@return string?
local function decimal_mark(text)
  local whole, mark, fraction = text:match("^[-+]?([%d., ]*)([.,])(%d+)[eE]?[-+]?%d*$")
  local shows = whole and not whole:find(mark, 1, true) and not (#fraction == 3 and whole:find("^[1-9]%d?%d?$"))
  return shows and mark or nil
end

---@param row Cells
---@param column integer
---@return number?
function Sheet:number(row, column)
  local text = row[column]
  self.marks[column] = self.marks[column] or decimal_mark(text)
  local mark = self.marks[column] or self.marks[collections.keys(self.marks)[1]]
  if not mark and text:find("^[-+]?%d+,%d%d%d$") then
    errors.fail("%s:%d: is the comma in %s a decimal mark? Write a point, or no mark", self.path, row.line, text)
  end
  if mark == "," then return tonumber((text:gsub("[. ](%d%d%d)%f[%D]", "%1"):gsub(",", "."))) end
  return tonumber(text) or tonumber((text:gsub("[, ](%d%d%d)%f[%D]", "%1")))
end

---A cell, as a number where it is one and else as text.
---@param row Cells
---@param column integer
---@return number|string
function Sheet:value(row, column)
  local number = self:number(row, column)
  return number and (math.tointeger(number) or number) or row[column]
end

---@param sheet Sheet
---@return Sheet
local function with_marks(sheet)
  for row in sheet:rows() do
    for column in ipairs(sheet.header) do sheet.marks[column] = sheet.marks[column] or decimal_mark(row[column]) end
    if row.line > ROWS_SAMPLED then break end
  end
  return sheet
end

---The table under the first line that `is_header` accepts.
---@param path string
---@param is_header fun(cells: string[]): any
---@return Sheet?
function csv.open(path, is_header)
  for text, line in lines_of(path) do
    if line > MAX_LINES_ABOVE_HEADER then break end
    for _, separator in ipairs(SEPARATORS) do
      local cells = split(text, separator)
      while cells and cells[#cells] == "" do cells[#cells] = nil end
      if cells and is_header(cells) then
        local sheet = { path = path, header = cells, line = line, separator = separator, marks = {} }
        return with_marks(setmetatable(sheet, Sheet))
      end
    end
  end
  return nil
end

---One line of CSV. Text that a spreadsheet would run as a formula gets a space in front.
---@param cells Value[]
---@return string
function csv.line(cells)
  return table.concat(collections.map(cells, function(cell)
    if type(cell) ~= "string" then return tostring(cell) end
    local text = cell:gsub("^[-+=@]", " %0")
    return text:find('[%c,"#]') and '"' .. text:gsub('"', '""') .. '"' or text
  end), ",") .. "\n"
end

return csv
