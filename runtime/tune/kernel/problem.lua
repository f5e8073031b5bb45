-- Problems: a spec with sizes and modes.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local plan = require "gen.plan.plan"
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

---@return string the condition that a legal problem in these modes meets
function Problem:legality()
  local symbolic = plan.symbolic_problem(self.spec, self.modes)
  return tostring(errors.with_location(self.spec.legal, tostring(self), self.spec.legal, symbolic))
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

return problem
