-- The entries of a table: a spec's rows, defaults, fallbacks and candidates, each with its variant.
local borrowed_rows = require "gen.emit.borrowed_rows"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local default_of_form = require "gen.spec.default"
local errors = require "gen.base.errors"
local new_random = require "gen.base.random"
local row_cost = require "gen.emit.row_cost"
local schemas = require "gen.base.schema"
local space = require "gen.space.space"
local variant = require "gen.emit.variant"

local table_entries = {}

---Changes whenever the library would misread a table of the previous format; see hone/table.h.
table_entries.FORMAT = 1

---@class Entry
---@field role "row"|"fallback"|"candidate"
---@field device Identity empty fields match any device
---@field modes string
---@field sizes string
---@field note string where it came from
---@field is_narrower boolean? whether it is a fallback after the first
---@field variant Variant
---@field cost RowCost?

local ANY_DEVICE = { type = "", vendor = "", architecture = "", name = "" }

---An entry, all but its variant, that says nothing about where it serves.
table_entries.BARE_ENTRY = { role = "row", device = ANY_DEVICE, modes = "", sizes = "", note = "" }

---@type table<Spec, table<string, Variant>>
local expanded = setmetatable({}, { __mode = "k" })

---@param spec Spec
---@param modes Values
---@param values Values
---@param fields table
---@return Entry
local function entry(spec, modes, values, fields)
  local key = collections.assignments(modes) .. " " .. collections.assignments(values)
  expanded[spec] = expanded[spec] or {}
  expanded[spec][key] = expanded[spec][key] or variant.expand(spec, modes, values)
  return collections.merge(table_entries.BARE_ENTRY, fields, {
    modes = collections.assignments(modes), variant = expanded[spec][key],
  })
end

