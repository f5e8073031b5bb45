-- CSV, as people and spreadsheets save it: any common separator, a title above the header, empty rows, comments, and
-- a row of totals. A file is read a row at a time, and may have any size.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local split = require "native.csv_split"

local csv = {}

local SEPARATORS, MAX_LINES_ABOVE_HEADER, MAX_LINES_IN_A_ROW = { ",", ";", "\t", "|" }, 100, 100
local HASH, BACKTICK = ("#`"):byte(1, 2)

---The lines of a file, however they end, with their numbers and whether each has an end.
---@param path string
---@return fun(): string?, integer, boolean
local function lines_of(path)
  local file, text, start, number = files.open_text(path), "", 1, 0
  return function()
    if start > #text then
      text, start = file:read("L") or "", 1
      if text == "" then return nil, number, false end
      if text:find("\0", 1, true) then errors.fail("%s:%d: this is not UTF-8 text", path, number + 1) end
    end
    local first, stop = start, text:find("\r", start, true) or text:find("\n", start, true) or #text + 1
    start, number = stop + (text:byte(stop + 1) == 10 and 2 or 1), number + 1
    return text:sub(first, stop - 1), number, stop <= #text
  end
end

---@class Sheet
---@field path string
---@field header string[] as typed; a column without a heading has ""
---@field line integer of the header
---@field separator string
---@field fewest_cells integer in a row; those that it lacks at its end are empty
---@field keeps_headers boolean? whether a header that is repeated is given as a row
local Sheet = {}
Sheet.__index = Sheet

---@alias Cells { line: integer, [integer]: string } as long as the header

---@param line integer
---@return string
function Sheet:where(line)
  return self.path .. ":" .. line
end

---A line such as `#1,8,4.1` is data, since it has no space after the sign and a cell for each column.
---@param text string that starts with #
---@return boolean
function Sheet:is_comment(text)
  return text:find("^#[%s#]") ~= nil or #(split(text, self.separator) or {}) < math.max(#self.header, 2)
end

---@param cells string[]
---@return string? what the row is, if it is not data; "" if it is empty
function Sheet:other_than_data(cells)
  local first = cells[1]
  if first == self.header[1] and table.concat(cells) == table.concat(self.header) then
    return not self.keeps_headers and "the header again" or nil
  end
  if first == "" then return table.concat(cells) == "" and "" or nil end
  return first:find("^T[Oo][Tt][Aa][Ll]:?$") and "a row of totals" or nil
end

---@param cells table
---@param line integer
---@param has_end boolean
---@return Cells
function Sheet:checked(cells, line, has_end)
  local width, count = #self.header, #cells
  -- Editors that trim lines take an empty last cell away with its tab.
  if count < width and not has_end and self.separator ~= "\t" then
    errors.fail("%s:%d: the file is cut short; its last row has %d of %d cells", self.path, line, count, width)
  end
  if count < self.fewest_cells or count > width and table.concat(cells, "", width + 1) ~= "" then
    errors.fail("%s:%d: the header has %d cells, and this row %d", self.path, line, width, count)
  end
  for column = count + 1, width do cells[column] = "" end
  for column = count, width + 1, -1 do cells[column] = nil end
  cells.line = line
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
    local cells = split(text, self.separator, #self.header)
    if cells then return cells, has_end end
    local more, _, ends = next_line()
    if not more then break end
    text, has_end = text .. "\n" .. more, ends
  end
  errors.fail("%s:%d: a quotation does not close at the end of its cell", self.path, line)
end

---@param account Account? which is told of the rows that are left out
---@return fun(): Cells?
function Sheet:rows(account)
  local next_line = lines_of(self.path)
  for _ = 1, self.line do next_line() end
  return function()
    for text, line, has_end in next_line do
      local first = text:byte()
      local cells, other = nil, (first == HASH and self:is_comment(text) or first == BACKTICK and text:find("^```"))
        and "a comment"
      if not other then
        cells, has_end = self:split(text, line, has_end, next_line)
        other = self:other_than_data(cells)
      end
      if account and not other and first == HASH then
        account:warn(self:where(line), "a row that starts with # is read as data; a comment has a space after the #")
      end
      if not other then return self:checked(cells --[[@as table]], line, has_end) end
      if account and other ~= "" then account:skip(self:where(line), other) end
    end
  end
end

---The table under the first line that `is_header` accepts.
---@param path string
---@param is_header fun(cells: string[]): any
---@return Sheet?
function csv.open(path, is_header)
  for text, line in lines_of(path) do
    if line > MAX_LINES_ABOVE_HEADER then break end
    -- NumPy writes the header as a comment.
    local headings = text:gsub("^# +(%w)", "%1"):gsub("\u{a0}", " ")
    for _, separator in ipairs(SEPARATORS) do
      local cells = split(headings, separator)
      while cells and cells[#cells] == "" do cells[#cells] = nil end
      if cells and is_header(cells) then
        local sheet = { path = path, header = cells, line = line, separator = separator, fewest_cells = #cells - 1 }
        return setmetatable(sheet, Sheet)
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
