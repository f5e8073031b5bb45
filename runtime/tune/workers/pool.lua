-- A pool of workers. Each job is a coroutine that has one worker to itself, and reads as if it ran alone.
-- If its worker is lost, a job starts again on another.
local collections = require "gen.base.collections"
local connections = require "runtime.tune.workers.connection"
local cpu_share = require "runtime.tune.workers.cpu_share"
local errors = require "gen.base.errors"
local slow_steps = require "runtime.tune.base.slow_steps"
local system = require "native.system"

local pool = {}

local TICK_SECONDS = 0.1
local MOST_LOSSES = 3 -- in a row, before a worker is given up
local MOST_RETRIES, FIRST_RETRY_SECONDS = 6, 0.25 -- of a refused connection; each pause is twice as long as the last

---@alias Job fun(worker: Worker): any

---@class Pool
---@field size integer how many jobs may run at once
---@field workers Worker[]
---@field locations WorkerLocation[] which the workers take in turn
---@field running table<Worker, { job: Job, thread: thread }>
---@field losses table<Worker, integer> since each last finished a job
---@field retries table<Worker, { count: integer, not_before: number }> likewise, of a refused connection
---@field suspects table<string, boolean>
---@field failure string? why no worker is left
---@field waiting Job[]
---@field echo boolean?
---@field on_tick function? called while waiting
---@field on_warning fun(text: string)
---@field report_slow_step SlowStepReporter
local Pool = {}
Pool.__index = Pool

---@param echo boolean? whether to pass on what drivers print
---@return Pool
function pool.new(echo)
  local self = setmetatable({
    size = 1, locations = { {} }, workers = {}, running = {}, waiting = {}, losses = {}, retries = {}, suspects = {},
    echo = echo, on_warning = function(text) io.stderr:write("hone: ", text, "\n") end,
  }, Pool)
  self.report_slow_step = slow_steps.reporter(function(text) self.on_warning(text) end)
  return self
end

---@param index integer
---@return WorkerLocation
function Pool:location_of(index)
  return self.locations[(index - 1) % #self.locations + 1]
end

---@param locations WorkerLocation[]
function Pool:place_workers(locations)
  self.locations, self.losses, self.retries, self.failure = locations, {}, {}, nil
  for index, worker in ipairs(self.workers) do worker:move(self:location_of(index)) end
end

---@param size integer
function Pool:resize(size)
  local first_usable = 1
  while not self:is_usable(self.workers[first_usable]) do first_usable = first_usable + 1 end
  self.size = math.max(size, first_usable)
  while #self.workers > self.size do table.remove(self.workers):stop() end
end

---@param worker Worker
---@return boolean
function Pool:is_usable(worker)
  return (self.losses[worker] or 0) < MOST_LOSSES
end

---The pause is partly random, so that workers which were refused together do not all come back together.
---@param worker Worker
---@return boolean will_retry
function Pool:retry_later(worker)
  local count = (self.retries[worker] and self.retries[worker].count or 0) + 1
  if count > MOST_RETRIES then return false end
  if not next(self.retries) then self.on_warning(worker:name() .. " could not connect; trying again") end
  local pause = FIRST_RETRY_SECONDS * 2 ^ (count - 1) * (0.5 + math.random())
  self.retries[worker] = { count = count, not_before = system.seconds() + pause }
  return not system.interrupted()
end

---@param worker Worker
---@param loss WorkerLost
function Pool:note_loss(worker, loss)
  worker:stop()
  if loss.refused and self:retry_later(worker) then return end
  if loss.suspect then
    self.suspects[loss.suspect] = true
    return
  end
  self.losses[worker] = loss.never_greeted and MOST_LOSSES or (self.losses[worker] or 0) + 1
  if self:is_usable(worker) then return end
  local text = ("%s %s: %s"):format(worker:name(), loss.never_greeted and "did not start" or "keeps failing", loss.text)
  if #collections.filter(self.workers, function(each) return not self:is_usable(each) end) == self.size then
    self.failure = text
    self:cancel()
    errors.fail("%s", text)
  end
  self.on_warning(text .. "\ngoing on without that worker")
end

---@param worker Worker
---@param value any
function Pool:resume(worker, value)
  local running = self.running[worker]
  local resumed, problem = coroutine.resume(running.thread, value)
  if coroutine.status(running.thread) ~= "dead" then return end
  self.running[worker] = nil
  if resumed then
    self.losses[worker], self.retries[worker] = nil, nil
  elseif getmetatable(problem) == connections.WorkerLost then
    table.insert(self.waiting, 1, running.job)
    self:note_loss(worker, problem)
  else
    self:cancel()
    error(errors.is(problem) and problem or debug.traceback(running.thread, tostring(problem)), 0)
  end
end

---@return Worker?
function Pool:idle_worker()
  for index = 1, self.size do
    local worker = self.workers[index] or connections.new(self:location_of(index), self.suspects, self.echo)
    self.workers[index] = worker
    local is_pausing = self.retries[worker] and system.seconds() < self.retries[worker].not_before
    if not self.running[worker] and self:is_usable(worker) and not is_pausing then return worker end
  end
  return nil
end

function Pool:start_waiting()
  while #self.waiting > 0 do
    local worker = self:idle_worker()
    if not worker then return end
    local job = table.remove(self.waiting, 1)
    self.running[worker] = { job = job, thread = coroutine.create(job) }
    self:resume(worker, worker)
  end
end

---@param job Job
function Pool:add(job)
  if self.failure then errors.fail("%s", self.failure) end
  table.insert(self.waiting, job)
  self:start_waiting()
end

---@param process integer
---@param location WorkerLocation
---@return boolean
function Pool:has_process(process, location)
  return #collections.filter(self.workers, function(worker)
    local own = worker.greeting and worker.greeting.process
    return own and own[1] == process and worker.location.launcher == location.launcher
  end) > 0
