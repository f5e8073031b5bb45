-- The table `extension` of templates, through which an extension's arguments and OpenCL reach its parent's kernels.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local launch_step = require "gen.plan.launch_step"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"
local template = require "gen.base.template"

local hooks = {}

local ORIGIN_MARK = "\1"

---The helper that makes a number of an element, by the element's type. OpenCL's own types need none.
local READERS = { input_t = "load(%s)", output_t = "load_output(%s)", number = "load_global(%s)",
  scalar_t = "from_scalar(*(%s))" }

---@class Member one of the struct `extra_arguments`
---@field name string
---@field type string
---@field value string in terms of the kernel's arguments

---@param spec Spec
---@param item string|Argument
---@return Member[]
local function members_of(spec, item)
  local name = item.name or item --[[@as string]]
  local passed = launch_step.EXTRA_PREFIX .. name
  if not item.name then return { { name = name, type = "long ", value = passed } } end
  ---@cast item Argument
  local opencl = item:element(spec.precision).opencl
  if item.kind == "scalar" then return { { name = name, type = opencl .. " ", value = passed } } end
  local own, given = argument.companions(name, item.kind), argument.companions(passed, item.kind)
  local start = item.kind == "array" and passed or passed .. " + " .. given.offset
  local members = { { name = name, type = "global const " .. opencl .. " *", value = start } }
  members[#members + 1] = item.kind ~= "array" and { name = own.ld, type = "long ", value = given.ld } or nil
  members[#members + 1] = item.batches and { name = own.stride, type = "long ", value = given.stride } or nil
  return members
end

---The type `extra_arguments`, and the macro that makes one from a kernel's arguments.
---@param members Member[]
---@return string
local function declare(members)
  local fields = collections.map(members, function(member) return member.type .. member.name .. ";" end)
  local values = collections.map(members, function(member) return member.value end)
  return ("typedef struct { %s } extra_arguments;\n#define EXTRA_ARGUMENTS {%s}"):format(
    fields[1] and table.concat(fields, " ") or "int none;", values[1] and table.concat(values, ", ") or "0")
end

---The macro through which a hook reads a buffer's elements, by the same indices as a reference does.
---@param spec Spec
---@param buffer Argument
---@return string
local function accessor(spec, buffer)
  local names = argument.companions(buffer.name, buffer.kind)
  local indices = buffer.kind == "matrix" and "i, j" or "i"
  local place = ({ array = "(i)", vector = "(i) * extra->%s", matrix = "(i) + (j) * extra->%s" })[buffer.kind]
  local address = ("extra->%s + %s"):format(buffer.name, place:format(names.ld))
  if buffer.batches then indices, address = indices .. ", b", address .. " + (b) * extra->" .. names.stride end
  local element = buffer:element(spec.precision)
  local is_converted = element.parts == 1 and element.word and element.word.widen
  local reader = READERS[element.opencl] or is_converted and "load_" .. buffer.name .. "(%s)" or "(*(%s))"
  return ("#define %s(%s) %s"):format(buffer.name, indices, reader:format(address))
end

---A hook's body, with the extension's arguments that it mentions in scope. Each of its own lines names its origin.
---@param spec Spec
---@param name string
---@param names table<string, any> what templates see
---@return string
local function expand_body(spec, name, names)
  local hook, before, after = spec.extension.hooks[name], {}, {}
  -- Lines of nothing in front give each line of the body its number in the spec's file.
  local line = tonumber(schemas.locate(hook.source, name):match("%d+$")) + (hook.body:find("\n") and 1 or 0)
  local body = template.expand(collections.merge(hook.source, { text = ("@\n"):rep(line - 1) .. hook.body }), names)
  local text = table.concat(body.lines, "\n")
  for _, item in ipairs(spec.extension.added) do
    for _, member in ipairs(members_of(spec, item)) do
      local declaration = member.type == "scalar_t " and "const number %s = from_scalar(extra->%s);"
        or member.type .. "const %s = extra->%s;"
      before[#before + 1] = text:find("%f[%w_]" .. member.name .. "%f[^%w_]")
        and declaration:format(member.name, member.name) or nil
    end
    if item.name and item.kind ~= "scalar" then
      before[#before + 1], after[#after + 1] = accessor(spec, item --[[@as Argument]]), "#undef " .. item.name
    end
  end
  for index, each in ipairs(body.lines) do before[#before + 1] = each .. ORIGIN_MARK .. body.origins[index] end
  return table.concat(collections.append(before, after), "\n")
end

---@param spec Spec
---@param names table<string, any> what templates see
---@return table extension for the templates
---@return fun(expansion: Expansion) conclude to be called once they have run
function hooks.new(spec, names)
  local given, offered, members = spec.extension and spec.extension.hooks or {}, {}, {}
  for _, item in ipairs(spec.extension and spec.extension.added or {}) do
    collections.append(members, members_of(spec, item))
  end
  local function hook(name, default, more)
    offered[name] = true
    return given[name] and expand_body(spec, name, more and collections.merge(more, names) or names) or default
  end
  local function conclude(expansion)
    for name, each in collections.sorted(given) do
      if not offered[name] then
        schemas.fail(each.source, name, "'%s' is neither a field of an extension nor a hook of %s, which has %s", name,
          spec.extension.parent.name, next(offered) and table.concat(collections.keys(offered), ", ") or "none")
      end
    end
    for index, line in ipairs(next(given) and expansion.lines or {}) do
      local text, origin = line:match("^(.*)" .. ORIGIN_MARK .. "(.*)$")
      if text then expansion.lines[index], expansion.origins[index] = text, origin end
    end
  end
  local function type_of(name)
    local found = collections.filter(spec.arguments, function(each) return each.name == name end)[1]
    return found and found:element(spec.precision).opencl or errors.at_caller("there is no argument '%s'", name)
  end
  return sandbox.strict({
    type_of = type_of,
    arguments = declare(members), hook = hook, overrides = function(name) return given[name] ~= nil end,
  }, "field of the extension"), conclude
end

return hooks
