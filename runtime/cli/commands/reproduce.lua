local collections = require "gen.base.collections"
local common = require("runtime.cli.options").common
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local find_spec = require "runtime.tune.store.find_spec"
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local pools = require "runtime.tune.workers.pool"
local reproduce_program = require "runtime.tune.program.reproduce"
local probes = require "runtime.tune.kernel.probes"
local runners = require "runtime.tune.kernel.runner"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local target = require "runtime.cli.target"
local variants = require "gen.emit.variant"

local SAME_WITHIN = 0.08

---@alias Recorded table a line of `points`, with its experiment's columns

---The device that --device names. Without that option, one with the point's device name, or else the default device.
---@param pool Pool
---@param recorded Recorded
---@param wanted string?
---@return Device
local function choose_device(pool, recorded, wanted)
  local all = devices.list(pool)
  local same = collections.filter(all, function(device)
    return device.identity.name == recorded.device or (device.identity.former or {}).name == recorded.device
  end)[1]
  local device = not wanted and same or devices.choose(all, wanted)[1]
  pool:place_workers { device }
  return device
end

---@param store Store
---@param recorded Recorded
---@param given table
---@return Point
---@return Device
---@return Spec
local function measure_again(store, recorded, given)
  if recorded.device_type == "host" then return reproduce_program(recorded, given) end
  local spec = errors.check(find_spec.spec(store, recorded, given.spec))
  local function must_fit(result, reason)
    return result or errors.fail("the point does not fit %s as it is here: %s", spec.source.path, reason)
  end
  local modes = must_fit(spec:complete_modes(stores.map(recorded.modes)))
  local sizes = must_fit(spec:complete_sizes(stores.map(recorded.sizes)))
  local values = must_fit(spec:configuration(stores.map(recorded.parameters), modes))
  local problem, pool = target.problem(spec, { size = sizes, mode = modes }), pools.new(given.verbose)
  local device = choose_device(pool, recorded, given.device)
  local obstacle = target.obstacle(spec, device)
  if obstacle then errors.fail("%s", obstacle) end
  local time_limit = given.time_limit or tonumber(stores.map(recorded.settings).time_limit)
  local runner = runners.new(spec, device, { time_limit = time_limit })
  local variant = variants.expand(spec, modes, values)
  return pool:run(function(worker)
    local point = runner:measure(worker, runner:timing_trial(problem), variant, 0)
    -- A point that failed then but passes now may have failed in a winner's probes, so run those too.
    local check = point.ms and recorded.status ~= "ok" and probes.check(worker, runner, problem, variant)
    if not check or check.status == "ok" then return point end
    return { values = values, timings = {}, status = check.status, message = check.message }
  end), device, spec
end

---@class Difference
---@field name string
---@field recorded Value?
---@field now Value?

---@param recorded Values
---@param now Values
---@return Difference[]
local function differences(recorded, now)
  return collections.map(collections.keys(collections.merge(recorded, now)), function(name)
    local old, new = recorded[name], now[name] ---@type any, any
    local close = math.type(old) == "float" and math.type(new) and math.abs(new - old) <= SAME_WITHIN * math.abs(old)
    return old ~= new and not close and { name = name, recorded = old, now = new }
  end)
end

---@param recorded Recorded
---@param point Point
---@return Difference[]
local function result_differences(recorded, point)
  return differences(
    collections.merge(stores.map(recorded.figures), { status = recorded.status, time_ms = recorded.time_ms }),
    collections.merge(point.figures, { status = point.status, time_ms = point.ms }))
end

---@param recorded Recorded
---@param device Device
---@return Difference[]
local function platform_differences(recorded, device)
  local names = { "device_type", "vendor", "architecture", "device", "driver", "hone_version" }
  local before, now = stores.map(recorded.platform), collections.merge(device.platform)
  local here = collections.merge(stores.identity_columns(device.identity), {
    driver = device.driver, hone_version = HONE_VERSION,
  })
  for _, name in ipairs(names) do before[name], now[name] = recorded[name], here[name] end
  before.reported_name, now.reported_name = nil, nil -- older experiments lack it, and `device` says as much
  return differences(before, now)
