-- Problems: a spec with sizes and modes. Also the small, odd and offset ones that a winner must pass.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local references = require "gen.spec.reference"
local test_data = require "gen.emit.test_data"

local problem = {}

---@class Problem
---@field spec Spec
---@field sizes table<string, integer>
---@field modes Values
local Problem = {}
Problem.__index = Problem

---@param spec Spec
---@param sizes table<string, integer>
---@param modes Values
---@return Problem
function problem.new(spec, sizes, modes)
  return setmetatable({ spec = spec, sizes = sizes, modes = modes }, Problem)
end

---As the library reads it.
---@return string
function Problem:text()
  return (table.concat({
    collections.assignments(self.sizes, self.spec.size_names), collections.assignments(self.modes),
  }, " "):gsub(" $", ""))
end

---@return string
function Problem:__tostring()
  return ("%s %s %s"):format(self.spec.name, self.spec.precision.name, self:text())
end

---The value of one of the spec's functions of the problem, if it has that one.
---@param key "terms"|"flops"|"elements"|"legal"
---@return number?
function Problem:evaluate(key)
  local formula = self.spec[key]
  return formula and errors.with_location(formula, tostring(self), formula,
    test_data.problem(self.spec, self.sizes, self.modes))
end

---@return boolean
function Problem:is_legal()
  return not self.spec.legal or expression.of(self:evaluate("legal")) ~= 0
end

---The size of all its buffers.
---@return number
function Problem:bytes()
  local s, total = test_data.problem(self.spec, self.sizes, self.modes), 0.0
  for _, each in ipairs(self.spec.arguments) do
    local rows, columns, batches = each:shape(s)
    total = total + 1.0 * each:element(self.spec.precision).bytes * rows * columns * batches
  end
  return total
end

---The speed of a call that takes `ms`.
---@param ms number
---@return number?
---@return string? unit
function Problem:rate(ms)
  local flops, elements = self:evaluate("flops"), self:evaluate("elements")
  if flops then return flops / ms / 1e6, "GFLOPS" end
  if not elements then return nil end
  local spec = self.spec
  local first_buffer = collections.filter(spec.arguments, function(each) return each.kind ~= "scalar" end)[1]
  local element = spec.uses_precision and spec.precision.input or first_buffer:element(spec.precision)
  return elements * element.bytes / ms / 1e6, "GB/s"
end

---@class TrialOptions: DataOptions
---@field offset integer?
---@field padding integer?
---@field increment integer?
---@field cold boolean? whether timed calls must find no data in the cache

---@class Probe
---@field problem Problem
---@field conditions TrialOptions

---Sizes that span several work-groups and are quick to check, by how many sizes a spec has.
local SPANNING = { 100000, 700, 290 }

---The legal problem nearest above the sizes that `choose` gives.
---@param choose fun(position: integer, own: integer): integer
---@return Problem?
function Problem:resized(choose)
  local step = 1
  while step <= 4096 do
    local sizes = {}
    for position, name in ipairs(self.spec.size_names) do
      local wanted = math.max(choose(position, self.sizes[name]), 1)
      -- A size that is 1 by default counts repeats, such as batches; a few will do.
      sizes[name] = self.spec.sizes[name] == 1 and math.min(wanted, 3)
        or expression.vocabulary.round_up(wanted, step)
    end
    local resized = problem.new(self.spec, sizes, self.modes)
    if resized:is_legal() then return resized end
    step = step < 256 and step + 1 or 2 * step
  end
  return nil
end

---None is much larger than this problem, so a variant for a narrow range of sizes still gets some.
---@return Probe[]
function Problem:probes()
  if references.has_files(self.spec) then return { { problem = self, conditions = { reals = true } } } end
  local dimensions = #collections.filter(self.spec.size_names, function(name) return self.spec.sizes[name] > 1 end)
  local span = SPANNING[dimensions] or 40
  local function odd(limit)
    return function(position, own) return own == 1 and 2 or math.min(own - 1, limit * (11 - position) // 10) - 1 | 1 end
  end
  local function round(position, own) return math.min(own, span * (8 + position) // 192 * 16) end
  local probes = {}
  local function add(resized, conditions)
    probes[#probes + 1] = resized and { problem = resized, conditions = conditions }
  end
  add(self:resized(function() return 1 end), {})
  add(self:resized(function(position) return ({ 7, 3, 5 })[position] or 2 end), {
    offset = 3, padding = 2, increment = 2,
  })
  add(self:resized(odd(span // 4)), { offset = 1, padding = 3, increment = -3, reals = true })
  add(self:resized(odd(span)), {})
  add(self:resized(round), { offset = 64, padding = 32 })
  for _, each in ipairs(self.spec.arguments) do
    if each.kind == "scalar" and not each.constant then
      add(self:resized(round), { zero = each.name })
      add(self:resized(odd(span // 4)), { zero = each.name, offset = 1 })
    end
  end
  add(self, { reals = true })
  return probes
end

return problem
