-- Plans: runs a form's `launch` with symbolic sizes, and turns the steps it returns into data for the library.
local argument = require "gen.plan.argument"
local buffer_view = require "gen.plan.buffer_view"
local collections = require "gen.base.collections"
local elements = require "gen.number.element"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local image = require "gen.plan.image"
local launch_value = require "gen.plan.launch_value"
local passes = require "gen.plan.passes"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local sexpr = require "gen.base.sexpr"
local struct = require "gen.number.struct"

local plan = {}

local words = expression.vocabulary
local MAX_LOCALS, INT_MAX = 24, (1 << 31) - 1
local MAX_WIDENED, MAX_WIDENED_BYTES = 4, 32
local LARGEST_PIXEL = 16
local Call, Repeat = {}, {}

---The facts of the device that Hone 0.1 had, and finds by their position.
plan.POSITIONAL_FACTS = { "group_size", "local_bytes", "units", "vector_bytes", "sm" }

---All that the library knows of the device.
plan.DEVICE_FACTS = collections.append(collections.merge(plan.POSITIONAL_FACTS), {
  "gfx", "intel", "adreno", "mali", "apple", "group_x", "group_y", "group_z", "min_sub_group", "max_sub_group",
  "image_width", "image_height", "image_buffer", "slow_fma", "is_gpu", "fast_double", "tensor_cores",
})

---Every kernel of an extension also gets the arguments that it adds, under names that its parent cannot be using.
plan.EXTRA_PREFIX = "extra_"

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