end

---@param recorded Recorded
---@param point Point
---@param spec Spec
---@return { changed: boolean, files: string[], same_variant: boolean }
---@return string
local function spec_differences(recorded, point, spec)
  local changed = collections.map(differences(stores.map(recorded.sources), stores.sources_of(spec)),
    function(difference) return difference.name end)
  local found = {
    changed = recorded.spec_hash ~= spec.hash, files = changed,
    same_variant = recorded.source_hash == point.source_hash,
  }
  if recorded.spec_hash == "" then
    return found, ("the point came from %s; this is %s"):format(recorded.origin, spec.source.path)
  end
  return found, not found.changed and "unchanged"
    or ("changed: %s; %s"):format(changed[1] and table.concat(changed, ", ") or "a spec that it calls, or Hone itself",
      found.same_variant and "the variant is the same" or "the variant differs")
end

---@param value Value?
---@return string
local function legible(value)
  return math.type(value) == "float" and output.number(value --[[@as number]])
    or (value == nil or value == "") and "none" or tostring(value)
end

---@param rows string[][]
---@param label string
---@param found Difference[]
---@param otherwise string
local function add_differences(rows, label, found, otherwise)
  for index, each in ipairs(found) do
    local text = ("%s was %s, and is %s"):format(each.name, legible(each.recorded), legible(each.now))
    rows[#rows + 1] = { index == 1 and label or "", text }
  end
  if #found == 0 then rows[#rows + 1] = { label, otherwise } end
end

---@param status string
---@param ms number?
---@param count integer of the timings
---@return string
local function outcome(status, ms, count)
  return ms and output.speed(nil, ms) .. (count > 1 and (", of %d repetitions"):format(count) or "") or status
end

---@param given table
---@return Report
local function run(given)
  local store = stores.open_to_read()
  local id = store:find("points", given[1]) or errors.fail("there is no point %s; see `hone show --points`", given[1])
  local recorded = store:run(
    "SELECT * FROM points JOIN experiments ON experiment = experiments.id WHERE points.id = :id", { id = id })[1]
  if given.spec and specs.name_of(given.spec) ~= recorded.kernel then
    errors.usage("the point is of %s, and %s is another kernel", recorded.kernel, given.spec)
  end
  local point, device, spec = measure_again(store, recorded, given)
  local result, platform = result_differences(recorded, point), platform_differences(recorded, device)
  local spec_changes, spec_text = spec_differences(recorded, point, spec)
  local rows = {
    { "point", ("%s: %s %s"):format(id, spec.name, forms.describe(point.values)) },
    { "recorded", outcome(recorded.status, recorded.time_ms, #stores.list(recorded.timings_ms)) },
    { "now", outcome(point.status, point.ms, #point.timings) .. (point.message and ": " .. point.message or "") },
  }
  add_differences(rows, "result", result, ("the same, within %.0f%%"):format(100 * SAME_WITHIN))
  add_differences(rows, "platform", platform, "the same")
  rows[#rows + 1] = { "spec", spec_text }
  return {
    text = output.columns(collections.map(rows, function(row) return { row[1], output.printable(row[2]) } end)),
    data = {
      point = id, parameters = output.object(point.values), result = result, platform = platform, spec = spec_changes,
      recorded = { status = recorded.status, time_ms = recorded.time_ms },
      now = { status = point.status, time_ms = point.ms, timings_ms = point.timings, message = point.message },
    },
    failure = recorded.status == "ok" and point.status ~= "ok" and "the point passed then, and fails now" or nil,
  }
end

---@type Command
return {
  summary = "Build and measure a point again, and say what differs",
  operand = "POINT",
  examples = {
    {
      purpose = "Measure one of the points that `hone show --points` lists; put its id in place of POINT",
      line = "hone reproduce POINT",
    },
  },
  options = {
    { name = "spec", value = "FILE", help = "the kernel's spec, if it is not shipped and was not tuned here" },
    collections.merge(common.device, { help = "an index or part of a name (default: the point's, if it is here)" }),
    common.time_limit, common.verbose,
  },
  run = run,
}
