-- Rows that one spec borrows from another with the same parameters, such as the one that it extends.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local specs = require "gen.spec.spec"

local borrowed_rows = {}

---@param spec Spec
---@return Spec? lender
function borrowed_rows.lender(spec)
  return spec.lender or spec.extension and spec.extension.parent
end

---The shipped specs that borrow from a shipped one, directly or through another.
---@param lender Spec
---@return Spec[]
function borrowed_rows.borrowers(lender)
  local function borrows(spec)
    local own = borrowed_rows.lender(spec)
    return own ~= nil and (own == lender or borrows(own))
  end
  return collections.map(lender.source.shipped and specs.names() or {}, function(name)
    local spec = errors.attempt(specs.load, name, lender.precision)
    return spec and borrows(spec) and spec
  end)
end

---Whether a row has the default of each mode that only the lender has.
---@param spec Spec
---@param lender Spec
---@param row Row
---@return boolean
local function is_in_plain_modes(spec, lender, row)
  return #collections.filter(lender.modes, function(mode)
    local value = row.modes[mode.name]
    return not spec.declared_modes[mode.name] and value ~= nil and tostring(value) ~= tostring(mode.default)
  end) == 0
end

---A lender's row for the borrower. It keeps the sizes and modes that both have, and serves in every value of the
---borrower's other modes.
---@param spec Spec
---@param row Row
---@return Row[]
local function translate(spec, row)
  local sizes, modes = {}, {}
  for name, size in pairs(spec.sizes) do sizes[name] = row.sizes[name] or size end
  for index, mode in ipairs(spec.modes) do
    modes[index] = row.modes[mode.name] == nil and mode or { name = mode.name, values = { row.modes[mode.name] } }
  end
  local borrowed = collections.merge(row, { kernel = spec.name, lender = row.lender or row.kernel, sizes = sizes })
  for name in pairs(row.sizes) do
    if not sizes[name] then borrowed.time_ms = nil end -- it is that of another problem
  end
  return collections.map(collections.combinations(modes), function(each)
    return collections.merge(borrowed, { modes = each })
  end)
end

---A spec's own rows among `rows`, and then those that it borrows for problems where it has none.
---@param spec Spec
---@param rows Row[] of any specs
---@return Row[]
function borrowed_rows.with_own(spec, rows)
  local found = collections.filter(rows, function(row) return row.kernel == spec.name end)
  local lender, taken = borrowed_rows.lender(spec), {}
  if not lender then return found end
  for _, row in ipairs(found) do taken[db_rows.key(row)] = true end
  for _, row in ipairs(borrowed_rows.with_own(lender, rows)) do
    for _, each in ipairs(is_in_plain_modes(spec, lender, row) and translate(spec, row) or {}) do
      local key = db_rows.key(each)
      if not taken[key] then found[#found + 1], taken[key] = each, true end
    end
  end
  return found
end

return borrowed_rows
