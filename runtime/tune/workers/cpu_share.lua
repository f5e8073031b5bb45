-- The tuner's share of the lock that workers hold alone while they time on the CPU.
local host_os = require "native.host_os"

local cpu_share = {}

local is_held = false

---A lock that cannot be opened is left for the workers to report.
---@return boolean granted within a moment
function cpu_share.take()
  local granted, problem = host_os.lock_cpu("shared")
  is_held = granted
  return granted or problem ~= nil
end

function cpu_share.release()
  if is_held then host_os.lock_cpu("none") end
  is_held = false
end

return cpu_share
