-- A pool of workers. Each job is a coroutine that has one worker to itself, and reads as if it ran alone.
local mistake = require "gen.mistake"
local system = require "native.system"
local tables = require "gen.tables"
local workers = require "runtime.tune.worker"

local pool = {}

local TICK_SECONDS = 0.1

---@alias Job fun(worker: Worker): any

---@class Pool
---@field size integer how many jobs may run at once
---@field workers Worker[]
---@field running table<Worker, thread>
---@field waiting Job[]
---@field echo boolean?
---@field on_tick function? called while waiting
local Pool = {}
Pool.__index = Pool

---@param echo boolean? whether to pass on what drivers print
---@return Pool
function pool.new(echo)
  return setmetatable({ size = 1, workers = {}, running = {}, waiting = {}, echo = echo }, Pool)
end

---@param size integer
function Pool:resize(size)
  self.size = size
  while #self.workers > size do table.remove(self.workers):stop() end
end

---@param worker Worker
---@param value any
function Pool:resume(worker, value)
  local job = self.running[worker]
  local resumed, problem = coroutine.resume(job, value)
  if coroutine.status(job) == "dead" then self.running[worker] = nil end
  if resumed then return end
  self:cancel()
  error(mistake.is(problem) and problem or debug.traceback(job, tostring(problem)), 0)
end

function Pool:start_waiting()
  for index = 1, self.size do
    self.workers[index] = self.workers[index] or workers.new(self.echo)
    local worker = self.workers[index]
    while #self.waiting > 0 and not self.running[worker] do
      self.running[worker] = coroutine.create(table.remove(self.waiting, 1))
      self:resume(worker, worker)
    end
  end
end

---@param job Job
function Pool:add(job)
  table.insert(self.waiting, job)
  self:start_waiting()
end

---@return boolean
function Pool:is_busy()
  return next(self.running) ~= nil
end

---Waits a moment for the workers, and lets the jobs that got a reply go on.
function Pool:step()
  local busy = tables.filter(self.workers, function(worker) return self.running[worker] end)
  system.wait(tables.map(busy, function(worker) return worker.process end), TICK_SECONDS)
  for _, worker in ipairs(busy) do
    local reply = worker:poll()
    if reply then self:resume(worker, reply) end
  end
  self:start_waiting()
  if self.on_tick then self.on_tick() end
end

---Abandons all jobs.
function Pool:cancel()
  for worker in pairs(self.running) do worker:stop() end
  self.running, self.waiting = {}, {}
end

---Runs a job for each item, side by side, and returns their results in order.
---@generic T
---@param items T[]
---@param job fun(worker: Worker, item: T): any
---@return any[]
function Pool:map(items, job)
  local results = {}
  for index, item in ipairs(items) do
    self:add(function(worker) results[index] = job(worker, item) end)
  end
  while self:is_busy() do self:step() end
  return results
end

---@param job Job
---@return any
function Pool:run(job)
  return self:map({ true }, job)[1]
end

return pool