---The values of a spec's slots for a call: its sizes, then each scalar, and four for each buffer.
---@param callee Spec
---@param lookup fun(name: string): any
---@param pass_scalar? fun(given: Expression, element: Element): any
---@return any[]
function plan.slot_values(callee, lookup, pass_scalar)
  local values = collections.map(callee.size_names, function(name)
    return expression.of(lookup(name) or callee.sizes[name])
  end)
  for _, each in ipairs(callee.arguments) do
    local given, element = lookup(each.name), each:element(callee.precision)
    if each.kind == "scalar" then
      if not (type(given) == "number" or expression.is_scalar(given)) then
        errors.at_caller("%s needs a scalar or a number for %s", callee.name, each.name)
      end
      values[#values + 1] = type(given) == "number" and element:encode(given)
        or pass_scalar and pass_scalar(given, element) or given
    else
      if not buffer_view.is(given) or given.is_local or given.pixel_type or given.image ~= each.image then
        errors.at_caller("%s needs %s for %s", callee.name, each.image and "an " .. each.image or "a buffer", each.name)
      end
      if given.element.word.opencl ~= element.word.opencl or given.element.bytes ~= element.bytes then
        errors.at_caller("%s holds another type than %s takes for %s", given.name, callee.name, each.name)
      end
      if each.access ~= "in" and not given.writable then
        errors.at_caller("%s would write to %s", callee.name, given.name)
      end
      collections.append(values, { sexpr.symbol(given.name) })
      collections.append(values, collections.map({ given.offset, given.ld, given.stride }, expression.of))
      if each.inner and not given.outer_stride then
        errors.at_caller("%s needs a tensor for %s: give it an 'outer_stride'", callee.name, each.name)
      end
      values[#values + 1] = each.inner and expression.of(given.outer_stride)
    end
  end
  return values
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

---@param kind string
---@param extents Expression[]
function Planner:need_image(kind, extents)
  local device = self.s.device
  local limits = kind == "image1d_buffer" and { device.image_buffer }
    or { device.image_width, kind:find("^image2d") and device.image_height or nil }
  for axis, limit in ipairs(limits) do
    self:need(words.at_most(words.max(extents[axis], 1), limit),
      ("an %s that is %s pixels %s"):format(kind, extents[axis], axis == 1 and "wide" or "high"))
  end
end

---@param name string
---@param view View an image, or a buffer `as_image`
---@param memory any[] the node that would pass it as a buffer
---@return { [1]: string, [2]: any[] }
function Planner:pass_image(name, view, memory)
  local kind, pixel, width = view.image or "image1d_buffer", view.element, nil
  if view.pixel_type then
    pixel = view.pixel_type == true and elements.new(pixel.opencl, pixel.word, { lanes = 4 })
      or argument.vocabulary.typed(argument.vocabulary.scalar(name), view.pixel_type):element(self.spec.precision)
    width, self.viewed[view.name] = words.ceil_div(view.scratch_size * view.element.bytes, pixel.bytes), true
  end
  self:need_image(kind, width and { width } or view.extents --[[@as Expression[] ]])
  local access = not view.writable and "read_only" or view.is_read and "read_write" or "write_only"
  return { ("%s %s_t %s"):format(access, kind, name), { "image", memory, image.pixels(kind, pixel), width } }
end

---The kernel's parameters for one value, each as its declaration and its node.
---@param name string
---@param value any
---@return { [1]: string, [2]: any[] }[]
function Planner:pass(name, value)
  local function integer(called, amount)
    return { ("const %s %s"):format(self.index, called), { self.index, expression.of(amount) } }
  end
  if type(value) == "number" and expression.is_real(value) then
    value = launch_value.new(value, elements.named("float") --[[@as Element]])
  end
  if launch_value.is(value) then return { { ("const %s %s"):format(value.opencl, name), value.node(name) } } end
  if not buffer_view.is(self:note_scratch(value)) then
    local element = self:scalar_element(value)
    if not element then return { integer(name, value) } end
    return { { ("const %s %s"):format(element.opencl, name), { "scalar", value, element.bytes } } }
  end
  if value.is_local then
    local bytes = value.scratch_size * value.element.bytes
    return { { ("local %s *%s"):format(value.element.opencl, name), { "local", bytes } } }
  end
  local companions = argument.companions(name, value.kind)
  local pointer = ("global %s%s *%s%s"):format(value.writable and "" or "const ", value.element.opencl,
    value.may_alias and "" or "restrict ", name)
  local memory = { value.writable and not value.scratch_size and "output" or "buffer", sexpr.symbol(value.name) }
  local passed = { (value.image or value.pixel_type) and self:pass_image(name, value, memory) or { pointer, memory } }
  if value.image then return passed end
  if value.kind ~= "array" or value.offset ~= 0 then table.insert(passed, integer(companions.offset, value.offset)) end
  if value.kind ~= "array" then table.insert(passed, integer(companions.ld, value.ld)) end
  if value.batched then table.insert(passed, integer(companions.stride, value.stride)) end
  if value.outer_stride then table.insert(passed, integer(argument.outer_stride(name), value.outer_stride)) end
  return passed
end

---An entry in a launch's `arguments`: a name from the problem, a view, or `{ name = value }`.
---@param item any
---@return string name
---@return any value
function Planner:resolve(item)
  if type(item) == "string" then return item, self.s[item] end
  if (buffer_view.is(item) or launch_value.is(item)) and item.name then return item.name, item end
  if launch_value.is(item) then return "value", item end
  local name, value = next(type(item) == "table" and not getmetatable(item) and item or {})
  if not schemas.is_identifier(name) or next(item, name) then
    errors.at_caller("a kernel's argument is a name, a buffer or { name = value }")
  end
  return tostring(name), value
end

---@param name string
---@param group Expression[]
---@param declarations string[] one for each argument, with its companions
function Planner:declare_kernel(name, group, declarations)
  local fixed = #collections.filter(group, expression.is_symbolic) == 0
  local attribute = fixed and ("__attribute__((reqd_work_group_size(%d, %d, %d)))\n"):format(group[1], group[2] or 1,
    group[3] or 1)
  local lines = {}
  for _, declaration in ipairs(declarations) do
    local joined = lines[#lines] and lines[#lines] .. ", " .. declaration
    if joined and #joined <= 80 and not joined:find("*", 1, true) then
      lines[#lines] = joined
    else
      lines[#lines + 1] = declaration
    end
  end
  local signature = ("%skernel void %s(\n    %s)"):format(attribute or "", name, table.concat(lines, ",\n    "))
  if not self.is_plain and (self.signatures[name] or signature) ~= signature then
    errors.at_caller("the kernel %s is launched with two different groups or lists of arguments; a template's kernel "
      .. "has one signature, so name other buffers as in { from = buffer:read_only() }", name)
  end
  self.signatures[name] = signature
end

local launch_schema = {
  kernel = "string?", group = "table", groups = "table", arguments = "table?", local_bytes = "number?",
}

---@param step table
---@return any[]
function Planner:launch(step)
  local problem = schemas.mismatch(step, launch_schema, "a launch")
  if problem then errors.at_caller("%s", problem) end
  local group, groups = collections.map(step.group, expression.of), collections.map(step.groups, expression.of)
  if #group ~= #groups or #group < 1 or #group > 3 then
    errors.at_caller("'group' and 'groups' need the same 1 to 3 dimensions")
  end
  local size = group[1] * (group[2] or 1) * (group[3] or 1)
  if size ~= 1 then self:need(words.at_most(size, self.s.device.group_size), ("work-groups of %s"):format(size)) end
  table.insert(self.groups, group)
  local nodes, declarations = { "arguments" }, {}
  local items = step.arguments or collections.map(self.passed, function(item)
    return self.modes[item] == nil and (item.name or item)
  end)
  local extras = collections.map(self.spec.extension and self.spec.extension.added or {}, function(item)
    return { [plan.EXTRA_PREFIX .. (item.name or item)] = self.s[item.name or item] }
  end)
  for _, item in ipairs(collections.append(collections.merge(items), extras)) do
    local passed = self:pass(self:resolve(item))
    declarations[#declarations + 1] = table.concat(collections.map(passed, function(each) return each[1] end), ", ")
    collections.append(nodes, collections.map(passed, function(each) return each[2] end))
  end
  local bytes = expression.of(step.local_bytes or 0)
  for _, node in ipairs(nodes) do bytes = bytes + (node[1] == "local" and node[2] or 0) end
  if bytes ~= 0 then
    self:need(words.at_most(bytes, self.s.device.local_bytes), ("%s bytes of local memory"):format(bytes))
  end
  local name = step.kernel or self.base.name
  self:declare_kernel(name, group, declarations)
  return { "launch", name, sexpr.list("group", group), sexpr.list("groups", groups), nodes }
end

---@param step table
---@return any[]
function Planner:call(step)
  local callee = step.name == self.spec.name and self.spec or self.spec.callees[step.name]
  if not callee then errors.at_caller("'%s' must be listed in the spec's 'calls'", step.name) end
  local given_modes = {}
  for name, value in collections.sorted(step.given) do
    if callee.declared_modes[name] then
      given_modes[name] = value
    elseif not collections.index_of(collections.map(callee.signature, function(item) return item.name or item end),
      name) then
      errors.at_caller("%s has no argument '%s'", callee.name, name)
    end
  end
  local modes, reason = callee:complete_modes(given_modes)
  if not modes then errors.at_caller("%s", reason) end
  local widened = 0
  local function pass_scalar(given, wanted) -- a real one gains zeros for its other parts
    local own = self:scalar_element(given)
    if not (own and own.parts == 1 and wanted.parts > 1 and own.word == wanted.word) then return nil end
    widened = widened + 1
    if widened > MAX_WIDENED or wanted.bytes > MAX_WIDENED_BYTES then
      errors.at_caller("a call can widen at most %d real scalars, to at most %d bytes", MAX_WIDENED, MAX_WIDENED_BYTES)
    end
    return { "widen", given, own.bytes }
  end
  local values = plan.slot_values(callee, function(name) return self:note_scratch(step.given[name]) end, pass_scalar)
  return { "call", callee.name, collections.assignments(modes), sexpr.list("arguments", values) }
end

---@param steps any a step, `false`, or a list of them, nested in any way
---@param nodes any[] gains a node for each step
---@param depth integer of loops
---@return any[] nodes
function Planner:add_steps(steps, nodes, depth)
  if getmetatable(steps) == Call then
    nodes[#nodes + 1] = errors.with_location(steps.where or self.launch_function, nil, self.call, self, steps)
  elseif getmetatable(steps) == Repeat then
    local counter = expression.symbol("loop." .. depth)
    if not collections.index_of(self.locals, counter.name) then self:add_local(counter.name) end
    nodes[#nodes + 1] = steps.count ~= 0
      and self:add_steps(steps.body(counter), { "repeat", counter, steps.count }, depth + 1) or nil
  elseif type(steps) == "table" and steps[1] == nil and next(steps) then
    nodes[#nodes + 1] = self:launch(steps)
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
  if self.viewed[buffer.name] then bytes = words.round_up(bytes, LARGEST_PIXEL) end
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
