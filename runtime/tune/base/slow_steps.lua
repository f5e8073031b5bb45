-- Tells the user what is taking long, at intervals that grow.
local system = require "native.system"

local slow_steps = {}

local FIRST_SECONDS, LONGEST_INTERVAL_SECONDS = 10, 300

---A wait for another's lock is mentioned sooner than other steps, since the user may be able to end it.
slow_steps.LOCK_SECONDS = 2

---@alias SlowStepReporter fun(step: string, started: number, first_seconds: number?)

---The result may be called as often as one likes while a step runs, and for several steps of the same name.
---@param say fun(text: string)
---@return SlowStepReporter
function slow_steps.reporter(say)
  local silent_until = {}
  return function(step, started, first_seconds)
    local now = system.seconds()
    local seconds = now - started
    if seconds < (first_seconds or FIRST_SECONDS) or now < (silent_until[step] or 0) then return end
    silent_until[step] = now + math.min(math.max(seconds, FIRST_SECONDS), LONGEST_INTERVAL_SECONDS)
    say(("%s: %d s so far"):format(step, math.floor(seconds)))
  end
end

return slow_steps
