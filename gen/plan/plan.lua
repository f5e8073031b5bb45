-- Plans: runs a form's `launch` with symbolic sizes, and turns the steps it returns into data for the library.
local buffer_view = require "gen.plan.buffer_view"
local call_step = require "gen.plan.call_step"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local image = require "gen.plan.image"
local launch_step = require "gen.plan.launch_step"
local launch_value = require "gen.plan.launch_value"
local passes = require "gen.plan.passes"
local sandbox = require "gen.base.sandbox"
local sexpr = require "gen.base.sexpr"
local struct = require "gen.number.struct"

local plan = {}

local words = expression.vocabulary
local MAX_LOCALS, INT_MAX = 24, (1 << 31) - 1
local LARGEST_PIXEL = 16
local Call, Repeat = {}, {}

---The facts of the device that Hone 0.1 had, and finds by their position.
plan.POSITIONAL_FACTS = { "group_size", "local_bytes", "units", "vector_bytes", "sm" }

---All that the library knows of the device.
plan.DEVICE_FACTS = collections.append(collections.merge(plan.POSITIONAL_FACTS), {
  "gfx", "intel", "adreno", "mali", "apple", "group_x", "group_y", "group_z", "min_sub_group", "max_sub_group",
  "image_width", "image_height", "image_buffer", "slow_fma", "is_gpu", "fast_double", "tensor_cores",
})

local loops = {
  times = function(count, body) return setmetatable({ count = expression.of(count), body = body }, Repeat) end,
  when = function(condition, steps)
    return setmetatable({ count = words.choose(condition, 1, 0), body = function() return steps end }, Repeat)
  end,
}

---The words that Hone 0.1 did not have.
plan.newer_vocabulary = collections.merge(image.vocabulary, {
  struct = struct, passes = passes(loops), sampler = launch_value.sampler,
  sqrt = expression.sqrt, ceil_log = expression.ceil_log,
})

---@param precision Precision
---@return table<string, function>
function plan.vocabulary(precision)
  return {
    typed = launch_value.typed_in(precision), times = loops.times, when = loops.when,
    scratch = function(buffer) return buffer_view.of_scratch(buffer, precision) end,
    local_memory = function(buffer) return buffer_view.of_scratch(buffer, precision):with { is_local = true } end,
    call = function(name, given)
      return setmetatable({ name = name, given = given, where = errors.caller() }, Call)
    end,
    need = function(condition, text) return { condition = expression.condition(condition), text = text } end,
  }
end

---@param spec Spec
---@param modes Values
---@return table
local function make_symbolic_problem(spec, modes)
  local problem, device = collections.merge(modes), {}
  for _, name in ipairs(plan.DEVICE_FACTS) do device[name] = expression.symbol("device." .. name) end
  for name in pairs(spec.sizes) do problem[name] = expression.symbol(name) end
  for _, each in ipairs(spec.arguments) do
    problem[each.name] = each.kind == "scalar" and expression.scalar(each.name)
      or buffer_view.of_argument(each, spec.precision)
  end
  for _, each in ipairs(spec.samplers) do problem[each.name] = each end
  for _, each in ipairs(spec.arguments) do
    if each.in_place then problem[each.name].may_alias, problem[each.in_place].may_alias = true, true end
  end
  problem.overrides_hook = problem.overrides_hook or function(name)
    return spec.extension ~= nil and spec.extension.hooks[name] ~= nil
  end
  problem.device = sandbox.strict(device, "fact of the device")
  local s = sandbox.strict(problem, "size, mode or argument")
  for _, each in ipairs(spec.arguments) do
    if each.kind ~= "scalar" then problem[each.name].extents = { each:shape(s) } end
    if each.inner then problem[each.name].inner = each:batch_shape(s) end
  end
  return s
end

---@type table<Spec, table<string, table>>
local symbolic_problems = setmetatable({}, { __mode = "k" })

---The problem as a spec's functions see it at generation: modes are known, and all else is a symbol.
---@param spec Spec
---@param modes Values
---@return table
function plan.symbolic_problem(spec, modes)
  local made, key = symbolic_problems[spec] or {}, collections.assignments(modes)
  symbolic_problems[spec], made[key] = made, made[key] or make_symbolic_problem(spec, modes)
  return made[key]
end

---Lua's `==` is quietly false for a symbol. That shows where a condition that can never hold does hold at the
---default problem.
---@param spec Spec
---@param s table the problem in symbols
---@param condition fun(s: table): any
function plan.check_not_folded(spec, s, condition)
  local numeric = sandbox.strict(collections.merge(s, spec.sizes), "size, mode or argument")
  if expression.condition(condition(s)) == 0 and expression.condition(condition(numeric)) == 1 then
    errors.at_caller("sizes are not known yet, so == cannot compare them: use equal or multiple")
  end
end

---@class Planner
---@field spec Spec
---@field base Spec the one that its forms were written for
---@field modes Values
---@field s table
---@field passed any[] what a kernel gets by default
---@field index string the OpenCL type of sizes and offsets
---@field launch_function function blamed for a step whose own line a tail call has hidden
---@field locals string[] names of scratch buffers and loop counters
---@field scratch table<string, View>
---@field needs any[][]
---@field signatures table<string, string>
---@field is_plain boolean? whether the source declares its kernels itself
---@field viewed table<string, boolean> the scratch buffers that are read as images
---@field groups Expression[][]
local Planner = {}
Planner.__index = Planner

---@param condition Expression|boolean
---@param text string?
function Planner:need(condition, text)
  condition = expression.condition(condition)
  if type(condition) == "number" and condition ~= 0 then return end
  text = text or condition == 0 and "other parameters" or tostring(condition)
  if #collections.filter(self.needs, function(known)
    return known[2] == text and tostring(known[3]) == tostring(condition)
  end) == 0 then
    table.insert(self.needs, { "need", text, condition })
  end
