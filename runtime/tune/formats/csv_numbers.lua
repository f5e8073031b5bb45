-- The numbers in a sheet. Its decimal mark is a point or a comma, and the other may group thousands. Most numbers can
-- be read in only one way, and so show the mark. Those like 1,250 need another cell to show it, or they are refused.
local errors = require "gen.base.errors"

local csv_numbers = {}

local LINES_SEARCHED_FOR_THE_MARK = 5000

---@param text string
---@param mark string
---@return number? value of the text if that is the decimal mark
local function value_with(text, mark)
  local sign, whole, rest = text:match(mark == "." and "^([-+]?)([%d,' ]*)(.*)$" or "^([-+]?)([%d.' ]*)(.*)$")
  local is_whole = not whole:find("%D") or whole:gsub("%D%d%d%d%f[%D]", ""):find("^[1-9]%d?%d?$")
  local is_rest = rest:gsub("^%" .. mark .. "%d*", ""):gsub("^[eE][-+]?%d+$", "") == ""
  local value = is_whole and is_rest and tonumber(sign .. whole:gsub("%D", "") .. rest:gsub(",", "."))
  return value and math.abs(value) < math.huge and (math.tointeger(value) or value) or nil
end

---@param text string
---@param is_whole boolean? whether only a whole number makes sense
---@return number? with_point
---@return number? with_comma
function csv_numbers.readings(text, is_whole)
  text = text:gsub("\u{a0}", " "):gsub("\u{202f}", " ")
  local with_point, with_comma = value_with(text, "."), value_with(text, ",")
  if not is_whole then return with_point, with_comma end
  return with_point and math.tointeger(with_point), with_comma and math.tointeger(with_comma)
end

---@class SheetNumbers
---@field sheet Sheet
---@field mark string? the decimal mark, if the sheet shows it
---@field presumes_point boolean? whether 1.250 has a decimal point even where no cell shows the mark
local SheetNumbers = {}
SheetNumbers.__index = SheetNumbers

---@param sheet Sheet
---@param columns table<integer, boolean> those that may show the mark, and whether each holds whole numbers
---@return SheetNumbers
function csv_numbers.new(sheet, columns)
  local point, comma = false, false
  for row in sheet:rows() do
    for column, is_whole in pairs(columns) do
      -- Once a point is shown to be the mark, only a comma can cast doubt on it.
      if row[column]:find(point and not is_whole and "," or "[.,]") then
        local with_point, with_comma = csv_numbers.readings(row[column], is_whole)
        point, comma = point or with_point ~= nil and not with_comma, comma or with_comma ~= nil and not with_point
      end
    end
    if row.line > LINES_SEARCHED_FOR_THE_MARK then break end
  end
  return setmetatable({ sheet = sheet, mark = point ~= comma and (point and "." or ",") or nil }, SheetNumbers)
end

---@param row Cells
---@param column integer
---@param is_whole boolean?
---@return number?
function SheetNumbers:at(row, column, is_whole)
  local text = row[column]
  local trusts_point = self.mark == "." or not self.mark and self.presumes_point
  local plain = trusts_point and tonumber(text)
  if plain and plain < math.huge and plain > 0 then return math.tointeger(plain) or plain end
  local with_point, with_comma = csv_numbers.readings(text, is_whole)
  if not (with_point and with_comma) or with_point == with_comma then return with_point or with_comma end
  if not self.mark and not (trusts_point and not text:find(",")) then
    errors.fail("%s: is the %s in %s a decimal mark? No other cell shows it; under %s, write %s or %s",
      self.sheet:where(row.line), text:find(",") and "comma" or "point", text, self.sheet.header[column],
      text:gsub("[.,]", ""), is_whole and text:match("^[^.,]*") or text:gsub(",", ".") .. "0")
  end
  return self.mark == "," and with_comma or with_point
end

return csv_numbers
