-- A program's spec: its files, flags and parameters, and the commands that build, run and check it.
local build_areas = require "runtime.tune.program.build_area"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local forms = require "gen.spec.form"
local native = require "native.host_os"
local precisions = require "gen.number.precision"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local spaces = require "gen.space.space"
local spec_file = require "gen.spec.spec_file"

local spec = {}

local MAX_COPIED_BYTES = 256 << 20

local schema = {
  description = "string?", files = "table?", flags = "table?", parameters = "table?", constraints = "table?",
  compiler = "string?", build = "function|table", binary = "string|table", objects = "string|table?",
  run = "function|table", figures = "string?", check = "function|string|table", tolerance = "number?",
}

---@alias Words string[] a command

---@class Copy
---@field name string within a candidate's folder
---@field bytes string
---@field executable boolean

---@class Program
---@field name string
---@field source Source
---@field sources Source[] everything that it read
---@field hash string of all those
---@field form Form both the flags and the parameters
---@field flags table<string, (string|false)[]>
---@field copies Copy[]
---@field compiler string?
---@field build function|table
---@field run function|table
---@field check function|string|table
---@field expected Source? the file that `check` names
---@field tolerance number?
---@field binary string[]
---@field objects string[]
---@field figures string?
local Program = {}
Program.__index = Program

---@param source Source
---@param key string
---@param given string|string[]
---@return string[] names each within a folder
local function read_names(source, key, given)
  local names = type(given) == "table" and given or { given }
  for index, name in pairs(names) do
    if math.type(index) ~= "integer" or type(name) ~= "string" or name == "" then
      schemas.fail(source, key, "'%s' takes the names of files", key)
    end
    if name:find("^/") or ("/" .. name .. "/"):find("/../", 1, true) then
      schemas.fail(source, key, "'%s' must lie in or below the spec's folder, and %s does not", key, name)
    end
  end
  return names
end

