-- The host as the store's device, with the compiler for its driver: with another of either, all is measured anew.
local build_areas = require "runtime.tune.program.build_area"
local errors = require "gen.base.errors"
local native = require "native.host_os"

local VERSION_SECONDS = 10

---@param path string
---@param pattern string
---@return string
local function first_match(path, pattern)
  local file <close> = io.open(path, "rb")
  return build_areas.legible(file and (file:read(4096) or ""):match(pattern) or "")
end

---@param program Program
---@param build_area BuildArea
---@param baseline Values
---@return Device
return function(program, build_area, baseline)
  local compiler = program.compiler or (program:commands("build", baseline)[1] or {})[1]
  local folder <close> = build_area:folder {}
  local command_list = {
    folder = folder, commands = { { compiler, "--version" } }, name = "version", limit = VERSION_SECONDS,
  }
  local ending = (build_area:perform { command_list } or {})[1]
  if ending and program.compiler and ending.status ~= "ok" then errors.fail("%s", ending.message) end
  local version = ending and ending.status == "ok" and first_match(ending.output, "[^\n]+") or ""
  local cpu = first_match("/proc/cpuinfo", "model name%s*: ([^\n]+)")
  local system = first_match("/proc/sys/kernel/ostype", ".+") .. " " .. first_match("/proc/sys/kernel/osrelease", ".+")
  local host = {
    identity = { type = "host", vendor = "", architecture = "", name = cpu ~= "" and cpu or "unknown processor" },
    driver = version, platform = { os = system, cpu = cpu, cores = native.cores(), compiler = version },
  }
  return host --[[@as Device]]
end
