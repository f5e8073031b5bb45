-- Options: each is declared once, with its help and how its value is read.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local output = require "runtime.cli.output"
local parse_words = require "native.getopt"
local system = require "native.system"

local options = {}

---@class Option
---@field name string
---@field letter string?
---@field value string? what its value is called; without it, the option is a switch
---@field help string
---@field choices string[]? the values that it takes, in place of `read`
---@field read? fun(text: string, earlier: any): any, string? the value, or nil and what was expected

---@param least integer
---@return fun(text: string): integer?, string
function options.integer(least)
  return function(text)
    local value = text:match("^%s*%d+%s*$") and math.tointeger(tonumber(text))
    return value and value >= least and value or nil, ("a whole number, at least %d"):format(least)
  end
end

local SECONDS = { [""] = 1, ms = 0.001, s = 1, sec = 1, m = 60, min = 60, h = 3600 }

---@param text string
---@return number?
---@return string
function options.duration(text)
  local total, plain = 0, text:lower():gsub("%s", "")
  local rest = plain:gsub("([%d.]+)(%a*)", function(amount, unit)
    if not (tonumber(amount) and SECONDS[unit]) then return nil end
    total = total + amount * SECONDS[unit]
    return ""
  end)
  return rest == "" and total > 0 and total or nil, "a time with its unit, such as 90s, 10m or 1h30m"
end

---Reads `A=1,B=2`, adding to what earlier uses of the option gave.
---@param text string
---@param earlier table<string, string>?
---@return table<string, string>?
---@return string
function options.assignments(text, earlier)
  local values, expected = earlier or {}, "NAME=VALUE, or several with commas between"
  -- A value may itself hold commas and spaces, so a new assignment starts only where a name is followed by "=".
  local marked = ("," .. text:gsub("[%s,;]+$", "")):gsub("[%s,;]+([%a_][%w_]*)%s*=%s*", "\0%1=")
  if not marked:match("^%z") then return nil, expected end
  for name, value in marked:gmatch("%z([%w_]+)=(%Z*)") do
    if values[name] and values[name] ~= value then return nil, "one value for " .. name end
    values[name] = value
  end
  return values, expected
end

