-- The tuner's end of a hone-worker process. `ask` yields until the reply comes; the pool resumes it.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local library = require "native.library"
local sexpr = require "gen.base.sexpr"
local system = require "native.system"

local connections = {}

local PROTOCOL_VERSION = 1
local MAX_NOISE, QUOTED_NOISE = 32000, 2000 -- in bytes; the first has room for all of Oclgrind's reports
local SILENCE_SECONDS, GREETING_SECONDS = 30, 120 -- a worker says every second that it is alive

-- What ssh prints when a server is starting, or has more connections arriving than its MaxStartups. Its exit status is
-- the same for a rejected key, which must not be tried again, as that can get an account locked.
local REFUSALS = { "connection refused", "connection reset", "connection closed", "connection timed out" }

---What each request builds and runs, for messages.
local SUBJECTS = {
  trial = "the fallback", measure = "a candidate", energy = "a candidate", race = "the finalists",
  explain = "the incumbent", screen = "the contenders",
}

---@class WorkerLocation where a worker runs
---@field launcher string[]? the command that starts it elsewhere
---@field index integer? of its device there
---@field signature string? of that device
---@field identity Identity? likewise

---@class WorkerLost raised in a job whose worker has gone, so that the pool can give the job to another
---@field text string
---@field suspect string? the request under way, if the worker had begun it
---@field never_greeted boolean?
---@field refused boolean? whether the launcher could not connect, and might later
connections.WorkerLost = {}

---@class TimeLimits in seconds
---@field build number
---@field run number

---@class Reply the fields of the worker's message, by head
---@field status string ok, unfit, unbuilt, wrong, failed, crashed or timeout
---@field text string? why it is not ok
---@field gone boolean? whether the worker ended or fell silent, which need not be the request's fault
---@field [string] any

---@class Worker
---@field location WorkerLocation
---@field suspects table<string, boolean> requests that a worker of the pool has not survived
---@field process table? started on demand, and again after it is lost
---@field state table what the process has been told; lost with it
---@field limits TimeLimits
---@field deadline number
---@field phase string "wait" for the device's lock, "build" or "run"
---@field phase_started number
---@field subject string? of the request
---@field holder { [1]: integer, [2]: string }? the id and a description of another process that has the device's lock
---@field begun boolean? whether it has started on the request
---@field heard number when it last sent anything
---@field greeting Reply?
---@field unread string
---@field noise string the latest that drivers and kernels printed
---@field echo boolean? whether to pass that on
local Worker = {}
Worker.__index = Worker

local own_path = files.absolute("/proc/self/exe")

---How a worker is started on this host.
connections.command = { own_path and own_path:gsub("[^/]*$", "hone-worker", 1) or "hone-worker" }

