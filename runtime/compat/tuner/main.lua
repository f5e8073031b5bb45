-- clblast_tuner_NAME: all the tuners are one program, which picks the tuner from the name that it was run under.
local ck = require "runtime.compat.ck"
local collections = require "gen.base.collections"
local connections = require "runtime.tune.workers.connection"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local flags = require "runtime.compat.flags"
local format = require "runtime.tune.formats.clblast_tuner"
local headers = require "runtime.compat.tuner.header"
local parts = require "gen.spec.part"
local phases = require "runtime.compat.tuner.phase"
local refresh_bundles = require "runtime.tune.store.refresh_bundles"
local stores = require "runtime.tune.store.store"
local system = require "native.system"
local target = require "runtime.cli.target"
local tuners = require "runtime.compat.tuner.families"

local NOTICE = [[
* This is Hone. The parameters below are for Hone's kernels: do not send them to CLBlast or its database.
* Programs that use Hone get the winners from their next run.
]]

---@param tuner Tuner
---@return Flag[]
local function flags_of(tuner)
  return collections.append(collections.append(collections.merge(flags.common), tuner.arguments), {
    flags.number("fraction"), flags.integer("runs", tuner.runs, 1), flags.number("max_l2_norm", 1e-4),
    flags.integer("threads", nil, 1), tuner.ck and { name = "ck" } or nil,
  })
end

---@param job TunerJob
---@param phase Phase
---@param device table<string, string|integer>
---@return TunerFile?
local function run_phase(job, phase, device)
  local code, points, incumbent = job.given.precision, phases.run(job, phase)
  local path = ("clblast_%s_%d.json"):format(phase.file or phase.family, code)
  if #points == 0 then return print(("* No configuration passed, so %s is not written\n"):format(path)) end
  local results = collections.map(points, function(point)
    return { kernel = phase.kernel, time = point.ms, parameters = format.parameters(point.values, code) }
  end)
  local header = {
    kernel_family = phase.family, precision = code, arguments = headers.arguments(job, phase), device = device,
  }
  files.write_all { [path] = format.write(header, results) }
  print(("* Wrote %d results to %s\n"):format(#results, path))
  return { header = header, results = results, incumbent = results[collections.index_of(points, incumbent)] }
end

---As with CLBlast, a precision that the device lacks is no failure, so that a script goes on to the next.
---@param name string
---@param given table
local function tune(name, given)
  local tuner, index, texts = tuners[name], flags.device(given)
  local list = type(tuner.phases) == "function" and tuner.phases(given) or tuner.phases --[[@as Phase[] ]]
  local part = errors.check(parts.find(name, flags.precision(given)))
  local session = target.session { device = tostring(index), jobs = given.threads }
  local obstacle = target.obstacle(part.spec, session.device)
  if obstacle then return print("* Unsupported precision, skipping this tuning run: " .. obstacle) end
  session.store = stores.open()
  refresh_bundles()
  system.catch_interrupt()
  local job, device = { session = session, tuner = tuner, part = part, given = given },
    headers.device(session.device, texts)
  local written = collections.map(list, function(phase)
    return not system.interrupted() and run_phase(job, phase, device)
  end)
  if given.ck and written[1] then ck.write_tuning(tuner.ck, written, 2.0 * given.m * given.n * given.k) end
  if system.interrupted() then errors.fail("interrupted; the same command goes on from here") end
end

---@param arguments string[]
---@return integer status
return function(arguments)
  local command = arguments[0]:match("[^/]*$")
  return errors.main(command, function()
    local name = command:match("clblast_tuner_([%w_]+)")
    if not tuners[name] then
      errors.usage("run this as clblast_tuner_NAME, where NAME is one of %s",
        table.concat(collections.keys(tuners), ", "))
    end
    connections.command = { files.absolute("/proc/self/exe") or arguments[0], "--hone-worker" }
    local declared = flags_of(tuners[name])
    local given = flags.parse(command, declared, arguments)
    io.stdout:write(flags.list(declared, given))
    if given.h then return end
    if (given.fraction or 1) < 1 then return print("* -fraction is a divisor, and must be at least 1") end
    io.stdout:write(NOTICE, "\n")
    tune(name, given)
  end)
end
