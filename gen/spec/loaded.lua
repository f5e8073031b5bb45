-- A spec that has been loaded in one precision: its fields, and the problems and configurations that it allows.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local form = require "gen.spec.form"
local precisions = require "gen.number.precision"
local sizes = require "gen.spec.sizes"

---@class Spec
---@field name string
---@field description string
---@field precision Precision
---@field sizes table<string, integer> the default problem, with the integers
---@field size_names string[] the integers too
---@field integers table<string, { [integer]: integer, default: integer?, least: integer? }> the values to check each at
---@field selects_by? fun(s: table): Expression[]
---@field order_in_doubt string? why C functions cannot take the sizes in that order without asking
---@field modes Parameter[]
---@field declared_modes table<string, table>
---@field signature (string|Argument)[] sizes and modes by name, and the arguments, in order
---@field listed (string|Argument|LaunchValue)[] those of them that `arguments` lists, and its samplers
---@field samplers LaunchValue[]
---@field arguments Argument[]
---@field forms Form[] the first gives the fallback
---@field index "int"|"long"
---@field routines table<string, table>
---@field parts table<string, table>?
---@field ranges table[]? the kinds of problems that `hone cover` draws from
---@field extension Extension? if it extends another
---@field lender Spec? the one whose rows it borrows
---@field callees table<string, Spec>
---@field reference function|table|nil
---@field reference_form Form? if that is a kernel
---@field uses_precision boolean otherwise it exists just once, and is filed under single
---@field has_prefixed_names boolean whether its C functions are named by precision even if only single is generated
---@field residual function|table<string, function>|nil
---@field legal? fun(s: table): Expression
---@field empty? fun(s: table): Expression
---@field degenerate? fun(s: table): Expression
---@field terms? fun(s: table): integer
---@field flops? fun(s: table): number
---@field elements? fun(s: table): number
---@field tolerance number|function|table<string, number>|nil
---@field source Source
---@field templates table<string, Source>
---@field sources Source[] everything that it read
---@field hash string of all those
---@field stamp string what its tables and bundles are matched by
---@field released_stamp string? the stamp that Hone 0.1 gave it, if it is shipped
local Spec = {}
Spec.__index = Spec

---Whether libhone has its table. Any other spec is generated only on request.
---@return boolean
function Spec:is_in_library()
  return self.source.shipped and self.precision.source.shipped and precisions.ships(self.precision, self.name)
end

---Every combination of the modes.
---@return Values[]
function Spec:all_modes()
  return collections.combinations(self.modes)
end

---`given`, with the default of each mode that it lacks.
---@param given Values
---@return Values?
---@return string? reason
function Spec:complete_modes(given)
  local modes = {}
  for _, mode in ipairs(self.modes) do
    local value = given[mode.name]
    if value == nil then value = mode.default end
    modes[mode.name] = form.value_of(mode, value)
    if modes[mode.name] == nil then return nil, form.not_a_value(mode, value) end
  end
  for name in collections.sorted(given) do
    if modes[name] == nil then return nil, ("%s has no mode '%s'"):format(self.name, name) end
  end
  return modes
end

---`given`, with the default of each size that it lacks.
---@param given Values
---@return table<string, integer>?
---@return string? reason
function Spec:complete_sizes(given)
  return sizes.complete(self, given)
end

---The form that a configuration belongs to.
---@param values Values
---@return Form?
---@return string? reason
function Spec:form_of(values)
  if values.FORM == nil then return self.forms[1] end
  local names = collections.map(self.forms, function(each) return each.name end)
  if #names == 0 then return nil, "there is no parameter FORM" end
  local choice = { name = "FORM", values = names }
  return self.forms[collections.index_of(names, form.value_of(choice, values.FORM))],
    form.not_a_value(choice, values.FORM)
end

---A valid configuration from stored or typed values; parameters that are absent take their defaults.
---@param given Values
---@param modes Values
---@return Values?
---@return string? reason
function Spec:configuration(given, modes)
  local chosen, unknown = self:form_of(given)
  if not chosen then return nil, unknown end
  local values, reason = chosen:complete(given)
  local broken = values and chosen:broken_constraint(values, modes)
  if broken then
    return nil, ("%s breaks the constraint at %s"):format(form.describe(values --[[@as Values]]),
      errors.definition(broken))
  end
  return values, reason
end

---A row with all the sizes, modes and parameters that the spec now has.
---@param row Row
---@return any? row with the other fields that it had
---@return string? reason why it does not fit the spec
function Spec:complete_row(row)
  local modes, no_mode = self:complete_modes(row.modes)
  local all_sizes, no_size = self:complete_sizes(row.sizes)
  if not (modes and all_sizes) then return nil, no_mode or no_size end
  local values, reason = self:configuration(row.parameters, modes)
  return values and collections.merge(row, { modes = modes, sizes = all_sizes, parameters = values }), reason
end

return Spec
