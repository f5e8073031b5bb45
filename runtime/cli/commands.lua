-- The commands: one for each file in runtime/cli/commands.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"

local commands = { names = files.shipped_names("^runtime/cli/commands/(.+)%.lua$") }

---@class Command
---@field summary string
---@field operand string? such as KERNEL; with "..." after it there may be several
---@field options Option[]
---@field run fun(given: table): Report? nothing if it has written its results itself

---@param name string
---@return Command
function commands.load(name)
  if not collections.index_of(commands.names, name) then
    errors.usage("unknown command '%s'; there are %s", name, table.concat(commands.names, ", "))
  end
  return (require("runtime.cli.commands." .. name))
end

return commands
