-- How far a result may be from the expected one, and how the library is told of that.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local palettes = require "gen.emit.palettes"
local references = require "gen.spec.reference"
local sexpr = require "gen.base.sexpr"

local tolerances = {}

---@class Rounding the error allowed in a sum of t terms is constant + per_root * sqrt(t) + per_term * t
---@field constant number
---@field per_root number
---@field per_term number
---@field term_size number how large a term may be, however small the sum

---@param spec Spec
---@param kind DataKind
---@return Rounding
local function rounding_of(spec, kind)
  local precision, stored, dropped, term_size = spec.precision, 0, 0, 1
  for _, each in ipairs(spec.arguments) do
    local word = each:element(precision).word
    if each.access ~= "in" then stored = math.max(stored, word.epsilon) end
    if word.product_bits then dropped = 2.0 ^ -word.product_bits end
    if kind.largest and word.kind ~= "float" and each.kind ~= "scalar" and each.access ~= "out" then
      term_size = math.max(term_size, kind.largest(word))
    end
  end
  local summed = spec.uses_precision and precision.accumulator.word.epsilon or stored
  local per_root = precision.tolerance or (4 * summed)
  -- Harsh data is there to show gross faults, and so can be lenient about rounding.
  local slack = (kind.same_sign or kind.largest) and 4 or 1
  return {
    constant = precision.tolerance and 0 or slack * 4 * (stored + dropped), per_root = slack * per_root,
    per_term = kind.same_sign and per_root / 4 or 0, term_size = spec.terms and term_size or 0,
  }
end

---@param spec Spec
---@return table<string, number>? tolerances if the spec gives each output its own
local function by_output(spec)
  local given = spec.tolerance
  return type(given) == "table" and given or nil
end

---@param spec Spec
---@param s table
---@param rounding Rounding
---@return number tolerance the largest of any output
---@return number floor
local function allowed_error(spec, s, rounding)
  local terms = spec.terms and spec.terms(s) or 1
  local given = type(spec.tolerance) == "function" and spec.tolerance(s) or tonumber(spec.tolerance)
  for _, own in pairs(by_output(spec) or {}) do given = math.max(given or 0, own) end
  return given or rounding.constant + rounding.per_root * math.sqrt(terms) + rounding.per_term * terms,
    rounding.term_size * math.sqrt(terms)
end

---@param x number
---@return integer
local function whole(x)
  return math.floor(math.min(x, 2.0 ^ 62))
end

---The library reads only integers, so a small number goes as its reciprocal, and 0 as 0.
---@param x number
---@return integer
local function reciprocal(x)
  return x > 0 and whole(math.max(1 / x, 1)) or 0
end

---What lets the library work out the tolerance at other sizes, if `terms` can be an expression of them.
---@param spec Spec
---@param symbolic table
---@param kind DataKind
---@return any[]?
function tolerances.rounding_node(spec, symbolic, kind)
  local rounding = rounding_of(spec, kind)
  local known, terms = pcall(function() return expression.of(spec.terms(symbolic)) end)
  return known and not spec.tolerance and {
    "rounding", terms, reciprocal(rounding.constant), reciprocal(rounding.per_root), reciprocal(rounding.per_term),
    whole(rounding.term_size),
  } or nil
end

---What the library must know of particular outputs, with an item for each argument.
---@param spec Spec
---@return any[][]
function tolerances.output_nodes(spec)
  local given = by_output(spec)
  local reciprocals = given and collections.map(spec.arguments, function(each)
    return reciprocal(given[each.name] or 0)
  end)
  local from_file = collections.map(spec.arguments, function(each)
    return references.is_from_file(spec, each) and 1 or 0
  end)
  return collections.append({ reciprocals and sexpr.list("tolerances", reciprocals) },
    { collections.index_of(from_file, 1) and sexpr.list("from_file", from_file) })
end

---@class Tolerance
---@field largest number the largest error allowed, relative to the largest expected element
---@field by_output table<string, number>? the same for each output, where they differ
---@field floor number the least that this largest element is taken to be, in case its terms cancel

---@param spec Spec
---@param s table
---@param kind DataKind
---@return Tolerance
function tolerances.of(spec, s, kind)
  local largest, floor = errors.with_location(spec.terms or spec.source.path, nil, allowed_error, spec, s,
    rounding_of(spec, kind))
  return { largest = largest, by_output = by_output(spec), floor = floor * palettes.scale_for_sums(spec, s, kind) ^ 2 }
end

---@param tolerance Tolerance
---@return any[] tolerance
---@return any[] floor
function tolerances.nodes(tolerance)
  return { "tolerance", reciprocal(tolerance.largest) }, { "floor", whole(tolerance.floor) }
end

return tolerances
