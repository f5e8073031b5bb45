-- Whether a kernel here can use what was imported, and if not, why.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local find_spec = require "runtime.tune.store.find_spec"
local imported_rows = require "runtime.tune.store.imported_rows"

local usable = {}

---@param spec Spec
---@param row Row|ImportedRow
---@return string? why it does not fit
function usable.misfit(spec, row)
  if imported_rows.fitted(spec, row)[1] then return nil end
  local modes, wrong_mode = spec:complete_modes(row.modes)
  return select(2, spec:complete_sizes(row.sizes)) or wrong_mode
    or select(2, spec:configuration(row.parameters, modes --[[@as Values]]))
end

---@param spec Spec
---@param row Row
---@return boolean whether a form makes a starting point of it
local function is_translated(spec, row)
  return not imported_rows.is_hones(row.origin) and #collections.filter(spec.forms, function(form)
    return form:translation(row.parameters, spec:all_modes()[1])
  end) > 0
end

---Gives a function that adds a row to the account if no kernel can use it. The row stands for `count` records.
---@param store Store
---@param account Account
---@param spec_file string? the user's choice
---@return fun(row: table, count: integer)
function usable.checker(store, account, spec_file)
  local found = {}
  local function look_up(row)
    -- A row that names no precision is a starting point for any.
    local named = { kernel = row.kernel, precision = row.precision ~= "" and row.precision or "single" }
    named.shipped = row.shipped
    return { errors.attempt(function() return errors.check(find_spec.spec(store, named, spec_file)) end) }
  end
  return function(row, count)
    local key = table.concat({ row.kernel, row.precision, row.shipped or 1 }, "\0")
    found[key] = found[key] or look_up(row)
    local spec, missing = found[key][1], found[key][2]
    -- Another tool's kernel has no spec that the user could name.
    if not spec and not imported_rows.is_hones(row.origin) then
      missing = missing:gsub("name one with %-%-spec$", "it can only be shown, reported and replayed")
    end
    if not spec then return account:add("unusable", count, missing) end
    if not row.parameters then return account:add("unusable", count, "none of them has a time") end
    if is_translated(spec, row) then
      return account:warn(spec.name, "these parameters are not valid in a row, and serve only as starting points "
        .. "for `hone tune`")
    end
    local misfit = usable.misfit(spec, row)
    if misfit then account:add("unusable", count, "the spec of " .. spec.name .. " does not allow it", misfit) end
  end
end

return usable
