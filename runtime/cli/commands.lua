-- The commands: one for each file in runtime/cli/commands.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"

local commands = { names = files.shipped_names("^runtime/cli/commands/(.+)%.lua$") }

commands.introduction = [[
Hone turns a short spec into a family of OpenCL kernels, finds the fastest correct member on each device,
and compiles the answer into plain C. It ships BLAS routines made this way, and does the same for your own kernels.]]

---@type Example[]
commands.first_steps = {
  { purpose = "List the OpenCL devices that Hone can use", line = "hone devices" },
  { purpose = "Tune SGEMM; programs use the winner from their next run", line = "hone tune xgemm --time 1m" },
  { purpose = "Write a kernel of your own to start from, as smooth.lua and smooth.cl", line = "hone new smooth" },
}

---@class Example
---@field purpose string a sentence, without its full stop
---@field line string what the user types

---@class Command
---@field summary string
---@field operand string? such as KERNEL; with "..." after it there may be several
---@field examples Example[] at least one, for --help and the man page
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
