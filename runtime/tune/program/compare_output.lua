-- Comparing a program's output with a file of what it should be, word for word.
local compare_output = {}

---Punctuation stands alone, so that `x=1.5,` holds a number.
---@param text string
---@return fun(): string?
local function words(text)
  return text:gsub("[][(){},;:=\"']", " %0 "):gmatch("%S+")
end

---Whole numbers are counts and checksums, which no tolerance excuses.
---@param found string?
---@param wanted string
---@param tolerance number?
---@return boolean
local function agree(found, wanted, tolerance)
  if found == wanted or not (found and tolerance) then return found == wanted end
  local x, y = tonumber(found), tonumber(wanted)
  if not (x and y and (found .. wanted):find("[.eE]")) or wanted:find("[xX]") then return false end
  return math.abs(x - y) <= tolerance * math.abs(y) and math.abs(y) < math.huge
end

---@param output string
---@param file Source
---@param tolerance number? relative, for each number
---@return string? difference the first
function compare_output.difference(output, file, tolerance)
  if output == file.text then return nil end
  local next_found, number = words(output), 0
  for line in file.text:gmatch("[^\n]*") do
    number = number + 1
    for wanted in words(line) do
      local found = next_found()
      if not agree(found, wanted, tolerance) then
        return ("%s:%d has %s where the output has %s"):format(file.path, number, wanted, found or "ended")
      end
    end
  end
  local extra = next_found()
  return extra and ("%s has ended where the output has %s"):format(file.path, extra)
end

return compare_output
