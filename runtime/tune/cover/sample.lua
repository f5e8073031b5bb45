-- The problems that a set of variants is chosen for: a seeded sample of a spec's ranges, or the heaviest of a workload.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local new_random = require "gen.base.random"
local problems = require "runtime.tune.kernel.problem"
local schemas = require "gen.base.schema"

local sample = {}

local DRAWS_FOR_EACH = 200
local MOST_STEPS = { math.huge, math.huge, 8, 1 } -- for each way to round a problem's sizes
local USUAL_SPAN = 16 -- without `ranges`, how far below its default a size goes

---@class SampledShape
---@field problem Problem
---@field work number a rough guess at a call's time
---@field calls number? in a workload

---@class Group problems of one spec in one combination of modes, which therefore share their variants
---@field name string
---@field spec Spec
---@field modes Values
---@field shapes SampledShape[] in the order in which they are given up, the last first
---@field share number of the time
---@field follows Group? one with the same sizes in other modes

---@param spec Spec
---@param modes Values
---@return string
local function name_of(spec, modes)
  return (("%s %s %s"):format(spec.name, spec.precision.name, collections.assignments(modes)):gsub(" $", ""))
end

---A rough guess at a call's time, in seconds.
---@param problem Problem
---@return number
local function work(problem)
  return 1e-5 + (problem:evaluate("flops") or 0) / 1e12 + problem:bytes() / 1e11
end

---@param spec Spec
---@param name any
---@param range any
---@return integer[] least and most
local function checked_range(spec, name, range)
  if not spec.sizes[name] then schemas.fail(spec.source, "ranges", "'%s' is not one of the sizes", name) end
  local least = spec.integers[name] and (spec.integers[name].least or 0) or 1
  range = type(range) == "table" and range or { range, range }
  if #range ~= 2 or math.type(range[1]) ~= "integer" or math.type(range[2]) ~= "integer" or range[1] < least
    or range[1] > range[2] then
    schemas.fail(spec.source, "ranges", "the range of %s must be a whole number or { least, most }, from %d up", name,
      least)
  end
  return range
end

---@param spec Spec
---@return table<string, integer[]>[]
local function ranges_of(spec)
  local usual = {}
  for name, size in pairs(spec.sizes) do
    usual[name] = not spec.integers[name] and { math.max(size // USUAL_SPAN, 1), size } or nil
  end
  local listed = spec.ranges or { usual }
  if #listed == 0 or #listed ~= #collections.keys(listed) then
    schemas.fail(spec.source, "ranges", "'ranges' must be a list, with a table for each kind of problem")
  end
  return collections.map(listed, function(given)
    if type(given) ~= "table" then schemas.fail(spec.source, "ranges", "each of 'ranges' must be a table") end
    local checked = {}
    for name, range in collections.sorted(given) do checked[name] = checked_range(spec, name, range) end
    return checked
  end)
end

---Uniform in the logarithm. A size is rounded to the power of two nearest below a quarter of it, or to `most_step`.
---@param random function
---@param least integer
---@param most integer
---@param most_step number
---@return integer
local function draw_size(random, least, most, most_step)
  local size, step = math.floor((least + 1) * ((most + 2) / (least + 1)) ^ random()) - 1, 1
  while 2 * step <= math.min(size / 4, most_step) do step = 2 * step end
  local rounded = size // step * step
  return math.max(math.min(rounded < least and rounded + step or rounded, most), least)
end

---As in programs, a problem's sizes are all round, or all but one, or multiples of 8, or anything.
---@param spec Spec
---@param ranges table<string, integer[]>
---@param limits table<string, integer> the largest value of some sizes, and the only one of some integers
---@param random function
---@return table<string, integer>
local function draw_sizes(spec, ranges, limits, random)
  local sizes, rounding, names = {}, random(#MOST_STEPS), collections.keys(ranges)
  local odd = rounding == 2 and #names > 1 and names[random(#names)]
  for _, name in ipairs(spec.size_names) do
    local range, values, limit = ranges[name], spec.integers[name], limits[name] or math.maxinteger
    if values and (limits[name] or not range) then
      sizes[name] = limits[name] or values[random(#values)]
    else
      local least, most = table.unpack(range or { spec.sizes[name], spec.sizes[name] })
      if most > limit then least, most = math.max(math.min(least, limit * least // most * 2, limit), 1), limit end
      sizes[name] = draw_size(random, least, most, name == odd and 1 or MOST_STEPS[rounding])
    end
  end
  return sizes
end

---@class SampleOptions
---@field count integer of problems in each group
---@field seed integer
---@field limits table<string, integer>
---@field modes Values those that are fixed

---Distinct legal problems, from each of the ranges in turn. The smallest come first.
---@param spec Spec
---@param modes Values
---@param options SampleOptions
---@return Problem[]
local function draw(spec, modes, options)
  local all_ranges, random, drawn, work_of = ranges_of(spec), new_random(options.seed), {}, {}
  local seen, turn = {}, 0
  for attempt = 1, DRAWS_FOR_EACH * options.count do
    local sizes = draw_sizes(spec, all_ranges[turn % #all_ranges + 1], options.limits, random)
    local problem = problems.new(spec, sizes, modes)
    local is_new = not seen[problem:text()] and problem:is_legal()
    if is_new then seen[problem:text()], work_of[problem], drawn[#drawn + 1] = true, work(problem), problem end
    if is_new or attempt % DRAWS_FOR_EACH == 0 then turn = turn + 1 end
    if #drawn == options.count then break end
  end
  table.sort(drawn, function(a, b)
    return work_of[a] < work_of[b] or work_of[a] == work_of[b] and a:text() < b:text()
  end)
  return drawn
end

---A group for each combination of modes. The first gets the most time, as the others start from its variants.
---@param spec Spec
---@param options SampleOptions
---@return Group[]
function sample.of_spec(spec, options)
  local groups = {}
  for _, modes in ipairs(spec:all_modes()) do
    local wanted = collections.assignments(collections.merge(modes, options.modes)) == collections.assignments(modes)
    local drawn = wanted and draw(spec, modes, options) or {}
    groups[#groups + 1] = drawn[1] and {
      name = name_of(spec, modes), spec = spec, modes = modes, share = groups[1] and 1 or 3, follows = groups[1],
      shapes = collections.map(drawn, function(problem) return { problem = problem, work = work(problem) } end),
    }
  end
  if #groups == 0 then
    errors.fail("%s: no legal problem was found in the spec's ranges; give it 'ranges', or use --workload",
      schemas.locate(spec.source, "ranges"))
  end
  return groups
end

---The problems of a workload that seem to take the most time, and so the heaviest group first.
---@param shapes Shape[]
---@param count integer of problems in each group
---@return Group[]
function sample.of_workload(shapes, count)
  local load, groups, by_name = {}, {}, {}
  for _, shape in ipairs(shapes) do load[shape] = shape.calls * work(shape.problem) end
  table.sort(shapes, function(a, b) return load[a] > load[b] end)
  for _, shape in ipairs(shapes) do
    local spec, modes = shape.problem.spec, shape.problem.modes
    local name = name_of(spec, modes)
    if not by_name[name] then
      -- Even a light group needs time to build and check its variants.
      by_name[name] = { name = name, spec = spec, modes = modes, shapes = {}, share = load[shapes[1]] / 4 }
      table.insert(groups, by_name[name])
    end
    local group = by_name[name]
    if #group.shapes < count then
      table.insert(group.shapes, { problem = shape.problem, calls = shape.calls, work = work(shape.problem) })
      group.share = group.share + load[shape]
    end
  end
  return groups
end

return sample
