-- Output that waits in a temporary file. A query locks the store while it runs, so it must never wait for a pager.
local errors = require "gen.base.errors"

local spool = {}

---@class Spool
---@field file file*
local Spool = {}
Spool.__index = Spool

---@param result any
---@param message string?
---@return any result
local function checked(result, message)
  return result or errors.fail("cannot keep the output in a temporary file: %s", message)
end

---@return Spool
function spool.new()
  return setmetatable({ file = checked(io.tmpfile()) }, Spool)
end

---@param ... string
function Spool:write(...)
  checked(self.file:write(...))
end

---@return file* to read what was written
function Spool:rewound()
  checked(self.file:seek("set"))
  return self.file
end

function Spool:__close()
  self.file:close()
end

---Prints what `write` writes, once it has finished. If it fails, nothing is printed.
---@param write fun(file: Spool|file*)
function spool.to_standard_output(write)
  local waiting <close> = spool.new()
  write(waiting)
  for piece in waiting:rewound():lines(1 << 16) do io.stdout:write(piece) end
end

return spool
