local common = require("runtime.cli.options").common
local errors = require "gen.base.errors"
local feasible_space = require "runtime.tune.kernel.feasible_space"
local output = require "runtime.cli.output"
local programs = require "runtime.tune.program.spec"
local spaces = require "gen.space.space"
local t1 = require "gen.spec.t1"
local target = require "runtime.cli.target"

---@param given table
---@return Space
local function space_of(given)
  local program = programs.find(given[1])
  if program and given.shard then errors.usage("--shard has no meaning for a program") end
  if program then return program:space(given.set or {}) end
  if t1.is(given[1]) then
    return target.usable(spaces.new({ t1.space(given[1]) }, {}, { pinned = given.set, shard = given.shard }))
  end
  local spec, pinned = target.spec(given), given.set or {}
  local modes = target.usable(spec:complete_modes(given.mode or {}))
  local forms = feasible_space.pinned_forms(spec, pinned) or spec.forms
  return target.usable(spaces.new(forms, modes, { pinned = pinned, shard = given.shard }))
end

---@type Command
return {
  summary = "List or count a kernel's valid configurations",
  operand = "KERNEL",
  examples = {
    {
      purpose = "Count the configurations of one of GEMM's forms",
      line = "hone space xgemm --set FORM=direct --count",
    },
  },
  options = {
    common.precision, common.mode, common.set, common.shard, { name = "count", help = "print only how many there are" },
  },
  run = function(given)
    local space = space_of(given)
    if not space.listed then
      errors.fail("the space is too large to list or count; narrow it with --set. It can still be tuned")
    end
    if given.count then return { text = #space .. "\n", data = { count = #space } } end
    local listed = {}
    for index = 1, #space do
      listed[index] = given.json and output.object(space[index]) or tostring(space[index]) .. "\n"
    end
    return { text = given.json and "" or table.concat(listed), data = { count = #space, configurations = listed } }
  end,
}
