-- Finds the local spec for something in the store. An imported name is never taken for a path.
local collections = require "gen.base.collections"
local files = require "gen.base.files"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"

local find_spec = {}

---@class SpecRef a row or an experiment
---@field kernel string
---@field precision string
---@field shipped integer? 0 if its spec or precision was a user's
---@field spec_file string?
---@field precision_file string?

---@param kernel string
---@param precision string
---@return Spec?
function find_spec.shipped(kernel, precision)
  local found = collections.index_of(specs.names(), kernel) and precisions.find(precision)
  return found and specs.load(kernel, found) or nil
end

---The user's files with those names: its own, or else the ones that were last tuned here.
---@param store Store
---@param named SpecRef
---@return { spec_file: string, precision_file: string }?
function find_spec.files(store, named)
  if (named.spec_file or "") .. (named.precision_file or "") ~= "" then return named --[[@as table]] end
  return store:run([[
    SELECT spec_file, precision_file FROM experiments
    WHERE kernel = :kernel AND spec_file || precision_file != '' AND (precision_file = '' OR precision = :precision)
    ORDER BY started DESC, rowid DESC LIMIT 1]], named)[1]
end

---@param store Store
---@param named SpecRef
---@param spec_file string? the user's choice, which counts if it has the kernel's name
---@return Spec?
---@return string? reason
function find_spec.spec(store, named, spec_file)
  local chosen = spec_file and specs.name_of(spec_file) == named.kernel and spec_file
  local has_shipped_name = collections.index_of(specs.names(), named.kernel)
  local own = (named.shipped == 0 or not has_shipped_name) and find_spec.files(store, named)
    or { spec_file = "", precision_file = "" }
  local name = chosen or own.spec_file ~= "" and own.spec_file
    or (named.shipped ~= 0 or own.precision_file ~= "") and has_shipped_name and named.kernel
  if not name then return nil, ("there is no spec of %s here; name one with --spec"):format(named.kernel) end
  if files.is_path(name) and not files.absolute(name) then
    return nil, ("%s is not there; name the spec with --spec"):format(name)
  end
  local precision = own.precision_file ~= "" and precisions.load(own.precision_file) or precisions.find(named.precision)
  if not precision then return nil, ("there is no precision '%s' here"):format(named.precision) end
  return specs.load(name, precision)
end

return find_spec
