-- Dependency files for make: what generated files were made from.
local mistake = require "gen.base.errors"
local tables = require "gen.base.collections"

local depfile = {}

---@param path string
---@return string
local function escaped(path)
  if path:find("[%c\\;=|]") then mistake.fail("make has no way to name the file '%s'", path) end
  return (path:gsub("[ #:]", "\\%0"):gsub("%$", "$$"))
end

---Each input also gets an empty rule, so that make goes on when one has been removed.
---@param targets string[]
---@param specs Spec[]
---@return string
function depfile.write(targets, specs)
  local inputs = {}
  for _, spec in ipairs(specs) do
    for _, source in ipairs(spec.sources) do inputs[source.path] = not source.shipped or nil end
  end
  local names = tables.map(tables.keys(inputs), escaped)
  local rule = table.concat({ table.concat(tables.map(targets, escaped), " ") .. ":", table.unpack(names) }, " \\\n  ")
  return rule .. "\n" .. table.concat(tables.map(names, function(name) return "\n" .. name .. ":\n" end))
end

return depfile
