-- Writes the S-expressions in which interfaces, plans, bundles and worker messages reach the library.
-- In a Lua list, the first item is a bare symbol; later strings are quoted text, unless made by `sexpr.symbol`.
local sexpr = {}

local Symbol = {}
local LINE_WIDTH, BULK_BYTES = 100, 1 << 16

---@param name string
---@return table
function sexpr.symbol(name)
  return setmetatable({ name = name }, Symbol)
end

---A list with a head, then `items`.
---@param head string
---@param items any[]
---@return any[]
function sexpr.list(head, items)
  return table.move(items, 1, #items, 2, { head })
end

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n" }
for byte = 0, 255 do
  escapes[string.char(byte)] = escapes[string.char(byte)] or ("\\%02x"):format(byte)
end

---Escapes only what the reader needs escaped. A plain search is some twenty times as fast as a pattern.
---@param bytes string
---@return string
local function escape_bulk(bytes)
  for _, byte in ipairs { "\\", '"', "\n" } do
    local pieces, from, found = {}, 1, bytes:find(byte, 1, true)
    while found do
      pieces[#pieces + 1], from = bytes:sub(from, found - 1), found + 1
      found = bytes:find(byte, from, true)
    end
    pieces[#pieces + 1] = bytes:sub(from)
    bytes = table.concat(pieces, escapes[byte])
  end
  return bytes
end

---One line of text.
---@param node any
---@param binary boolean? whether long strings may hold any bytes, as they may on their way to a local worker
---@return string
function sexpr.write(node, binary)
  if binary and type(node) == "string" and #node > BULK_BYTES then return '"' .. escape_bulk(node) .. '"' end
  if type(node) == "string" then return '"' .. node:gsub('[%c"\\\128-\255]', escapes) .. '"' end
  if type(node) == "boolean" then return node and "1" or "0" end
  if type(node) == "number" then return ("%d"):format(node) end
  if node.name then return node.name end
  local parts = { node[1] }
  for index = 2, #node do parts[index] = sexpr.write(node[index], binary) end
  return "(" .. table.concat(parts, " ") .. ")"
end

---The same, broken into indented lines for people.
---@param node any
---@param indent string?
---@return string
function sexpr.write_indented(node, indent)
  if type(node) ~= "table" or node.name then return sexpr.write(node) end
  indent = indent or ""
  local parts, deeper = { "(" .. node[1] }, indent .. " "
  for index = 2, #node do parts[index] = sexpr.write_indented(node[index], deeper) end
  local line = table.concat(parts, " ") .. ")"
  if #indent + #line <= LINE_WIDTH then return line end
  local lines = { parts[1] }
  for index = 2, #parts do
    local part = parts[index]
    if part:find("\n") or lines[#lines]:find("\n") or #lines[#lines] + #part >= LINE_WIDTH then
      lines[#lines + 1] = indent .. " " .. part
    else
      lines[#lines] = lines[#lines] .. " " .. part
    end
  end
  return table.concat(lines, "\n") .. ")"
end

return sexpr
