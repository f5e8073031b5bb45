-- What a user's spec gets when it names a shipped file, and when it has a file of its own under the same name.
--
-- Hone 0.1 let a spec use any shipped file, and replace any by a file beside it. Such specs keep working, because that
-- version's files are kept as they were, in kernels/version-1 and templates/version-1. Only those specs get them.
local collections = require "gen.base.collections"
local files = require "gen.base.files"
local template = require "gen.base.template"

local includes = {}

---The shipped files whose contracts will not change, so that a spec may include them or replace them. Each has the
---version that first had it.
local PUBLIC = {
  ["kernels/flags/clang.lua"] = 1, ["kernels/flags/gcc.lua"] = 1, ["templates/cpu/fetch.cl"] = 1,
  ["kernels/common/elementwise.lua"] = 2, ["kernels/common/reduction.lua"] = 2, ["kernels/common/quantised.lua"] = 2,
  ["templates/common/blocks.cl"] = 2, ["templates/common/inline.cl"] = 2, ["templates/common/matrix.cl"] = 2,
}

---@type table<string, boolean>
local warned = {}

---Warns, once, where a shipped file has been given a file of the user's in place of one that is not public.
---@param includer Source
---@param folder string
---@param name string
---@param found Source
function includes.check_replacement(includer, folder, name, found)
  local replaced = folder .. "/" .. name
  if not includer.shipped or found.shipped or PUBLIC[replaced] or warned[found.path] then return end
  warned[found.path] = true
  io.stderr:write(("hone: warning: %s replaces Hone's own %s, which %s uses. That file is not public, and may change; "
    .. "rename yours, or use extend\n"):format(found.path, replaced, (includer.path:gsub("/version%-1/", "/"))))
end

---@class VersionEvidence what loading a user's spec has shown of the version that it was written for
---@field used_version_1 boolean?
---@field is_newer boolean? it has a field, or named a file, that Hone 0.1 did not have

---Finds a file that a spec includes: beside the spec if that is the user's, then among the shipped ones.
---@param name string
---@param spec Source
---@param folder string
---@return Source?
function includes.find(name, spec, folder)
  local found, evidence = files.find(name, spec, folder), spec.evidence
  if not evidence or evidence.is_newer then return found end
  local path = folder .. "/" .. name
  local released = files.shipped(folder .. "/version-1/" .. name)
  evidence.is_newer = not released and PUBLIC[path] ~= 1 and files.shipped(path) ~= nil
  if not released or found and not found.shipped then return found end
  evidence.used_version_1 = true
  return released
end

---Notes whether a spec has a field that Hone 0.1 lacked. Call this before its templates are gathered.
---@param spec Spec
function includes.note_newer_fields(spec)
  local evidence = spec.source.evidence
  local deriving = collections.filter(spec.forms, function(form) return form.derived end)
  if evidence and (spec.lender or spec.extension or #deriving > 0) then evidence.is_newer = true end
end

---Builds a user's spec with the files of Hone 0.1, unless it turns out to be newer. It is built again only if it had
---been given one of those files by then.
---@param source Source
---@param build fun(source: Source): Spec|string
---@return Spec|string
function includes.with_its_version(source, build)
  if source.shipped then return build(source) end
  local evidence = {} ---@type VersionEvidence
  local is_built, result = pcall(build, collections.merge(source, { evidence = evidence }))
  if evidence.used_version_1 and evidence.is_newer then return build(source) end
  if is_built then return result end
  -- A newer spec may fail before it shows its version.
  if evidence.used_version_1 then
    local is_rebuilt, rebuilt = pcall(build, source)
    if is_rebuilt then return rebuilt end
  end
  error(result, 0)
end

---Finds a form's template and all that it includes.
---@param form Form
---@param spec Source
---@param where string
---@param found table<string, Source> by name; gains what is found
function includes.gather_templates(form, spec, where, found)
  local name, own = assert(form.template), {}
  local function find(included) return includes.find(included, spec, "templates") end
  includes.check_replacement(form.source, "templates", name, template.gather(name, find, where, own))
  for key, source in collections.sorted(own) do
    found[key] = source
    for _, fragment in ipairs(source.shipped and template.includes(source) or {}) do
      includes.check_replacement(source, "templates", fragment.name, own[fragment.name])
    end
  end
end

return includes