---@param launcher string[]?
---@return string[]
local function command(launcher)
  if not launcher then return connections.command end
  local names_it = launcher[#launcher]:find("hone%-worker$")
  return collections.append(collections.merge(launcher), names_it and {} or { "hone-worker" })
end

---@param location WorkerLocation
---@param suspects table<string, boolean>
---@param echo boolean?
---@return Worker
function connections.new(location, suspects, echo)
  return setmetatable({ location = location, suspects = suspects, state = {}, echo = echo }, Worker)
end

---@return string
function Worker:name()
  return self.location.launcher and ("`%s`"):format(table.concat(command(self.location.launcher), " ")) or "hone-worker"
end

---@return boolean whether its device is the processor that the tuner runs on
function Worker:is_on_own_cpu()
  local location = self.location
  return not location.launcher and location.identity ~= nil and location.identity.type == "cpu"
end

---A process that has not opened a device can stay.
---@param location WorkerLocation
function Worker:move(location)
  if location.launcher ~= self.location.launcher or self.state.runner then self:stop() end
  self.location = location
end

---@return string? how the process ended
function Worker:stop()
  -- A launcher needs a moment to end what it started elsewhere.
  local ending = self.process and self.process:stop(self.location.launcher and 1 or 0)
  self.process, self.state, self.greeting = nil, {}, nil
  return ending
end

---@param phase string
function Worker:enter(phase)
  self.phase, self.phase_started, self.holder = phase, system.seconds(), nil
  self.deadline = self.phase_started + (self.limits[phase] or math.huge)
end

---What the worker is doing, unless it is waiting for the device's lock.
---@return string?
function Worker:activity()
  if not self.greeting then return ("waiting for %s to start"):format(self:name()) end
  if self.phase == "wait" then return nil end
  return ("%s %s"):format(self.phase == "build" and "building" or "running", self.subject or "a request")
end

---@param text string? none for the greeting, which comes unasked
---@param limits TimeLimits
---@return Reply
function Worker:exchange(text, limits)
  self.limits, self.noise, self.begun, self.heard = limits, "", false, system.seconds()
  self:enter("build")
  if text then self.process:send(text .. "\n") end
  return coroutine.yield()
end

---A scheduler or a network can end a worker too, so a request is blamed only when it has ended two.
---@param request any[]|string a tree, or its text
---@param limits TimeLimits
---@return Reply
function Worker:ask(request, limits)
  if not self.process then self:start() end
  local text = type(request) == "string" and request or sexpr.write(request, not self.location.launcher)
  self.subject = type(request) == "table" and SUBJECTS[request[1]] or nil
  local reply = self:exchange(text, limits)
  if not reply.gone then return reply end
  local suspect = self.begun and files.hash(text) or nil
  if suspect and self.suspects[suspect] then return reply end
  error(setmetatable({ text = reply.text, suspect = suspect }, connections.WorkerLost))
end

---Like `ask`, where a failure is the end of the command.
---@param request any[]|string
---@param limits TimeLimits
---@return Reply
function Worker:ask_or_fail(request, limits)
  local reply = self:ask(request, limits)
  if reply.status ~= "ok" then errors.fail("%s", reply.text) end
  return reply
end

---@param list any
---@param types string of its first items, separated by spaces
---@return boolean
local function starts_with(list, types)
  local index = 0
  for name in types:gmatch("%a+") do
    index = index + 1
    if type(list) ~= "table" or type(list[index]) ~= name then return false end
  end
  return true
end

-- A device's index, seven texts, its memory and five facts.
local DEVICE_TYPES = "number " .. ("string "):rep(7) .. ("number "):rep(6)

---A launcher mixes its own output with the worker's.
---@param greeting Reply
---@return boolean
local function is_whole(greeting)
  for _, device in ipairs(greeting.devices or {}) do
    if not (starts_with(device, DEVICE_TYPES) and device.platform) then return false end
    if device.former and not starts_with(device.former, "string string string") then return false end
    for _, feature in ipairs(device.platform) do
      if not (starts_with(feature, "string") or starts_with(feature, "number")) then return false end
    end
    for _, fact in ipairs(device.facts or {}) do
      if not starts_with(fact, "number") then return false end
    end
  end
  return greeting.devices and starts_with(greeting.host, "number number")
end

---A launcher may land anywhere, and times from another kind of device must not be mixed in.
---@param location WorkerLocation
---@param greeting Reply
---@return string?
local function why_unusable(location, greeting)
  if greeting.status ~= "ok" then return greeting.text end
  local has_version = starts_with(greeting.version, "number")
  if has_version and greeting.version[1] ~= PROTOCOL_VERSION then
    return ("it speaks protocol %s, and this hone speaks %d"):format(greeting.version[1], PROTOCOL_VERSION)
  end
  if not (has_version and is_whole(greeting)) then return "its greeting is garbled" end
  local function is_expected(device)
    return connections.signature(device) == location.signature and device[1] == location.index
  end
  if location.index and #collections.filter(greeting.devices, is_expected) == 0 then
    return ("its device %d is not the one being tuned, or has another driver"):format(location.index)
  end
  return nil
end

---What is the same in identical devices.
---@param device any[] from a greeting
---@return string
function connections.signature(device)
  return table.concat(device, "\0", 2, 7)
end

---@param noise string what a launcher printed before it ended
---@return boolean
local function is_refusal(noise)
  return #collections.filter(REFUSALS, function(text) return noise:lower():find(text, 1, true) end) > 0
end

---@return Reply greeting with the host and its devices
function Worker:start()
  if self.greeting then return self.greeting end
  local process, reason = system.spawn(table.unpack(command(self.location.launcher)))
  self.process, self.unread = process, ""
  local greeting = process and self:exchange(nil, { build = GREETING_SECONDS, run = GREETING_SECONDS })
  reason = reason or why_unusable(self.location, greeting)
  if reason then
    local refused = process and greeting.status == "crashed" and is_refusal(self.noise)
    error(setmetatable({ text = reason, never_greeted = true, refused = refused }, connections.WorkerLost))
  end
  self.greeting = greeting
  return greeting
end

---@return string
function Worker:last_noise()
  return self.noise:sub(-QUOTED_NOISE)
end

---@param line string
---@return Reply?
function Worker:read_line(line)
  local message = line:sub(1, 1) == "@" and library.parse(line:sub(2)) ---@type any
  if not starts_with(message, "string") then
    if self.echo then io.stderr:write(line, "\n") end
    self.noise = (self.noise .. "\n" .. line):sub(-MAX_NOISE)
  elseif line:match("^@%(phase") then
    self.begun = true
    self:enter(message[1])
  elseif line:match("^@%(alive") then
    self.holder = starts_with(message.holder, "number string") and message.holder or nil
  elseif line:match("^@%(reply") then
    message.status, message.text = message[1], starts_with(message.message, "string") and message.message[1] or nil
    if message.status ~= "ok" then message.text = message.text or "its reply is garbled" end
    return message
  end
  return nil
end

---Takes what the process has sent.
---@return Reply? reply once the request is over, one way or another
function Worker:poll()
  local received = self.process:receive()
  if not received then
    return { status = "crashed", text = "the worker ended: " .. self:stop() .. self:last_noise(), gone = true }
  end
  if received ~= "" then self.heard = system.seconds() end
  self.unread = self.unread .. received
  if received:find("\n", 1, true) then
    local lines, reply = self.unread:match("^.*\n"), nil
    self.unread = self.unread:sub(#lines + 1)
    for line in lines:gmatch("[^\n]+") do reply = self:read_line(line) or reply end
    if reply then return reply end
  end
  return self:overdue()
end

---Only a worker that is still heard after the deadline has surely spent that time on its request.
---@return Reply?
function Worker:overdue()
  local most_silence = self.greeting and math.min(self.limits.run + 2, SILENCE_SECONDS) or GREETING_SECONDS
  local silent = system.seconds() - self.heard > most_silence
  if not silent and self.heard < self.deadline then return nil end
  self:stop()
  local text = silent and ("the worker was silent for %.3g s%s"):format(most_silence, self:last_noise())
    or ("did not %s within %.3g s"):format(self.phase, self.limits[self.phase])
  return { status = "timeout", text = text, gone = silent }
end

return connections
