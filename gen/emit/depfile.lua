-- Dependency files for make: what generated files were made from.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"

local depfile = {}

---@param path string
---@return string
local function escaped(path)
  if path:find("[%c\\;=|]") then errors.fail("make has no way to name the file '%s'", path) end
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
    -- Make would take a file that is missing for one that has just changed.
    local rows = db_rows.path_beside(spec)
    if rows and files.absolute(rows) then inputs[rows] = true end
  end
  local names = collections.map(collections.keys(inputs), escaped)
  local rule = table.concat({ table.concat(collections.map(targets, escaped), " ") .. ":", table.unpack(names) },
    " \\\n  ")
  return rule .. "\n" .. table.concat(collections.map(names, function(name) return "\n" .. name .. ":\n" end))
end

return depfile
