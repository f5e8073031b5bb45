-- The two hashes of a spec. Neither covers the generator, so that a new version of Hone keeps both.
local collections = require "gen.base.collections"
local files = require "gen.base.files"

local fingerprint = {}

---Changes with any file that the spec or its callees read.
---@param spec Spec
---@return string
function fingerprint.hash(spec)
  local parts = collections.map(spec.sources, function(source) return files.hash(source.text) end)
  for _, callee in collections.sorted(spec.callees) do parts[#parts + 1] = callee.hash end
  return files.hash(table.concat(parts))
end

---What a bundle and a table must share. An edit to a file of the user's may change what the spec computes, and so
---changes the stamp. A shipped spec computes the same for as long as it has the same arguments, and a bundle holds
---its own sources, so shipped files may be rewritten under it.
---@param spec Spec
---@return string
function fingerprint.stamp(spec)
  local parts = { spec.name, spec.precision.name }
  for _, item in ipairs(spec.signature) do
    parts[#parts + 1] = item.name and table.concat({ item.access, item.kind, item.name }, " ") or item
  end
  for _, source in ipairs(spec.sources) do
    if not source.shipped then parts[#parts + 1] = files.hash(source.text) end
  end
  for _, callee in collections.sorted(spec.callees) do
    if not callee.source.shipped then parts[#parts + 1] = callee.stamp end
  end
  return files.hash(table.concat(parts, ","))
end

return fingerprint
