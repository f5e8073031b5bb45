-- Oclgrind simulates an OpenCL device, and prints a report of each data race or invalid access that a kernel makes.
local collections = require "gen.base.collections"
local connections = require "runtime.tune.workers.connection"
local files = require "gen.base.files"

local oclgrind = {}

local HEADINGS = { "^Invalid read", "^Invalid write", "^%S+ data race", "^Work%-group divergence" }

---@param device Device
---@return boolean
function oclgrind.is(device)
  return device.reported_name == "Oclgrind Simulator"
end

---The program that HONE_OCLGRIND names, or else the one on PATH.
---@return string?
---@return string? why_not
function oclgrind.program()
  local named = os.getenv("HONE_OCLGRIND")
  if named == "" then return nil, "HONE_OCLGRIND is empty" end
  for folder in (os.getenv("PATH") or ""):gmatch("[^:]+") do named = named or files.absolute(folder .. "/oclgrind") end
  return named, "it is not installed"
end

---@class SimulatorOptions
---@field optimised boolean
---@field quick boolean whether only the first and last work-groups run
---@field ignores_races boolean?

---The command that starts a worker on a simulated device with the limits of a real one.
---@param program string
---@param device Device
---@param options SimulatorOptions
---@return string[]
function oclgrind.launcher(program, device, options)
  -- Oclgrind 21.10 crashes on __builtin_prefetch.
  local build_options = "-D__builtin_prefetch(...)=((void)0)" .. (options.optimised and "" or " -cl-opt-disable")
  local command = {
    program, "--build-options", build_options, "--max-errors", "20",
    "--max-wgsize", tostring(device.facts.group_size), "--local-mem-size", tostring(device.facts.local_bytes),
    "--compute-units", tostring(math.max(device.facts.units, 1)), options.quick and "--quick" or nil,
  }
  command[#command + 1] = not options.ignores_races and "--data-races" or nil
  return collections.append(command, connections.command)
end

---Oclgrind knows no way for work-groups to wait for each other, so it takes one that does so for a race.
---@param heading string
---@param variant Variant
---@return boolean
local function may_be_synchronised(heading, variant)
  return heading:find("data race at global memory", 1, true) and variant.source:find("atom[%a]*_%a")
    and variant.source:find("_fence%s*%(") and true or false
end

---OpenCL C 1.2 has no atomic load. So a kernel reads plainly before a compare-and-swap, as in an atomic addition of
---floats, and otherwise through a volatile pointer.
---@param body string of a report, which shows the two instructions of a race
---@return boolean
local function stands_for_atomic_load(body)
  local operation = body:match("call [^\0]*@_Z%d+atomi?c?_(%l+)")
  return operation ~= nil and body:find(operation == "cmpxchg" and "= load " or "= load volatile ", 1, true) ~= nil
end

---A kernel that works in place often has the barrier that it needs, but with the wrong fence.
---@param heading string
---@param body string
---@param variant Variant
---@return string
local function hint(heading, body, variant)
  local first, second = body:match("Group(%b()).*Group(%b())")
  local may_lack_fence = heading:find("data race at global memory", 1, true) and first and first == second
    and variant.source:find("barrier%s*%(%s*CLK_LOCAL_MEM_FENCE%s*%)")
  return may_lack_fence and "\n  A barrier between these accesses needs CLK_GLOBAL_MEM_FENCE to order them." or ""
end

---Whether Oclgrind reached its limit of reports, and so kept quiet about any later fault.
---@param printed string
---@return boolean
function oclgrind.stopped_reporting(printed)
  return printed:find("suppressing further errors", 1, true) ~= nil
end

---The first report in what a worker printed, with the template's lines in place of the source's.
---@param printed string
---@param variant Variant
---@return string?
function oclgrind.report(printed, variant)
  -- A report is a heading, and then lines that start with a tab.
  for heading, body in (printed .. "\n."):gsub("\n\t", "\0"):gmatch("\n([^\n\0]+)(\0[^\n]*)") do
    local is_fault = #collections.filter(HEADINGS, function(pattern) return heading:find(pattern) end) > 0
    if is_fault and not (may_be_synchronised(heading, variant) or stands_for_atomic_load(body)) then
      local is_own = collections.index_of(variant.kernels, body:match("Kernel: ([%w_]+)"))
      body = body:gsub("At line (%d+)[^\0]- of input%.cl:", function(line)
        return is_own and variant.origins[tonumber(line)] and "At " .. variant.origins[tonumber(line)] .. ":"
      end)
      local details = body:gsub("\0+", "\n  "):gsub("%s+$", "")
      return "Oclgrind reports: " .. heading .. details .. hint(heading, body, variant)
    end
  end
  return nil
end

return oclgrind
