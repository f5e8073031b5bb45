-- A plan's launches: what each passes to its kernel, what that needs of the device, and the kernel's signature.
local argument = require "gen.plan.argument"
local buffer_view = require "gen.plan.buffer_view"
local collections = require "gen.base.collections"
local elements = require "gen.number.element"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local image = require "gen.plan.image"
local launch_value = require "gen.plan.launch_value"
local schemas = require "gen.base.schema"
local sexpr = require "gen.base.sexpr"

local launch_step = {}

local words = expression.vocabulary

---Every kernel of an extension also gets the arguments that it adds, under names that its parent cannot be using.
launch_step.EXTRA_PREFIX = "extra_"

---@param planner Planner
---@param kind string
---@param extents Expression[]
local function need_image(planner, kind, extents)
  local device = planner.s.device
  local limits = kind == "image1d_buffer" and { device.image_buffer }
    or { device.image_width, kind:find("^image2d") and device.image_height or nil }
  for axis, limit in ipairs(limits) do
    planner:need(words.at_most(words.max(extents[axis], 1), limit),
      ("an %s that is %s pixels %s"):format(kind, extents[axis], axis == 1 and "wide" or "high"))
  end
end

---@param planner Planner
---@param name string
---@param view View an image, or a buffer `as_image`
---@param memory any[] the node that would pass it as a buffer
---@return { [1]: string, [2]: any[] }
local function pass_image(planner, name, view, memory)
  local kind, pixel, width = view.image or "image1d_buffer", view.element, nil
  if view.pixel_type then
    pixel = view.pixel_type == true and elements.new(pixel.opencl, pixel.word, { lanes = 4 })
      or argument.vocabulary.typed(argument.vocabulary.scalar(name), view.pixel_type):element(planner.spec.precision)
    width, planner.viewed[view.name] = words.ceil_div(view.scratch_size * view.element.bytes, pixel.bytes), true
  end
  need_image(planner, kind, width and { width } or view.extents --[[@as Expression[] ]])
  local access = not view.writable and "read_only" or view.is_read and "read_write" or "write_only"
  return { ("%s %s_t %s"):format(access, kind, name), { "image", memory, image.pixels(kind, pixel), width } }
end

---The kernel's parameters for one value, each as its declaration and its node.
---@param planner Planner
---@param name string
---@param value any
---@return { [1]: string, [2]: any[] }[]
local function pass(planner, name, value)
  local function integer(called, amount)
    return { ("const %s %s"):format(planner.index, called), { planner.index, expression.of(amount) } }
  end
  if type(value) == "number" and expression.is_real(value) then
    value = launch_value.new(value, elements.named("float") --[[@as Element]])
  end
  if launch_value.is(value) then return { { ("const %s %s"):format(value.opencl, name), value.node(name) } } end
  if not buffer_view.is(planner:note_scratch(value)) then
    local element = planner:scalar_element(value)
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
  local is_image = value.image or value.pixel_type
  local passed = { is_image and pass_image(planner, name, value, memory) or { pointer, memory } }
  if value.image then return passed end
  if value.kind ~= "array" or value.offset ~= 0 then table.insert(passed, integer(companions.offset, value.offset)) end
  if value.kind ~= "array" then table.insert(passed, integer(companions.ld, value.ld)) end
  if value.batched then table.insert(passed, integer(companions.stride, value.stride)) end
  if value.outer_stride then table.insert(passed, integer(argument.outer_stride(name), value.outer_stride)) end
  return passed
end

---An entry in a launch's `arguments`: a name from the problem, a view, or `{ name = value }`.
---@param planner Planner
---@param item any
---@return string name
---@return any value
local function resolve(planner, item)
  if type(item) == "string" then return item, planner.s[item] end
  if (buffer_view.is(item) or launch_value.is(item)) and item.name then return item.name, item end
  if launch_value.is(item) then return "value", item end
  local name, value = next(type(item) == "table" and not getmetatable(item) and item or {})
  if not schemas.is_identifier(name) or next(item, name) then
    errors.at_caller("a kernel's argument is a name, a buffer or { name = value }")
  end
  return tostring(name), value
end

---@param planner Planner
---@param name string
---@param group Expression[]
---@param declarations string[] one for each argument, with its companions
local function declare_kernel(planner, name, group, declarations)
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
  if not planner.is_plain and (planner.signatures[name] or signature) ~= signature then
    errors.at_caller("the kernel %s is launched with two different groups or lists of arguments; a template's kernel "
      .. "has one signature, so name other buffers as in { from = buffer:read_only() }", name)
  end
  planner.signatures[name] = signature
end

local launch_schema = {
  kernel = "string?", group = "table", groups = "table", arguments = "table?", local_bytes = "number?",
}

---@param planner Planner
---@param step table
---@return any[]
function launch_step.node(planner, step)
  local problem = schemas.mismatch(step, launch_schema, "a launch")
  if problem then errors.at_caller("%s", problem) end
  local group, groups = collections.map(step.group, expression.of), collections.map(step.groups, expression.of)
  if #group ~= #groups or #group < 1 or #group > 3 then
    errors.at_caller("'group' and 'groups' need the same 1 to 3 dimensions")
  end
  local size = group[1] * (group[2] or 1) * (group[3] or 1)
  if size ~= 1 then
    planner:need(words.at_most(size, planner.s.device.group_size), ("work-groups of %s"):format(size))
  end
  table.insert(planner.groups, group)
  local nodes, declarations = { "arguments" }, {}
  local items = step.arguments or collections.map(planner.passed, function(item)
    return planner.modes[item] == nil and (item.name or item)
  end)
  local extras = collections.map(planner.spec.extension and planner.spec.extension.added or {}, function(item)
    return { [launch_step.EXTRA_PREFIX .. (item.name or item)] = planner.s[item.name or item] }
  end)
  for _, item in ipairs(collections.append(collections.merge(items), extras)) do
    local passed = pass(planner, resolve(planner, item))
    declarations[#declarations + 1] = table.concat(collections.map(passed, function(each) return each[1] end), ", ")
    collections.append(nodes, collections.map(passed, function(each) return each[2] end))
  end
  local bytes = expression.of(step.local_bytes or 0)
  for _, node in ipairs(nodes) do bytes = bytes + (node[1] == "local" and node[2] or 0) end
  if bytes ~= 0 then
    planner:need(words.at_most(bytes, planner.s.device.local_bytes), ("%s bytes of local memory"):format(bytes))
  end
  local name = step.kernel or planner.base.name
  declare_kernel(planner, name, group, declarations)
  return { "launch", name, sexpr.list("group", group), sexpr.list("groups", groups), nodes }
end

return launch_step
