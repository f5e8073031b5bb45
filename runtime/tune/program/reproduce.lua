-- Measuring one configuration of a program again. Nothing is stored.
local build_areas = require "runtime.tune.program.build_area"
local describe_host = require "runtime.tune.program.host"
local errors = require "gen.base.errors"
local experiments = require "runtime.tune.program.experiment"
local programs = require "runtime.tune.program.spec"
local stores = require "runtime.tune.store.store"
local system = require "native.system"

---@param recorded Recorded
---@param given { spec: string?, time_limit: number? }
---@return ProgramPoint
---@return Device
---@return Spec
return function(recorded, given)
  -- A path that came in another's store is not to be run.
  local spec_file = given.spec or recorded.origin == "" and recorded.spec_file
    or errors.fail("the program %s was not tuned here; give its spec with --spec", recorded.kernel)
  local program = programs.find(spec_file) or errors.fail("%s: there is no program's spec here", spec_file)
  local values = errors.check(program.form:complete(stores.map(recorded.parameters)))
  system.catch_interrupt()
  local build_area <close> = build_areas.open(function() end, function(text) io.stderr:write("hone: ", text, "\n") end)
  local usual_limit = 10 + (recorded.time_ms or 0) / 100
  local time_limit = given.time_limit or stores.map(recorded.settings).time_limit or usual_limit
  local settings = { objective = "time_ms", cold = true, time_limit = time_limit }
  local experiment = experiments.new {
    program = program, build_area = build_area, device = describe_host(program, build_area, values), width = 1,
    method = { strategy = "", seed = 0, settings = settings },
  }
  local batch <close> = experiment:build { values }
  local point = batch and experiment:measure(batch[1]) or errors.fail("interrupted")
  return point, experiment.device, experiment.problem.spec
end
