-- Where a program is built and run: a folder for each candidate, and commands in it under time limits.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local glob = require("native.files").glob
local native = require "native.host_os"
local slow_steps = require "runtime.tune.base.slow_steps"
local system = require "native.system"

local build_areas = {}

local TICK_SECONDS, MAX_OUTPUT_BYTES, MAX_MESSAGE_BYTES = 0.05, 64 << 20, 2000
local LEAST_FREE_BYTES = 1 << 20

---The regular files in a folder that match any of the patterns.
---@param folder string
---@param patterns string[]
---@return string[] paths
function build_areas.matching(folder, patterns)
  local found = {}
  for _, pattern in ipairs(patterns) do
    for _, path in ipairs(glob(folder:gsub("[][*?\\]", "\\%0") .. "/" .. pattern)) do
      found[path] = native.file_size(path)
    end
  end
  return collections.keys(found)
end

---@param path string
---@param most integer? bytes
---@return string
function build_areas.read(path, most)
  local file <close> = errors.check(io.open(path, "rb"))
  return file:read(most or "a") or ""
end

---The start of whatever a program wrote, fit for a terminal and the store.
---@param text string
---@return string
function build_areas.legible(text)
  text = text:sub(1, MAX_MESSAGE_BYTES):gsub("%s+$", ""):gsub("[^%C\n\t]", "?")
  return utf8.len(text) and text or (text:gsub("[\128-\255]", "?"))
end

---@class BuildArea
---@field root string
---@field made integer folders so far
---@field has_turn boolean?
---@field on_tick function
---@field report_slow_step SlowStepReporter
---@field deadline number
---@field must_finish boolean? whatever the time, and in spite of Ctrl-C
local BuildArea = {}
BuildArea.__index = BuildArea

---@param on_tick function called while waiting
---@param say fun(text: string) of what takes long
---@return BuildArea
function build_areas.open(on_tick, say)
  local parent = files.absolute(os.getenv("TMPDIR") or "/tmp") or "/tmp"
  local root = errors.check(native.temporary_folder(parent .. "/hone-"))
  return setmetatable({
    root = root, made = 0, on_tick = on_tick, report_slow_step = slow_steps.reporter(say), deadline = math.huge,
  }, BuildArea)
end

---Whether to abandon what is under way.
---@return boolean
function BuildArea:gives_up()
  return not self.must_finish and (system.interrupted() or system.seconds() >= self.deadline)
end

function BuildArea:__close()
  native.remove_folder(self.root)
end

---@class Folder
---@field path string
local Folder = { __close = function(self) native.remove_folder(self.path) end }

---@param path string
---@param copy Copy
local function write(path, copy)
  files.make_folder(path:match("^(.+)/"))
  local file <close> = errors.check(io.open(path, "wb"))
  local failure = select(2, file:write(copy.bytes)) or select(2, file:flush())
  if failure then errors.fail("%s: %s", path, failure) end
  if copy.executable then errors.check(native.make_executable(path)) end
end

---A new folder with these files in it. Closing it removes it.
---@param copies Copy[]
---@return Folder
function BuildArea:folder(copies)
  self.made = self.made + 1
  local path = ("%s/%d"):format(self.root, self.made)
  files.make_folder(path)
  for _, copy in ipairs(copies) do write(path .. "/" .. copy.name, copy) end
  return setmetatable({ path = path }, Folder)
end

---On a full disk, good candidates fail to build or print only part of their output, which must not be stored as
---their fault. So this is called after a failure, and ends the command if little can be written.
function BuildArea:check_free_space()
  local path = self.root .. "/free-space"
  local _, message = errors.attempt(write, path, { bytes = ("\0"):rep(LEAST_FREE_BYTES) })
  os.remove(path)
  if message then errors.fail("%s; TMPDIR can name another folder to build in", message:gsub("/free%-space", "")) end
end

---@class CommandList commands that run one after another, until one fails
---@field folder Folder
---@field commands Words[]
---@field name string what they print goes to the folder's files NAME.out and NAME.err
---@field limit number seconds for them all

---@class ExitStatus
---@field status string ok, failed, crashed or timeout
---@field message string? why it is not ok
---@field ms number by the clock
---@field cpu_ms number
---@field output string the path of what it printed