---Where a row came from, for people to read.
---@param spec Spec
---@param row Row
---@return string
local function provenance(spec, row)
  if row.lender then return ("borrowed from %s in %s"):format(row.lender, row.precision) end
  if row.precision ~= spec.precision.name then return "borrowed from " .. row.precision end
  local parts = { row.status == "unverified" and "unverified" or nil }
  parts[#parts + 1] = row.devices and ("default: the %s on %s devices"):format(row.origin, row.devices)
    or row.origin and "imported from " .. row.origin
  parts[#parts + 1] = row.driver and "measured with driver " .. row.driver
  return table.concat(parts, ", ")
end

---@param spec Spec
---@param row Row
---@return Entry?
---@return string? reason why the row does not fit the spec
function table_entries.from_row(spec, row)
  local complete, reason = spec:complete_row(row)
  if not complete then return nil, reason end
  local made = entry(spec, complete.modes, complete.parameters, {
    device = row.device, sizes = collections.assignments(complete.sizes, spec.size_names), note = provenance(spec, row),
  })
  made.cost = row_cost.of_row(spec, complete, made.variant)
  return made
end

---A spec's rows, the most general first. Within a tier the earlier row wins a tie, so a vendor's default goes before
---those of its architectures, and they before the rows of other devices.
---@param spec Spec
---@param rows Row[]
---@return Row[]
local function rows_in_order(spec, rows)
  local ordered = {}
  for _, row in ipairs(borrowed_rows.with_own(spec, rows)) do
    local device = row.device
    local level = device.name ~= "" and 3 or device.architecture ~= "" and 2 or 1
    ordered[level] = collections.append(ordered[level] or {}, { row })
  end
  return collections.append(collections.append(ordered[1] or {}, ordered[2] or {}), ordered[3] or {})
end

---Code that has never run on real hardware must not serve on the strength of a row in another precision.
---@param spec Spec
---@param values Values
---@return boolean
local function is_proven(spec, values)
  local proven = assert(spec:form_of(values)).proven
  return not proven or errors.with_location(proven, nil, proven, values)
end

---A device's own rows, or failing those the ones that fit from the precision that this one is like.
---@param spec Spec
---@param rows Row[]
---@return Entry[]
local function measured(spec, rows)
  local entries, served, precision = {}, {}, spec.precision
  rows = rows_in_order(spec, rows)
  while precision do
    local found = collections.map(rows, function(row)
      if row.precision ~= precision.name or served[db_rows.device_key(row.device)] then return nil end
      local made, reason = table_entries.from_row(spec, row)
      if not made and precision == spec.precision and row.where and not row.lender and spec.source.shipped
        and precision.source.shipped then
        errors.fail("%s: this row no longer fits %s in %s: %s", row.where, spec.name, precision.name, reason)
      end
      return made and (precision == spec.precision or is_proven(spec, made.variant.values)) and made
    end)
    for _, made in ipairs(found) do served[db_rows.device_key(made.device)] = true end
    entries, precision = collections.append(entries, found), precision.like
  end
  return entries
end

---A default's families stand in the place of an architecture.
---@param spec Spec
---@param modes Values
---@param device_type string? that they are wanted for, if not all
---@return Entry[]
---@return boolean has_common whether any, wanted or not, is for every family
local function defaults(spec, modes, device_type)
  local entries, has_common = {}, false
  for _, form in ipairs(spec.forms) do
    for _, default in ipairs(form.defaults) do
      default_of_form.check(form, default)
      local sizes, no_size = spec:complete_sizes(default.sizes or {})
      local known, no_value = form:complete(default.parameters or {})
      if not (sizes and known) then schemas.fail(form.source, "defaults", "%s", no_size or no_value) end
      local wanted = not default.untried and default_of_form.serves_modes(default, modes)
      local suits = default.suits or form.suits
      local is_for_others = device_type and suits and suits ~= device_type
      local values = wanted and not (is_for_others and has_common)
        and variant.default_values(form, modes, default.parameters) or nil
      has_common = has_common or values ~= nil and not default.families
      local families = table.concat(default.families or {}, " ")
      entries[#entries + 1] = values and not is_for_others and entry(spec, modes, values, {
        device = collections.merge(ANY_DEVICE, { type = suits, architecture = families }),
        note = default.families and "the spec's default for this family of GPUs" or "the spec's default",
        sizes = collections.assignments(sizes --[[@as table]], spec.size_names),
      }) or nil
    end
  end
  return entries, has_common
end

---@param spec Spec
---@param rows Row[]
---@param device_type string? the only one that the table is for
---@return Entry[]
function table_entries.entries(spec, rows, device_type)
  local entries = measured(spec, rows)
  for _, modes in ipairs(spec:all_modes()) do
    local fallback, own, has_common = variant.fallback_values(spec, modes), defaults(spec, modes, device_type)
    for _, default in ipairs(own) do default.cost = row_cost.of_default(default.variant) end
    -- Without a default to compete with, a row for a tiny problem would serve the largest.
    own[#own + 1] = not has_common and entry(spec, modes, fallback, {
      sizes = collections.assignments(spec.sizes, spec.size_names), note = "the spec's default",
    }) or nil
    table.insert(collections.append(entries, own), entry(spec, modes, fallback, { role = "fallback" }))
    for _, narrower in ipairs(variant.narrower_fallbacks(spec, modes)) do
      entries[#entries + 1] = entry(spec, modes, narrower, { role = "fallback", is_narrower = true })
    end
  end
  return entries
end

---Candidates for `hone_search`, drawn from each form in turn so that a large one does not crowd out the rest.
---@param spec Spec
---@param modes Values
---@param forms Form[]
---@param pinned Values
---@param count number
---@return Entry[]
function table_entries.candidates(spec, modes, forms, pinned, count)
  local entries, random = {}, new_random(1)
  local piles = collections.map(forms, function(form)
    local own = space.new({ form }, modes, { pinned = pinned, draw = random })
    return own and { space = own, suits = form.suits, drawn = {}, left = own.listed and #own or math.huge }
  end)
  while #entries < count and #collections.filter(piles, function(pile) return pile.left > 0 end) > 0 do
    for _, pile in ipairs(piles) do
      local configuration = pile.left > 0 and #entries < count and pile.space:random()
      if configuration and not pile.drawn[configuration] then
        pile.drawn[configuration], pile.left = true, pile.left - 1
        local device = collections.merge(ANY_DEVICE, { type = not pinned.FORM and pile.suits or nil })
        entries[#entries + 1] = entry(spec, modes, collections.merge(configuration),
          { role = "candidate", device = device })
      end
    end
  end
  return entries
end

---The distinct values of one field of the entries' variants, and the place of each among them.
---@param entries Entry[]
---@param field "source"|"plan"
---@return string[] texts
---@return table<string, integer> places
function table_entries.distinct(entries, field)
  local texts, places = {}, {}
  for _, each in ipairs(entries) do
    local text = each.variant[field]
    if not places[text] then texts[#texts + 1], places[text] = text, #texts + 1 end
  end
  return texts, places
end

return table_entries
