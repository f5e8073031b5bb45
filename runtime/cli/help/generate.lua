-- hone-gen-help FILE: writes FILE from the template of its name, which sees what the commands declare.
local collections = require "gen.base.collections"
local commands = require "runtime.cli.commands"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local list = require "runtime.cli.commands.list"
local options = require "runtime.cli.options"
local template = require "gen.base.template"

local ROFF = { ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ['"'] = "\\(dq" }

---@param text string
---@return string
local function roff(text)
  return "\\&" .. text:gsub(".", ROFF):gsub("`(.-)`", "\\fB%1\\fR")
    :gsub("[\128-\255]+", function(run)
      return run:gsub(utf8.charpattern, function(character) return ("\\[u%04X]"):format(utf8.codepoint(character)) end)
    end)
end

---@param items { name: string }[]
---@return string
local function names_of(items)
  return table.concat(collections.map(items, function(item) return item.name end), " ")
end

---@param arguments string[]
---@return integer status
return function(arguments)
  return errors.main("hone-gen-help", function()
    local path, shipped = arguments[1], assert(list.run {}).data
    local source = assert(files.shipped(("runtime/cli/help/%s.tpl"):format(path:match("[^/]*$"))))
    local declared = collections.map(commands.names, function(name)
      return collections.merge(commands.load(name), { name = name })
    end)
    local text = template.render(source, {
      VERSION = HONE_VERSION, commands = declared, universal = options.universal, shipped = shipped,
      introduction = commands.introduction, first_steps = commands.first_steps, roff = roff, names_of = names_of,
    })
    files.write_all({ [path] = text .. "\n" }, { path })
  end)
end