---The files are read once, so that an edit during the search cannot reach only some of the candidates.
---@param source Source
---@param patterns string[]
---@return Copy[]
local function read_copies(source, patterns)
  local folder, copies, total = source.path:match("^(.*)/") or ".", {}, 0
  for _, pattern in ipairs(patterns) do
    local paths = build_areas.matching(folder, { pattern })
    if #paths == 0 then schemas.fail(source, "files", "no file beside the spec matches '%s'", pattern) end
    for _, path in ipairs(paths) do
      local size, executable = native.file_size(path)
      total = total + size
      if total > MAX_COPIED_BYTES then
        schemas.fail(source, "files", "'files' is limited to %d MiB; give large data by its absolute path",
          MAX_COPIED_BYTES >> 20)
      end
      copies[#copies + 1] = { name = path:sub(#folder + 2), bytes = build_areas.read(path), executable = executable }
    end
  end
  return copies
end

---@param source Source
---@param fields table
---@return Form
local function read_form(source, fields)
  for name, values in collections.sorted(fields.flags or {}) do
    if math.type(name) then schemas.fail(source, "flags", "each flag has a name, as in O = { \"-O2\", \"-O3\" }") end
    for _, value in ipairs(forms.choice(source, name, values).values) do
      if value and type(value) ~= "string" then
        schemas.fail(source, name, "each value of the flag %s must be its text, or false for none", name)
      end
    end
    if (fields.parameters or {})[name] then schemas.fail(source, name, "%s is both a flag and a parameter", name) end
  end
  local parameters = collections.merge(fields.flags, fields.parameters)
  if parameters.FORM then schemas.fail(source, "FORM", "the name FORM is reserved") end
  return forms.of_parameters(source, parameters, fields.constraints)
end

---@param self Program
local function read_check(self)
  if self.tolerance and not (type(self.check) == "string" and self.tolerance >= 0) then
    schemas.fail(self.source, "tolerance", "a 'tolerance' is at least 0, and goes with a 'check' that names a file")
  end
  if type(self.check) ~= "string" then return end
  self.expected = files.find(self.check --[[@as string]], self.source, "kernels")
  if not self.expected then schemas.fail(self.source, "check", "cannot find the expected output, %s", self.check) end
  table.insert(self.sources, self.expected)
end

---@param source Source
---@param fields table
---@param read Source[]
---@return Program
local function build(source, fields, read)
  schemas.check_fields(source, fields, schema, "a program's spec")
  local self = setmetatable(collections.merge(fields, {
    name = files.stem(source.path), source = source, sources = read, flags = fields.flags or {},
    form = read_form(source, fields), copies = read_copies(source, read_names(source, "files", fields.files or {})),
    binary = read_names(source, "binary", fields.binary),
    objects = read_names(source, "objects", fields.objects or "*.o"),
    figures = fields.figures and read_names(source, "figures", fields.figures)[1],
  }), Program)
  if #self.binary == 0 then schemas.fail(source, "binary", "'binary' names no file") end
  read_check(self)
  for _, copy in ipairs(self.copies) do table.insert(self.sources, { path = copy.name, text = copy.bytes }) end
  self.hash = files.hash(table.concat(collections.map(self.sources, function(each) return files.hash(each.text) end)))
  return self
end

---The program that a name on the command line stands for, if it is a spec with a `build` or a `run`.
---@param name string?
---@return Program?
function spec.find(name)
  local source = name and name:lower():find("%.lua$") and files.on_disk(name)
  if not source then return nil end
  -- A file that does not run is left for the kernels' loader to explain.
  local ran, fields, read = pcall(spec_file.run, source, precisions.load("single"))
  return ran and type(fields) == "table" and (fields.build or fields.run) and build(source, fields, read) or nil
end

---@param pinned Values
---@param random function?
---@return Space
function Program:space(pinned, random)
  local space, reason = spaces.new({ self.form }, {}, { pinned = pinned, draw = random })
  if not space then errors.usage("%s", reason) end
  return space
end

---The compiler's options for a configuration: the flags, and then a definition of each parameter.
---@param values Values
---@return string[]
function Program:options(values)
  local flags, definitions = {}, {}
  for name, value in collections.sorted(values) do
    if self.flags[name] then
      for word in (value or "") --[[@as string]]:gmatch("%S+") do flags[#flags + 1] = word end
    else
      definitions[#definitions + 1] = ("-D%s=%s"):format(name, value == true and 1 or value or 0)
    end
  end
  return collections.append(flags, definitions)
end

---@param list table
---@param words Words
---@param depth integer
---@return Words words
local function flatten(list, words, depth)
  if depth > 16 then errors.at_caller("a command's lists are nested too deeply") end
  for place, key in ipairs(collections.keys(list)) do
    local item = list[key]
    if key ~= place then errors.at_caller("a command must be a plain list, with no nil in it") end
    if type(item) == "table" then
      flatten(item, words, depth + 1)
    elseif math.type(item) or type(item) == "string" and not item:find("\0", 1, true) then
      words[#words + 1] = tostring(item)
    elseif item then
      errors.at_caller("a command is made of text, numbers and lists of them, not a %s", type(item))
    end
  end
  return words
end

---@param given any a command, or a list of them
---@return Words[]
local function commands_of(given)
  if type(given) ~= "table" then
    errors.at_caller("a command is a list of words, such as { \"cc\", \"-c\", \"a.c\" }")
  end
  return collections.map(type(given[1]) == "table" and given or { given }, function(command)
    if type(command) == "string" then errors.at_caller("'%s' stands among commands, but is in none", command) end
    local words = command and flatten(command, {}, 1)
    if words and #words == 0 then errors.at_caller("a command is empty") end
    return words
  end)
end

---@param key "build"|"run"|"check"
---@param values Values
---@return Words[]
function Program:commands(key, values)
  local given = self[key]
  return errors.with_location(schemas.locate(self.source, key), nil, function()
    if type(given) ~= "function" then return commands_of(given) end
    return commands_of(given(sandbox.strict(values, "parameter"), self:options(values)))
  end)
end

return spec
