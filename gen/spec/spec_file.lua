-- Running a spec's file: the words that it may use, and the files that it includes.
local argument = require "gen.plan.argument"
local block = require "gen.number.block"
local block_matrix = require "gen.plan.block_matrix"
local buffer_view = require "gen.plan.buffer_view"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local extension = require "gen.spec.extension"
local includes = require "gen.spec.includes"
local instructions = require "gen.spec.instruction"
local plan = require "gen.plan.plan"
local references = require "gen.spec.reference"
local released = require "gen.spec.released"
local sandbox = require "gen.base.sandbox"

local spec_file = {}

local MAX_INCLUDES = 256

---@param first integer
---@param last integer
---@param default integer?
---@return integer[]
local function powers(first, last, default)
  if math.type(first) ~= "integer" or math.type(last) ~= "integer" or first < 1 then
    errors.at_caller("powers needs two positive whole numbers")
  end
  local values = { default = default }
  while first > 0 and first <= last do values[#values + 1], first = first, first * 2 end
  return values
end

---What specs and templates know of the precision.
---@param precision Precision
---@return table
function spec_file.precision_facts(precision)
  local facts = {
    name = precision.name, can = precision.can, hardware = released.hardware(precision), parts = precision.input.parts,
  }
  for _, role in ipairs { "input", "accumulator", "output", "scalar" } do
    local word = precision[role].word
    facts[role] = {
      format = word.name, bytes = precision[role].bytes, word = word.opencl, fraction_bits = word.fraction_bits,
      product_bits = word.product_bits or false,
    }
  end
  return sandbox.strict(facts, "field of the precision")
end

---Runs a spec's file and those that it includes.
---@param source Source
---@param precision Precision
---@param globals table? in place of the usual ones of those names
---@return table fields
---@return Source[] read
---@return table<table, Source> homes the file that returned each included table
function spec_file.run(source, precision, globals)
  local read, homes, environment, includer = { source }, {}, {}, source
  local function include(name)
    local file = includes.find(name, source, "kernels")
    if not file then errors.at_caller("cannot find '%s' to include", name) end
    read[#read + 1] = file
    if #read > MAX_INCLUDES then
      errors.at_caller("more than %d includes: does a file include itself?", MAX_INCLUDES)
    end
    includes.check_replacement(includer, "kernels", name, file)
    local outer = includer
    includer = file
    local result = sandbox.run(file, environment)
    includer = outer
    if type(result) == "table" then homes[result] = file end
    return result
  end
  local vocabulary = collections.merge(argument.vocabulary, expression.vocabulary, plan.vocabulary(precision))
  environment = sandbox.environment(collections.merge(vocabulary, {
    precision = spec_file.precision_facts(precision), include = include, powers = powers, kernel = references.kernel,
    from_file = function(name) return argument.from_file(name, source, errors.caller() or source.path, read) end,
    conj = precision.host and precision.host.conj or function(x) return x end,
  }, globals))
  -- Unlike the others these can be assigned to, as a released spec may do.
  local newer = { extend = extension.request, floor_sqrt = expression.floor_sqrt }
  newer.in_blocks = block_matrix.declare
  function newer.block_format(name)
    local format = block.load(name, source)
    read[#read + 1] = format.source
    return format
  end
  function newer.instructions(which) return instructions.named(which, precision, source, read) end
  function newer.counters(name, count) return buffer_view.of_counters(name, count, precision) end
  newer = collections.merge(argument.tensor_vocabulary, newer)
  for name, word in pairs(collections.merge(argument.host_vocabulary, plan.newer_vocabulary, newer)) do
    environment[name] = word
  end
  return sandbox.run(source, environment, "precision " .. precision.name), read, homes
end

return spec_file
