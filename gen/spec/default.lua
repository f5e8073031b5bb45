-- A form's defaults: the configurations that devices get where they have no rows.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local schemas = require "gen.base.schema"

local default = {}

---@class Default
---@field sizes table?
---@field parameters Values?
---@field where? fun(modes: Values): any
---@field suits string? the type of device that it serves, in place of its form's
---@field families string[]? of the GPUs that it serves, if not all
---@field untried boolean? then it is only a starting point for searches

default.DEVICE_TYPES = { "cpu", "gpu", "accelerator" }

---As the library names them.
local FAMILIES = { "nvidia", "gcn", "cdna", "rdna", "intel", "adreno", "mali", "apple", "other" }

local schema = {
  sizes = "table?", parameters = "table?", where = "function?", families = "table?", untried = "boolean?",
  suits = "string?",
}

---@param form Form
---@param given any
function default.check(form, given)
  local problem = schemas.mismatch(given, schema, "a default")
  if problem then schemas.fail(form.source, "defaults", "%s", problem) end
  if given.suits and (form.suits or not collections.index_of(default.DEVICE_TYPES, given.suits)) then
    schemas.fail(form.source, "defaults", "only in a form without 'suits' can a default suit one of %s",
      table.concat(default.DEVICE_TYPES, ", "))
  end
  if not given.families then return end
  if (given.suits or form.suits) ~= "gpu" then
    schemas.fail(form.source, "families", "only a form that suits \"gpu\" has families")
  end
  if #given.families == 0 then schemas.fail(form.source, "families", "'families' must be a list of names") end
  for _, family in ipairs(given.families) do
    if not collections.index_of(FAMILIES, family) then
      schemas.fail(form.source, "families", "there is no family '%s'; they are %s", family,
        table.concat(FAMILIES, ", "))
    end
  end
end

---@param given Default
---@param modes Values
---@return boolean
function default.serves_modes(given, modes)
  return not given.where or not not errors.with_location(given.where, nil, given.where, modes)
end

---@param given Default
---@param family string
---@return boolean
function default.serves_family(given, family)
  return not given.families or collections.index_of(given.families, family) ~= nil
end

return default
