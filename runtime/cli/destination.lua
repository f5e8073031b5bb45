-- Files that commands write. Each appears whole, or not at all.
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local library = require "native.library"
local spool = require "runtime.cli.spool"

local destination = {}

---@generic T
---@param path string
---@param make fun(temporary: string): T
---@return T
function destination.replace(path, make)
  local real = files.absolute(path)
  if real and real == files.absolute(library.home() .. "/store.sqlite") then
    errors.usage("%s is the store itself", path)
  end
  if files.absolute(path .. "/.") then errors.usage("%s is a folder; name a file", path) end
  -- Renaming would replace a device such as /dev/null, which is not what is meant.
  if path:find("^/dev/") and not path:find("^/dev/shm/") then errors.usage("%s is a device; name a file", path) end
  return files.replace({ real or path }, function(suffix) return make((real or path) .. suffix) end)
end

---@param path string? by default, standard output
---@param write fun(file: file*)
function destination.write(path, write)
  if not path then return spool.to_standard_output(write) end
  destination.replace(path, function(temporary)
    local file <close> = errors.check(io.open(temporary, "wb"))
    local function checked(done, message) return done or errors.fail("%s: %s", path, message) end
    write({ write = function(_, ...) return checked(file:write(...)) end })
    return checked(file:flush())
  end)
end

return destination
