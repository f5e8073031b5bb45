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

---The command that starts a worker on a simulated device with the limits of a real one.
---@param program string
---@param device Device
---@param options { optimised: boolean, quick: boolean } with `quick`, only the first and last work-groups run
---@return string[]
function oclgrind.launcher(program, device, options)
  -- Oclgrind 21.10 crashes on __builtin_prefetch.
  local build_options = "-D__builtin_prefetch(...)=((void)0)" .. (options.optimised and "" or " -cl-opt-disable")
  return collections.append({
    program, "--data-races", "--build-options", build_options, "--max-errors", "20",
    "--max-wgsize", tostring(device.facts.group_size), "--local-mem-size", tostring(device.facts.local_bytes),
    "--compute-units", tostring(math.max(device.facts.units, 1)), options.quick and "--quick" or nil,
  }, connections.command)
end

---Oclgrind knows no way for work-groups to wait for each other, so it takes one that does so for a race.
---@param heading string
---@param variant Variant
---@return boolean
local function may_be_synchronised(heading, variant)
  return heading:find("data race at global memory", 1, true) and variant.source:find("atom[%a]*_%a")
    and variant.source:find("_fence%s*%(") and true or false
end

---The first report in what a worker printed, with the template's lines in place of the source's.
---@param printed string
---@param variant Variant
---@return string?
function oclgrind.report(printed, variant)
  -- A report is a heading, and then lines that start with a tab.
  for heading, body in (printed .. "\n."):gsub("\n\t", "\0"):gmatch("\n([^\n\0]+)(\0[^\n]*)") do
    local is_fault = #collections.filter(HEADINGS, function(pattern) return heading:find(pattern) end) > 0
    if is_fault and not may_be_synchronised(heading, variant) then
      local is_own = collections.index_of(variant.kernels, body:match("Kernel: ([%w_]+)"))
      body = body:gsub("At line (%d+)[^\0]- of input%.cl:", function(line)
        return is_own and variant.origins[tonumber(line)] and "At " .. variant.origins[tonumber(line)] .. ":"
      end)
      return "Oclgrind reports: " .. heading .. body:gsub("\0+", "\n  "):gsub("%s+$", "")
    end
  end
  return nil
end

return oclgrind
