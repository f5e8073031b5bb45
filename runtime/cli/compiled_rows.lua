-- The rows that `hone gen -o` compiles in, and what it says about them on standard error.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local output = require "runtime.cli.output"
local own_rows = require "runtime.tune.store.own_rows"
local recheck_rows = require "runtime.tune.kernel.recheck_rows"
local stores = require "runtime.tune.store.store"
local winners = require "runtime.tune.store.winners"

local compiled_rows = {}

---@class CompiledRows
---@field spec Spec
---@field rows Row[] all that its table is made from
---@field own Row[] those that are not shipped
---@field withheld OwnRow[]

---@param row Row|OwnRow
---@return boolean
local function is_own(row)
  return row.kept_in ~= nil or not row.where
end

---Checks the rows that are due, and chooses those for each spec's table. Every table has its fallback, so one
---that turns out to be wrong ends the command.
---@param specs Spec[] with those that they call
---@param with_unverified boolean?
---@return table<Spec, CompiledRows>
function compiled_rows.choose(specs, with_unverified)
  recheck_rows.on_this_host(specs)
  local chosen = {}
  for _, spec in ipairs(specs) do
    local fault = not with_unverified and recheck_rows.fallback_fault(spec)
    if fault then errors.fail("%s\nNothing was generated. To generate it all the same, give --no-verify.", fault) end
    local rows, withheld = own_rows.for_table(spec, with_unverified)
    chosen[spec] = { spec = spec, rows = rows, own = collections.filter(rows, is_own), withheld = withheld }
  end
  return chosen
end

---@param row Row|OwnRow
---@return string
local function source_of(row)
  if row.kept_in == "file" then return row.where end
  if row.devices then return "a computed default" end
  return row.origin and "imported from " .. row.origin or "from the store"
end

---The files that other specs of this name were tuned from. Their rows would be missed after a copy and an edit.
---@param spec Spec
---@return string[]
local function namesakes(spec)
  local paths = {}
  for _, row in ipairs(spec.source.shipped and {} or stores.open_to_read():rows(spec)) do
    if row.spec_file ~= "" and not winners.belongs(row, spec) then paths[row.spec_file] = true end
  end
  return collections.keys(paths)
end

---@param compiled CompiledRows
---@return string[]
local function lines_of(compiled)
  local spec, own = compiled.spec, compiled.own
  local shipped = collections.filter(compiled.rows, function(row)
    return row.kernel == spec.name and row.precision == spec.precision.name and not is_own(row)
  end)
  local lines = { ("%s in %s: compiled in %d %s of yours%s"):format(spec.name, spec.precision.name, #own,
    #own == 1 and "row" or "rows", #shipped > 0 and (" and %d shipped"):format(#shipped) or "") }
  for _, row in ipairs(own) do
    local mark = row.status == "unverified" and "unverified, " or ""
    lines[#lines + 1] = ("  %s (%s%s)"):format(winners.describe(row), mark, source_of(row))
  end
  for _, row in ipairs(compiled.withheld) do
    lines[#lines + 1] = ("  withheld: %s, because %s"):format(winners.describe(row), own_rows.why_withheld(row))
  end
  for _, path in ipairs(#own + #compiled.withheld == 0 and namesakes(spec) or {}) do
    lines[#lines + 1] = ("  the rows that were tuned for %s are not used, as that is another spec"):format(path)
  end
  return lines
end

---@param row Row|OwnRow
---@return table
local function record_of(row)
  return {
    kernel = row.kernel, precision = row.precision, device = row.device, sizes = output.object(row.sizes),
    modes = output.object(row.modes), parameters = output.object(row.parameters),
    unverified = row.status == "unverified" or nil, default = db_rows.is_default(row) or nil,
  }
end

---Says what was compiled in.
---@param all CompiledRows[]
---@return { rows: table[], withheld: table[] } the same for --json
function compiled_rows.report(all)
  local data = { rows = {}, withheld = {} }
  for _, compiled in ipairs(all) do
    for _, line in ipairs(lines_of(compiled)) do io.stderr:write(output.printable(line), "\n") end
    collections.append(data.rows, collections.map(compiled.own, record_of))
    collections.append(data.withheld, collections.map(compiled.withheld, function(row)
      return collections.merge(record_of(row), { reason = output.printable(own_rows.why_withheld(row)) })
    end))
  end
  return data
end

return compiled_rows