end

---A wait for one of the pool's own workers goes unmentioned, since that worker's step is.
---@param worker Worker
function Pool:report_if_slow(worker)
  local activity, holder = worker:activity(), worker.holder
  if activity then
    self.report_slow_step(activity, worker.phase_started)
  elseif holder and not self:has_process(holder[1], worker.location) then
    self.report_slow_step("waiting for the device, held by " .. holder[2]:gsub("[^ -~]", "?"), worker.phase_started,
      slow_steps.LOCK_SECONDS)
  end
end

---@param replies table<Worker, Reply> gains those that arrive within `seconds`
---@param seconds number? less than a tick, after which no silent worker is checked
function Pool:listen(replies, seconds)
  local busy = collections.filter(self.workers, function(each) return self.running[each] and not replies[each] end)
  local ready = system.wait(collections.map(busy, function(worker) return worker.process end), seconds or TICK_SECONDS)
  for index, worker in ipairs(busy) do
    replies[worker] = (ready[index] or not seconds) and worker:poll() or nil
    if not (replies[worker] or seconds) then self:report_if_slow(worker) end
  end
  if self.on_tick then self.on_tick() end
end

---Whether the tuner's own work would disturb a worker that times on this host's CPU. If not, none can start timing
---until the next step, as the tuner then has a share of the CPU's lock.
---@param replies table<Worker, Reply>
---@return boolean
function Pool:would_disturb_timing(replies)
  local on_cpu = collections.filter(self.workers, function(worker)
    return self.running[worker] and worker:is_on_own_cpu()
  end)
  if #on_cpu == 0 or cpu_share.take() then return false end
  self:listen(replies, 0)
  -- If none of them is running, the lock is another tuner's, which may keep it for any length of time.
  return not system.interrupted()
    and #collections.filter(on_cpu, function(worker) return worker.phase == "run" and not replies[worker] end) > 0
end

---Waits a moment for the workers, and lets the jobs that got a reply go on.
---@param seconds number? a shorter wait, after which no silent worker is checked
function Pool:step(seconds)
  local replies = {}
  cpu_share.release()
  self:listen(replies, seconds)
  while self:would_disturb_timing(replies) do self:listen(replies) end
  for _, worker in ipairs(self.workers) do
    if replies[worker] then self:resume(worker, replies[worker]) end
  end
  self:start_waiting()
  if not next(self.running) then cpu_share.release() end
end

function Pool:drain()
  while next(self.running) or #self.waiting > 0 do self:step() end
end

---Abandons all jobs.
function Pool:cancel()
  for worker in pairs(self.running) do worker:stop() end
  self.running, self.waiting = {}, {}
  cpu_share.release()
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
  self:drain()
  return results
end

---@param job Job
---@return any
function Pool:run(job)
  return self:map({ true }, job)[1]
end

return pool
