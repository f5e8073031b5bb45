local collections = require "gen.base.collections"
local cover = require "runtime.tune.cover.cover"
local errors = require "gen.base.errors"
local forms = require "gen.spec.form"
local options = require "runtime.cli.options"
local output = require "runtime.cli.output"
local parts = require "gen.spec.part"
local progress = require "runtime.cli.progress"
local sample = require "runtime.tune.cover.sample"
local stores = require "runtime.tune.store.store"
local strategies = require "runtime.tune.search.strategy"
local system = require "native.system"
local target = require "runtime.cli.target"
local workload = require "runtime.cli.tune.workload"

local common = options.common
local SECONDS_FOR_EACH, PROBLEMS, VARIANTS = 120, 48, 12

---The settings that the user gave, as the spec spells them.
---@param given Values?
---@param complete Values?
---@param reason string? why they do not fit the spec
---@return table
local function only_given(given, complete, reason)
  local settings, all = {}, target.usable(complete, reason)
  for name in pairs(given or {}) do settings[name] = all[name] end
  return settings
end

---@param given table
---@return Group[]
local function sampled_groups(given)
  local groups, lacking = {}, nil
  for _, precision in ipairs(target.precisions(given)) do
    local part, reason = parts.find(given[1], precision)
    lacking = lacking or reason
    if part then
      given.set = collections.merge(part.pinned, given.set)
      collections.append(groups, sample.of_spec(part.spec, {
        count = given.problems or PROBLEMS, seed = given.seed or 1,
        limits = only_given(given.size, part.spec:complete_sizes(given.size or {})),
        modes = only_given(given.mode, part.spec:complete_modes(given.mode or {})),
      }))
    end
  end
  if #groups == 0 then errors.fail("%s", lacking) end
  return groups
end

---@param done Cover
---@return number the geometric mean of the gains, weighted as the problems are
local function gain_of(done)
  local sum, weight = 0, 0
  for _, each in ipairs(done.placings) do
    if each.before_ms then
      sum, weight = sum + each.demand.weight * math.log(each.before_ms / each.after_ms), weight + each.demand.weight
    end
  end
  return weight > 0 and math.exp(sum / weight) or 1
end

---@param done Cover
---@return string
local function describe(done)
  local lines = collections.map(done.members, function(member)
    local note = member.is_kept and " (an incumbent that the set could not match)" or ""
    return {
      "  " .. member.rows, member.fit and ("%.0f%%"):format(100 * member.fit.error) or "",
      forms.describe(member.values) .. note,
    }
  end)
  return ("%s: timed %d of %d problems; the %d with rows are now %.2f times as fast\n"):format(done.group.name,
      #done.demands, #done.group.shapes, #done.placings, gain_of(done))
    .. ("  The set has %.2f of the speed of the best of %d contenders at each problem.\n"):format(done.of_best,
      done.contenders)
    .. output.columns(collections.append({ { "  rows", "cost's error", "variant" } }, lines))
end

---@param done Cover
---@return table
local function summarise(done)
  local placed = {}
  for _, placing in ipairs(done.placings) do placed[placing.demand] = placing end
  return {
    kernel = done.group.spec.name, precision = done.group.spec.precision.name, modes = output.object(done.group.modes),
    gain = gain_of(done), of_best = done.of_best, contenders = done.contenders, evaluations = done.evaluations,
    variants = collections.map(done.members, function(member)
      return {
        parameters = output.object(member.values), rows = member.rows, kept = member.is_kept,
        weights = (member.fit or {}).weights, cost_error = (member.fit or {}).error, checks = member.check.summary,
      }
    end),
    problems = collections.map(done.demands, function(demand)
      local placing = placed[demand] or {}
      return {
        sizes = output.object(demand.problem.sizes), before_ms = placing.before_ms or demand.incumbent.ms,
        after_ms = placing.after_ms, parameters = placing.name and output.object(forms.parse(placing.name)),
        contenders_ms = output.object(demand.times),
      }
    end),
  }
end

---@param given table
---@param groups Group[]
---@return CoverRequest
local function read_request(given, groups)
  local leaders = collections.filter(groups, function(group) return not group.follows end)
  return {
    strategy = strategies.load(strategies.DEFAULT), seed = given.seed or 1, pinned = given.set or {}, siblings = false,
    evaluations = given.evals or math.huge, most_variants = given.variants or VARIANTS,
    seconds = given.time or SECONDS_FOR_EACH * (given.workload and 1 or #leaders),
    time_limit = given.time_limit, tags = given.tag,
  }
end

---@param given table
---@return Report
local function run(given)
  if not (given[1] or given.workload) then
    errors.usage("cover needs a KERNEL or --workload; see `hone cover --help`")
  end
  local all = given.workload and sample.of_workload(workload.read(given), given.problems or PROBLEMS)
    or sampled_groups(given)
  local session = collections.merge(target.session(given), { store = stores.open() })
  local groups = collections.filter(all, function(group) return not target.obstacle(group.spec, session.device) end)
  if #groups == 0 then errors.fail("%s", target.obstacle(all[1].spec, session.device)) end
  local shown <close> = progress.new()
  session.pool.on_tick = function() shown:tick() end
  session.pool.on_warning = function(text) shown:say("hone: " .. text) end
  system.catch_interrupt()
  local covers = cover.run(session, groups, read_request(given, groups), shown)

  local covered = collections.map(covers, function(done) return done.group end)
  local left_out = collections.map(all, function(group)
    return not collections.index_of(covered, group) and ("%s: %s"):format(group.name,
      target.obstacle(group.spec, session.device) or "not reached; run again with more time")
  end)
  local failed = collections.filter(covers, function(done) return #done.placings == 0 end)[1]
  return {
    text = table.concat(collections.map(covers, describe)) .. table.concat(left_out, "\n")
      .. (left_out[1] and "\n" or ""),
    data = { groups = collections.map(covers, summarise), left_out = left_out, interrupted = system.interrupted() },
    failure = failed and failed.group.name .. ": no configuration passed",
  }
end

---@type Command
return {
  summary = "Choose the few variants that together are fastest over many problems, and have programs use them",
  operand = "[KERNEL]",
  examples = {
    { purpose = "Tune SGEMM at all sizes on a new device", line = "hone cover xgemm --time 5m" },
    { purpose = "Choose four variants for what a program calls", line = "hone cover --workload trace --variants 4" },
  },
  options = {
    collections.merge(common.precision, {
      value = "P,...|all", help = "names such as single, codes such as 32, or files (default: single)",
    }),
    collections.merge(common.size, { help = "the largest sizes to draw" }),
    collections.merge(common.mode, { help = "only these modes (default: all)" }),
    common.set,
    {
      name = "variants", value = "N", read = options.integer(1),
      help = ("choose at most this many in each combination of modes (default: %d)"):format(VARIANTS),
    },
    {
      name = "problems", value = "N", read = options.integer(1),
      help = ("take this many in each combination of modes (default: %d)"):format(PROBLEMS),
    },
    { name = "workload", value = "FILE", help = "take the problems from a trace or a list of shapes" },
    { name = "time", value = "T", read = options.duration, help = "take about this long (default: 2m a precision)" },
    {
      name = "evals", value = "N", read = options.integer(0),
      help = "search at most this many configurations at a problem; with 0, choose among the known ones",
    },
    { name = "tag", value = "A,B", help = "label the experiments, for `hone show --tag`", read = options.words },
    common.device, common.launcher, common.seed, common.jobs, common.time_limit, common.verbose,
  },
  run = run,
}