---Reads `A,B`, adding to what earlier uses of the option gave.
---@param text string
---@param earlier string[]?
---@return string[]?
---@return string
function options.words(text, earlier)
  local words = earlier or {}
  for word in text:gmatch("[^,]+") do words[#words + 1] = word:match("^%s*(.*%S)") end
  return #words > 0 and utf8.len(text) and words or nil, "a name, or several with commas between"
end

---@param names string[]
---@return fun(text: string): string?, string
local function one_of(names)
  return function(text)
    return names[collections.index_of(names, text:lower())], "one of " .. table.concat(names, ", ")
  end
end

---@param text string
---@param earlier string[][]?
---@return string[][]?
---@return string
local function launchers(text, earlier)
  local words = system.words(text)
  return words and #words > 0 and collections.append(earlier or {}, { words }) or nil, "a command and its arguments"
end

---@param text string
---@return Shard?
---@return string
local function shard(text)
  local index, count = text:match("^%s*(%d%d?%d?%d?)%s*/%s*(%d%d?%d?%d?)%s*$")
  index, count = tonumber(index), tonumber(count)
  return index and index >= 1 and index <= count and { index = index, count = count } or nil,
    "I/N, where I runs from 1 to N, and N is at most 9999"
end

---The options that several commands share.
---@type table<string, Option>
options.common = {
  precision = {
    name = "precision", letter = "p", value = "P",
    help = "a name such as single, a code such as 32, or a file (default: single)",
  },
  device = {
    name = "device", letter = "d", value = "D",
    help = "an index or part of a name (default: the first GPU, or else the first device)",
  },
  launcher = {
    name = "launcher", value = "COMMAND", read = launchers,
    help = "start workers elsewhere, as with 'ssh HOST'; give it once for each host",
  },
  shard = { name = "shard", value = "I/N", help = "take only the I-th of N parts of the space", read = shard },
  size = { name = "size", value = "m=...,n=...", help = "sizes (default: the spec's)", read = options.assignments },
  mode = {
    name = "mode", value = "transa=T,...", help = "modes (default: the first of each)", read = options.assignments,
  },
  set = { name = "set", value = "A=1,B=2", help = "fix parameters at these values", read = options.assignments },
  option = {
    name = "option", value = "NAME=VALUE", help = "set one of the strategy's options", read = options.assignments,
  },
  prior = {
    name = "prior", value = "FILE,...", read = options.words,
    help = "results of the same kernel elsewhere, or stored experiments, for the search to learn from",
  },
  objective = {
    name = "objective", value = "FIGURE",
    help = "what to minimise: time_ms (the default), energy_mj on a device, or a recorded FIGURE or 1/FIGURE",
  },
  log = { name = "log", value = "FILE.csv", help = "write a row for each evaluation" },
  seed = { name = "seed", value = "N", help = "the seed of random choices (default: 1)", read = options.integer(0) },
  jobs = {
    name = "jobs", letter = "j", value = "N", help = "workers that compile in parallel (default: one for each core)",
    read = options.integer(1),
  },
  time_limit = {
    name = "time-limit", value = "T",
    help = "stop a candidate that runs for longer (default: 10s, plus 10 times the fallback's time)",
    read = options.duration,
  },
  no_verify = { name = "no-verify", help = "check no output, and mark the results as unverified" },
  verbose = { name = "verbose", letter = "v", help = "show what drivers and kernels print" },
}

---The options that every command has.
---@type Option[]
options.universal = {
  { name = "json", help = "print one JSON object" },
  { name = "help", letter = "h", help = "show the command's examples and options" },
}

---@param command Command
---@return Option[]
local function all_of(command)
  return collections.append(collections.merge(command.options), options.universal)
end

---Written as a shell script would have them, so that they can be pasted whole.
---@param examples Example[]
---@return string
function options.examples(examples)
  return table.concat(collections.map(examples, function(example)
    return ("    # %s.\n    %s\n"):format(example.purpose, example.line)
  end))
end

---@param name string
---@param command Command
---@return string
function options.help(name, command)
  local rows = collections.map(all_of(command), function(option)
    return {
      ("  %s--%s %s"):format(option.letter and "-" .. option.letter .. ", " or "    ", option.name, option.value or ""),
      option.help,
    }
  end)
  local usage = ("Usage: hone %s %s[OPTIONS]"):format(name, command.operand and command.operand .. " " or "")
  return ("%s\n\n%s.\n\nExamples:\n%s\nOptions:\n%s"):format(usage, command.summary,
    options.examples(command.examples or {}), output.columns(rows))
end

---@param name string
---@param command Command
---@param operands string[]
local function check_operands(name, command, operands)
  local operand = command.operand or ""
  local most = operand:find("...", 1, true) and math.huge or operand == "" and 0 or 1
  if #operands > most then errors.usage("unexpected '%s'; see `hone %s --help`", operands[most + 1], name) end
  if #operands == 0 and operand:match("^%u") then
    errors.usage("%s needs a %s; see `hone %s --help`", name, operand:match("%u+"), name)
  end
end

---Returns one table, which commands call `given`. It has each option's value under the option's name, with `_` in
---place of `-`, and the operands at the indices 1, 2 and so on.
---@param name string
---@param command Command
---@param words string[]
---@return table
function options.parse(name, command, words)
  local declared, by_name, given = all_of(command), {}, {}
  for _, option in ipairs(declared) do by_name[option.name] = option end
  local parsed = parse_words({ "hone " .. name, table.unpack(words) }, declared)
  if not parsed then errors.usage("see `hone %s --help`", name) end
  for _, word in ipairs(parsed) do
    local option = by_name[word.name]
    local key, value, expected = option and option.name:gsub("-", "_") or #given + 1, word.value, nil
    local read = option and (option.read or option.choices and one_of(option.choices)) ---@type function?
    if read then value, expected = read(word.value, given[key]) end
    if value == nil then errors.usage("--%s takes %s, not '%s'", option.name, expected, word.value) end
    given[key] = value
  end
  if not given.help then check_operands(name, command, given) end
  return given
end

return options
