-- Text as C wants it: string literals, comments and lists of numbers.
local c_text = {}

local NUMBERS_WIDTH = 100

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["?"] = "\\?" }

---@param text string
---@return string
function c_text.literal(text)
  -- Only a doubled question mark can start a trigraph.
  local special = text:find("??", 1, true) and '[%c"\\?\128-\255]' or '[%c"\\\128-\255]'
  return '"' .. text:gsub(special, function(byte) return escapes[byte] or ("\\%03o"):format(byte:byte()) end) .. '"'
end

---@param text string
---@return string
function c_text.comment(text)
  local harmless = text:gsub("%*/", "* /"):gsub("/%*", "/ *"):gsub("%?%?", "? ?"):gsub("[^%C\n]", " ")
  return "/* " .. harmless:gsub("\n", "\n * ") .. " */"
end

---The initialisers of an array, in as many lines as they need.
---@param items (integer|string)[]
---@return string
function c_text.initialisers(items)
  local lines, line, width = {}, {}, 0
  for index, item in ipairs(items) do
    line[#line + 1] = item .. ","
    width = width + #line[#line] + 1
    if width > NUMBERS_WIDTH or index == #items then lines[#lines + 1], line, width = table.concat(line, " "), {}, 0 end
  end
  return table.concat(lines, "\n")
end

return c_text