end

---@param name string
function Planner:add_local(name)
  if pcall(function() return self.s[name] end) then
    errors.at_caller("the scratch buffer '%s' has the name of an argument", name)
  end
  if #self.locals == MAX_LOCALS then
    errors.at_caller("a plan is limited to %d scratch buffers and loops", MAX_LOCALS)
  end
  table.insert(self.locals, name)
end

---@param given any
---@return any given
function Planner:note_scratch(given)
  if not (buffer_view.is(given) and given.scratch_size) or given.is_local then return given end
  local known = self.scratch[given.name]
  if not known then
    self:add_local(given.name)
    self.scratch[given.name] = given
  elseif tostring(known.scratch_size) ~= tostring(given.scratch_size) then
    errors.at_caller("two scratch buffers are called '%s'", given.name)
  end
  return given
end

---@param value any
---@return Element? element its type, if it is one of the spec's scalars
function Planner:scalar_element(value)
  local scalar = collections.filter(self.spec.arguments, function(each)
    return each.kind == "scalar" and self.s[each.name] == value
  end)[1]
  return scalar and scalar:element(self.spec.precision)
end

---@param steps any a step, `false`, or a list of them, nested in any way
---@param nodes any[] gains a node for each step
---@param depth integer of loops
---@return any[] nodes
function Planner:add_steps(steps, nodes, depth)
  if getmetatable(steps) == Call then
    nodes[#nodes + 1] = errors.with_location(steps.where or self.launch_function, nil, call_step.node, self, steps)
  elseif getmetatable(steps) == Repeat then
    local counter = expression.symbol("loop." .. depth)
    if not collections.index_of(self.locals, counter.name) then self:add_local(counter.name) end
    nodes[#nodes + 1] = steps.count ~= 0
      and self:add_steps(steps.body(counter), { "repeat", counter, steps.count }, depth + 1) or nil
  elseif type(steps) == "table" and steps[1] == nil and next(steps) then
    nodes[#nodes + 1] = launch_step.node(self, steps)
  elseif type(steps) == "table" then
    for _, step in ipairs(steps) do self:add_steps(step, nodes, depth) end
  elseif steps ~= false then
    errors.at_caller("'launch' must return a step or a list of steps, not %s", steps)
  end
  return nodes
end

---With `int` indices, the last element of every buffer must be within their reach.
function Planner:need_short_indices()
  for _, buffer in ipairs(self.spec.arguments) do
    if buffer.kind ~= "scalar" and not buffer.image then
      local given = self.s[buffer.name]
      local rows, columns, batches = table.unpack(given.extents)
      local outer = 1 ---@type Expression
      if buffer.inner then batches, outer = buffer:batch_shape(self.s) end
      local reach = given.offset + rows + (columns - 1) * words.max(given.ld, 0) + (batches - 1) * given.stride
        + (outer - 1) * (given.outer_stride or 0)
      self:need(words.at_most(reach, INT_MAX), buffer.name .. " to end below element 2^31")
    end
  end
end

---@param buffer View
---@return any[]
function Planner:scratch_node(buffer)
  local name, bytes = sexpr.symbol(buffer.name), buffer.scratch_size * buffer.element.bytes
  if buffer.image then
    return { "image", name, image.pixels(buffer.image, buffer.element), table.unpack(buffer.extents) }
  end
  if self.viewed[buffer.name] then bytes = words.round_up(bytes, LARGEST_PIXEL) --[[@as integer]] end
  return { buffer.is_counters and "counters" or "bytes", name, bytes }
end

---@param form Form
---@param p table
---@param s table
---@return { condition: Expression, text: string? }[]
function plan.declared_needs(form, p, s)
  return collections.map(form.needs and form.needs(p, s) or {}, function(need)
    return type(need) == "table" and need.condition and need or { condition = expression.condition(need) }
  end)
end

---@class Plan
---@field fields any[][] for the library
---@field needs any[][] each is "need", its text and its condition
---@field signatures table<string, string> of each kernel, in OpenCL
---@field groups Expression[][] the shape of each launch's work-group

---@param spec Spec
---@param form Form
---@param p table the parameters and modes
---@param modes Values
---@return Plan
function plan.build(spec, form, p, modes)
  local base = spec.extension and spec.extension.base or spec
  local self = setmetatable({
    spec = spec, modes = modes, s = plan.symbolic_problem(spec, modes), index = form.index or spec.index,
    launch_function = form.launch, locals = {}, scratch = {}, needs = {}, signatures = {},
    base = base, is_plain = form.plain ~= nil, viewed = {}, groups = {},
    passed = form.plain and base.listed or collections.append(collections.merge(base.signature), base.samplers),
  }, Planner)
  errors.with_location(form.needs or form.launch, nil, function()
    for index, each in ipairs(plan.declared_needs(form, p, self.s)) do
      if each.condition == 0 then
        plan.check_not_folded(spec, self.s, function(s) return plan.declared_needs(form, p, s)[index].condition end)
      end
      self:need(each.condition, each.text)
    end
  end)
  local steps = errors.with_location(form.launch, nil, function()
    return self:add_steps(form.launch(p, self.s), { "steps" }, 0)
  end)
  if self.index == "int" then self:need_short_indices() end
  local scratch = {}
  for _, buffer in collections.sorted(self.scratch) do scratch[#scratch + 1] = self:scratch_node(buffer) end
  local locals = sexpr.list("locals", collections.map(self.locals, sexpr.symbol))
  local fields = { locals, sexpr.list("needs", self.needs), sexpr.list("scratch", scratch), steps }
  return { fields = fields, needs = self.needs, signatures = self.signatures, groups = self.groups }
end

return plan
