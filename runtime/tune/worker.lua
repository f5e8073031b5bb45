-- The tuner's end of a hone-worker process. `ask` yields until the reply comes; the pool resumes it.
local files = require "gen.files"
local library = require "native.library"
local mistake = require "gen.mistake"
local system = require "native.system"
local tree = require "gen.tree"

local worker = {}

local PROTOCOL_VERSION, MAX_NOISE = 1, 2000

---@class Limits in seconds
---@field build number
---@field run number

---@class Reply the fields of the worker's message, by head
---@field status string ok, unfit, unbuilt, wrong, failed, crashed or timeout
---@field text string? why it is not ok
---@field [string] any

---@class Worker
---@field process table? started on demand, and again after it is lost
---@field state table what the process has been told; lost with it
---@field limits Limits
---@field deadline number
---@field phase string
---@field unread string
---@field noise string the latest that drivers and kernels printed
---@field echo boolean? whether to pass that on
local Worker = {}
Worker.__index = Worker

---@return string
local function program()
  local own = files.absolute("/proc/self/exe")
  return own and own:gsub("[^/]*$", "hone-worker", 1) or "hone-worker"
end

---@param echo boolean?
---@return Worker
function worker.new(echo)
  return setmetatable({ state = {}, echo = echo }, Worker)
end

---@return string? how the process ended
function Worker:stop()
  local ending = self.process and self.process:stop()
  self.process, self.state = nil, {}
  return ending
end

---@param phase string
function Worker:enter(phase)
  self.phase, self.deadline = phase, system.seconds() + (self.limits[phase] or math.huge)
end

---@param request any[]|string a tree, or its text
---@param limits Limits
---@return Reply
function Worker:ask(request, limits)
  if not self.process then self:start(limits) end
  self.limits, self.noise = limits, ""
  self:enter("build")
  self.process:send((type(request) == "string" and request or tree.write(request)) .. "\n")
  return coroutine.yield()
end

---Like `ask`, where a failure is the end of the command.
---@param request any[]|string
---@param limits Limits
---@return Reply
function Worker:demand(request, limits)
  local reply = self:ask(request, limits)
  if reply.status ~= "ok" then mistake.fail("%s", reply.text) end
  return reply
end

---@param limits Limits
---@return Reply greeting with the host and its devices
function Worker:start(limits)
  self.process, self.unread = mistake.check(system.spawn(program())), ""
  local greeting = self:demand({ "hello" }, limits)
  if greeting.version[1] ~= PROTOCOL_VERSION then
    mistake.fail("hone-worker speaks protocol %s, and this hone speaks %d", greeting.version[1], PROTOCOL_VERSION)
  end
  return greeting
end

---@param line string
---@return Reply?
function Worker:read_line(line)
  local message = line:sub(1, 1) == "@" and library.parse(line:sub(2))
  if type(message) ~= "table" then
    if self.echo then io.stderr:write(line, "\n") end
    self.noise = (self.noise .. "\n" .. line):sub(-MAX_NOISE)
  elseif line:match("^@%(phase") then
    self:enter(message[1])
  else
    message.status, message.text = message[1], message.message and message.message[1]
    return message
  end
  return nil
end

---Takes what the process has sent.
---@return Reply? reply once the request is over, one way or another
function Worker:poll()
  local received = self.process:receive()
  if not received then return { status = "crashed", text = "the worker ended: " .. self:stop() .. self.noise } end
  self.unread = self.unread .. received
  if received:find("\n", 1, true) then
    local lines, reply = self.unread:match("^.*\n"), nil
    self.unread = self.unread:sub(#lines + 1)
    for line in lines:gmatch("[^\n]+") do reply = self:read_line(line) or reply end
    if reply then return reply end
  end
  if system.seconds() < self.deadline then return nil end
  self:stop()
  return { status = "timeout", text = ("did not %s within %.3g s"):format(self.phase, self.limits[self.phase]) }
end

return worker
