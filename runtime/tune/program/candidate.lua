-- A program in one configuration: building it, and taking one checked sample of its figures.
local build_areas = require "runtime.tune.program.build_area"
local collections = require "gen.base.collections"
local compare_output = require "runtime.tune.program.compare_output"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json = require "native.json"
local native = require "native.host_os"

local candidate = {}

local MAX_FIGURES, MAX_FIGURES_BYTES = 1000, 1 << 20

---@alias Figures table<string, number>

---The figures that come from a build, and whether each is the same every time.
candidate.BUILD_FIGURES = { compile_s = "noisy", object_bytes = "exact", binary_bytes = "exact" }

---@class Failure
---@field status string
---@field message string?

---@class Candidate
---@field program Program
---@field build_area BuildArea
---@field values Values
---@field folder Folder
---@field failure Failure? of the build
---@field figures Figures of the build
---@field hash string of the binary and the commands that run it; "" if there is none
local Candidate = {}
Candidate.__index = Candidate

function Candidate:__close()
  local _ <close> = self.folder
end

---Closing such a list closes its candidates.
local Batch = {
  __close = function(self)
    for _, each in ipairs(self) do each:__close() end
  end,
}

---@param paths string[]
---@return integer
local function total_size(paths)
  local total = 0
  for _, path in ipairs(paths) do total = total + native.file_size(path) end
  return total
end

---@param ending ExitStatus of the build
function Candidate:inspect(ending)
  if ending.status ~= "ok" then
    self.failure = { status = ending.status == "timeout" and "timeout" or "unbuilt", message = ending.message }
    return
  end
  local program, folder = self.program, self.folder.path
  for _, name in ipairs(program.binary) do
    if #build_areas.matching(folder, { name }) == 0 then
      self.failure = { status = "unbuilt", message = "the build made no " .. name }
      return
    end
  end
  local binaries = build_areas.matching(folder, program.binary)
  local parts = collections.map(binaries, function(path) return files.hash(build_areas.read(path)) end)
  for _, words in ipairs(program:commands("run", self.values)) do parts[#parts + 1] = table.concat(words, "\0") end
  self.hash = files.hash(table.concat(parts, "\0\0"))
  local objects = build_areas.matching(folder, program.objects)
  self.figures = { compile_s = ending.cpu_ms / 1000, binary_bytes = total_size(binaries) }
  if #objects > 0 then self.figures.object_bytes = total_size(objects) end
end

---Builds configurations side by side.
---@param program Program
---@param build_area BuildArea
---@param configurations Values[]
---@param limit number seconds
---@return Candidate[]? nothing if the build area gave up
function candidate.build(program, build_area, configurations, limit)
  local batch = setmetatable(collections.map(configurations, function(values)
    local folder = build_area:folder(program.copies)
    -- A wide pattern in `files` may have brought an earlier build along, which make would take for this one.
    for _, path in ipairs(build_areas.matching(folder.path, program.binary)) do os.remove(path) end
    return setmetatable(
      { program = program, build_area = build_area, values = values, folder = folder, figures = {}, hash = "" },
        Candidate)
  end), Batch)
  local endings = build_area:perform(collections.map(batch, function(each)
    return { folder = each.folder, commands = program:commands("build", each.values), name = "build", limit = limit }
  end))
  for index, ending in ipairs(endings or {}) do batch[index]:inspect(ending) end
  return endings and batch
end

---@param object table
---@param prefix string
---@param figures Figures
---@return Figures figures with the numbers of `object`, those in strings too
local function gather(object, prefix, figures)
  for key, value in pairs(object) do
    local number = tonumber(value)
    if number and math.abs(number) < math.huge then figures[prefix .. key] = number end
    if type(value) == "table" then gather(value, prefix .. key .. ".", figures) end
  end
  return figures
end

---@return Figures?
---@return string? problem
function Candidate:reported_figures()
  local name = self.program.figures
  if not name then return {} end
  local path = self.folder.path .. "/" .. name
  local size = native.file_size(path)
  if not size then return nil, "the run wrote no " .. name end
  if size > MAX_FIGURES_BYTES then return nil, ("%s is larger than %d MiB"):format(name, MAX_FIGURES_BYTES >> 20) end
  local object, message, line = json.decode((build_areas.read(path):gsub("^\239\187\191", "")))
  if not object then return nil, ("%s:%d: %s"):format(name, line, message) end
  local figures = gather(object, "", {})
  if #collections.keys(figures) > MAX_FIGURES then return nil, ("%s has over %d figures"):format(name, MAX_FIGURES) end
  for own in collections.sorted(collections.merge(candidate.BUILD_FIGURES, { time_ms = true })) do
    if figures[own] then return nil, ("%s has %s, which is the name of a figure of Hone's"):format(name, own) end
  end
  return figures
end

---@param key "run"|"check"
---@param limit number
---@return ExitStatus?
function Candidate:perform(key, limit)
  local command_list = {
    folder = self.folder, commands = self.program:commands(key, self.values), name = key, limit = limit,
  }
  return (self.build_area:perform { command_list } or {})[1]
end

---What a check in Lua, or against a file, finds wrong. Garbage may well make a function raise an error.
---@param output string
---@param figures Figures
---@return string?
function Candidate:fault(output, figures)
  local program = self.program
  if program.expected then return compare_output.difference(output, program.expected, program.tolerance) end
  local check = program.check --[[@as function]]
  local ran, passed, reason = pcall(errors.with_location, check, nil, check, output, collections.merge(figures))
  if not ran then return tostring(passed) end
  return not passed and ("%s: %s"):format(errors.definition(check), reason or "the check failed") or nil
end

---@param status string
---@param problem string
---@return Failure
function Candidate:failure_of_run(status, problem)
  self.build_area:check_free_space()
  return { status = status, message = build_areas.legible(problem) }
end

---@class ProgramTimeLimits seconds
---@field build number
---@field run number
---@field check number

---Runs the program once, alone, and checks what it did.
---@param limits ProgramTimeLimits
---@return Figures? figures those that it reports, and its time
---@return Failure? failure with neither, the build area gave up
function Candidate:sample(limits)
  local turn <close> = self.build_area:take_turn("alone")
  if not turn then return nil end
  if self.program.figures then os.remove(self.folder.path .. "/" .. self.program.figures) end
  local ran = self:perform("run", limits.run)
  if not ran or ran.status ~= "ok" then return nil, ran and { status = ran.status, message = ran.message } end
  local figures, problem = self:reported_figures()
  if not figures then return nil, self:failure_of_run("failed", problem --[[@as string]]) end
  if type(self.program.check) == "table" then
    local checked = self:perform("check", limits.check)
    if not checked then return nil end
    problem = checked.message
  else
    problem = self:fault(native.file_size(ran.output) and build_areas.read(ran.output) or "", figures)
  end
  if problem then return nil, self:failure_of_run("wrong", problem) end
  return collections.merge(figures, { time_ms = ran.ms })
end

return candidate