---Yields the child for as long as it runs.
---@param child table
---@param deadline number
---@param logs string[]
---@return string line as from `system.supervise`
local function await(child, deadline, logs)
  local _ <close> = setmetatable({}, { __close = function() child:stop() end })
  local line = ""
  while true do
    coroutine.yield(child)
    local received = child:receive()
    for _, log in ipairs(logs) do
      if (native.file_size(log) or 0) > MAX_OUTPUT_BYTES then
        return ("0 0 failed printed more than %d MiB\n"):format(MAX_OUTPUT_BYTES >> 20)
      end
    end
    if not received then return "0 0 crashed its process group was killed\n" end
    line = line .. received
    if line:find("\n") then return line end
    if received == "" and system.seconds() > deadline then return "0 0 timeout \n" end
  end
end

---@param command_list CommandList
---@return ExitStatus
local function perform(command_list)
  local stem, deadline = command_list.folder.path .. "/" .. command_list.name, system.seconds() + command_list.limit
  local output, error_log = stem .. ".out", stem .. ".err"
  local ending = { status = "ok", ms = 0, cpu_ms = 0, output = output }
  os.remove(output)
  for _, words in ipairs(command_list.commands) do
    os.remove(error_log)
    local child = errors.check(system.supervise(command_list.folder.path, output, error_log, table.unpack(words)))
    local ms, cpu_ms, status, reason = await(child, deadline, { output, error_log }):match("(%S+) (%S+) (%a+) (.*)\n")
    ending.ms, ending.cpu_ms = ending.ms + ms, ending.cpu_ms + cpu_ms
    if status == "timeout" or ending.ms > 1000 * command_list.limit then
      status, reason = "timeout", ("did not end within %.3g s"):format(command_list.limit)
    end
    if status ~= "ok" then
      local log = (native.file_size(error_log) or 0) > 0 and error_log or output
      local said = native.file_size(log) and build_areas.read(log, MAX_MESSAGE_BYTES) or ""
      ending.status, ending.message = status, build_areas.legible(("%s: %s\n%s"):format(words[1], reason, said))
      break
    end
  end
  return ending
end

---Takes a turn at the processor, among all tuners on the host. Closing the result ends it.
---@param access "shared"|"alone"
---@return table? turn nothing if it gave up
function BuildArea:take_turn(access)
  if self.has_turn then return setmetatable({}, { __close = function() end }) end
  local started = system.seconds()
  repeat
    if self:gives_up() then return nil end
    local granted, problem = native.lock_cpu(access)
    if problem then errors.fail("%s; HONE_LOCK_DIR can name another folder for the lock", problem) end
    local holder = not granted and native.cpu_lock_holder()
    if holder then
      self.report_slow_step("waiting for the processor, held by " .. holder, started, slow_steps.LOCK_SECONDS)
    end
  until granted
  self.has_turn = true
  return setmetatable({}, { __close = function() self.has_turn = not native.lock_cpu("none") end })
end

---Runs lists of commands side by side: in the turn that is under way, or else in a shared one.
---@param command_lists CommandList[]
---@return ExitStatus[]? endings nothing if it gave up
function BuildArea:perform(command_lists)
  local turn <close> = self:take_turn("shared")
  if not turn or self:gives_up() then return nil end
  local threads, endings = collections.map(command_lists, function() return coroutine.create(perform) end), {}
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, thread in ipairs(threads) do coroutine.close(thread) end
    end,
  })
  local started = system.seconds()
  repeat
    local children = {}
    for index, thread in ipairs(threads) do
      if not endings[index] then
        local resumed, result = coroutine.resume(thread, command_lists[index])
        if not resumed then error(result, 0) end
        if coroutine.status(thread) == "dead" then endings[index] = result else children[#children + 1] = result end
      end
    end
    if #children == 0 then
      if #collections.filter(endings, function(ending) return ending.message end) > 0 then self:check_free_space() end
      return endings
    end
    self.report_slow_step(("waiting for the %s command"):format(command_lists[1].name), started)
    self.on_tick()
    system.wait(children, TICK_SECONDS)
  until self:gives_up()
  return nil
end

return build_areas
