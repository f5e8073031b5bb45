-- Command lines as CLBlast reads them: `-name value` or `--name value`, where the first use of a flag wins.
local collections = require "gen.base.collections"
local describe_device = require "native.device"
local errors = require "gen.base.errors"
local precisions = require "gen.number.precision"

local flags = {}

local LARGEST = 1 << 48

---@class Flag
---@field name string
---@field read? fun(text: string): any, string the value or nil, and what was expected; a switch has none
---@field default any
---@field variable string? in the environment, which replaces the default

---@param name string
---@param default integer?
---@param least integer?
---@return Flag
function flags.integer(name, default, least)
  local function read(text)
    local value = text:match("^%s*%+?%d+%s*$") and math.tointeger(tonumber(text))
    return value and value >= (least or 0) and value <= LARGEST and value or nil,
      ("a whole number from %d to 2^48"):format(least or 0)
  end
  return { name = name, default = default, read = read }
end

---@param name string
---@param default number?
---@return Flag
function flags.number(name, default)
  return { name = name, default = default, read = function(text) return tonumber(text), "a number" end }
end

---@param name string
---@param values integer[] the first is the default
---@return Flag
function flags.choice(name, values)
  local function read(text)
    return values[collections.index_of(values, tonumber(text))], "one of " .. table.concat(values, ", ")
  end
  return { name = name, default = values[1], read = read }
end

---@type Flag[]
flags.common = {
  collections.merge(flags.integer("platform", 0), { variable = "CLBLAST_PLATFORM" }),
  collections.merge(flags.integer("device", 0), { variable = "CLBLAST_DEVICE" }),
  flags.choice("precision", { 32, 64, 3232, 6464, 16 }),
  { name = "h" },
}

---@param flag Flag
---@param text string?
---@param source string
---@return any
local function read(flag, text, source)
  local value, expected = flag.read(text or "")
  if not value or not text then errors.usage("%s takes %s, not '%s'", source, expected, text or "") end
  return value
end

---@param word string?
---@return string?
local function flag_name(word)
  return word and word:match("^%-%-?(%a.*)")
end

---@param command string
---@param declared Flag[]
---@param arguments string[]
---@return table given the values by name, defaults included
function flags.parse(command, declared, arguments)
  local words, by_name, given = { table.unpack(arguments) }, {}, {}
  for word in (os.getenv("CLBLAST_ARGUMENTS") or ""):gmatch("%S+") do words[#words + 1] = word end
  for _, flag in ipairs(declared) do by_name[flag.name] = flag end
  while #words > 0 do
    local word = table.remove(words, 1)
    local flag = by_name[flag_name(word)]
    if flag then
      local text = flag.read and table.remove(words, 1)
      given[flag.name] = given[flag.name] or not flag.read or read(flag, text, word)
    else
      while words[1] and not flag_name(words[1]) do word = word .. " " .. table.remove(words, 1) end
      io.stderr:write(("%s: warning: ignoring '%s', which it does not know\n"):format(command, word))
    end
  end
  for _, flag in ipairs(declared) do
    local text = not given[flag.name] and flag.variable and os.getenv(flag.variable) or ""
    given[flag.name] = given[flag.name] or text ~= "" and read(flag, text, flag.variable) or flag.default
  end
  return given
end

---@param declared Flag[]
---@param given table
---@return string
function flags.list(declared, given)
  return "* Options given/available:\n" .. table.concat(collections.map(declared, function(flag)
    local value = given[flag.name]
    local shown = not flag.read and (value and "[true]" or "[false]")
      or value == nil and "[=default]" or value .. (value == flag.default and " [=default]" or "")
    return ("    -%s %s\n"):format(flag.name, shown)
  end)) .. "\n"
end

---@param given table
---@return Precision
function flags.precision(given)
  return precisions.load(tostring(given.precision))
end

---A value that is given fills both parts of a complex scalar.
---@param given table
---@param name "alpha"|"beta"
---@return string text
---@return number real
---@return number imaginary
function flags.scalar(given, name)
  local real, imaginary = given[name] or 2, given[name] or 0.5
  local format = flags.precision(given).parts and "%.2f+%.2fi" or given.precision == 16 and "%f" or "%.2f"
  return format:format(real, imaginary), real, imaginary
end

---@param given table
---@return integer index Hone's number for the device
---@return table<string, string> texts
function flags.device(given)
  local index, texts = describe_device(given.platform, given.device)
  if not index then errors.usage("there is no device %d on OpenCL platform %d", given.device, given.platform) end
  return index, texts
end

return flags
