-- The commands: one for each file in runtime/cli/commands.
local files = require "gen.base.files"
local mistake = require "gen.base.errors"
local tables = require "gen.base.collections"

local commands = { names = files.shipped_names("^runtime/cli/commands/(.+)%.lua$") }

---@class Command
---@field summary string
---@field operand string? such as KERNEL; with "..." after it there may be several
---@field options Option[]
---@field run fun(given: table): Report? nothing if it has written its results itself

---@param name string
---@return Command
function commands.load(name)
  if not tables.index_of(commands.names, name) then
    mistake.usage("unknown command '%s'; there are %s", name, table.concat(commands.names, ", "))
  end
  return (require("runtime.cli.commands." .. name))
end

return commands
