-- Finds the command in runtime/cli/commands, parses its options and runs it.
local collections = require "gen.base.collections"
local commands = require "runtime.cli.commands"
local errors = require "gen.base.errors"
local json = require "native.json"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local refresh_bundles = require "runtime.tune.store.refresh_bundles"
local stores = require "runtime.tune.store.store"

---@class Report
---@field text string
---@field data table what --json prints instead
---@field failure string|UserError|nil said after the results, for exit status 1

---@return string
local function overview()
  local rows = collections.map(commands.names, function(name) return { "  " .. name, commands.load(name).summary } end)
  return ("%s\n\nTo start:\n%s\nUsage: hone COMMAND [OPTIONS]\n\n%s\n%s\n"):format(commands.introduction,
    options.examples(commands.first_steps), output.columns(rows),
    "`hone COMMAND --help` shows a command's examples and options.")
end

---A store that cannot be read stops only the commands that need it.
local function try_to_refresh_bundles()
  if not stores.exists() then return end
  local refreshed, result = pcall(refresh_bundles)
  for _, message in ipairs(refreshed and result or { "bundles were not checked: " .. tostring(result) }) do
    io.stderr:write("hone: ", output.printable(message), "\n")
  end
end

---@param name string
---@param words string[]
local function run(name, words)
  local command = commands.load(name)
  local given = options.parse(name, command, words)
  if given.help then return io.stdout:write(options.help(name, command)) end
  try_to_refresh_bundles()
  local report = command.run(given)
  if not report then return end
  io.stdout:write(given.json and json.encode(report.data) .. "\n" or report.text):flush()
  if report.failure then errors.fail("%s", report.failure) end
end

---@param arguments string[]
---@return integer status
return function(arguments)
  return errors.main("hone", function()
    local first = arguments[1]
    if first == "--version" then
      io.stdout:write("hone ", HONE_VERSION, "\n")
    elseif first == "help" and arguments[2] then
      run(arguments[2], { "--help" })
    elseif first == "help" or first == "--help" or first == "-h" then
      io.stdout:write(overview())
    elseif first then
      run(first, { table.unpack(arguments, 2) })
    else
      io.stderr:write(overview())
      return 2
    end
    return 0
  end)
end
