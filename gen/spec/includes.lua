-- What a user's spec gets when it names a shipped file, and when it has a file of its own under the same name.
--
-- Hone 0.1 let a spec use any shipped file, and replace any by a file beside it. Such specs keep working. The
-- templates whose contracts have changed since are kept in templates/version-1, and only those specs get them.
local collections = require "gen.base.collections"
local files = require "gen.base.files"
local template = require "gen.base.template"

local includes = {}

---The shipped files whose contracts will not change, so that a spec may include them or replace them.
local PUBLIC = {
  ["kernels/common/quantised.lua"] = true, ["templates/common/blocks.cl"] = true,
  ["kernels/common/elementwise.lua"] = true, ["kernels/common/reduction.lua"] = true,
  ["kernels/flags/clang.lua"] = true, ["kernels/flags/gcc.lua"] = true,
  ["templates/common/inline.cl"] = true, ["templates/common/matrix.cl"] = true, ["templates/cpu/fetch.cl"] = true,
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

---Whether a spec has its own version of a fragment that only the released template of this name includes.
---@param name string
---@param spec Source
---@return boolean
local function replaces_retired_fragment(name, spec)
  local released = files.shipped("templates/version-1/" .. name)
  if spec.shipped or not released or files.on_disk(files.beside(spec, name)) then return false end
  return #collections.filter(template.includes(released), function(fragment)
    return not files.shipped("templates/" .. fragment.name) and files.on_disk(files.beside(spec, fragment.name))
  end) > 0
end

---Finds a form's template and all that it includes.
---@param form Form
---@param spec Source
---@param where string
---@param found table<string, Source> by name; gains what is found
function includes.gather_templates(form, spec, where, found)
  local name = assert(form.template)
  if replaces_retired_fragment(name, spec) then form.template = "version-1/" .. name end
  local own = {}
  includes.check_replacement(form.source, "templates", name, template.gather(form.template, spec, where, own))
  for key, source in collections.sorted(own) do
    found[key] = source
    for _, fragment in ipairs(source.shipped and template.includes(source) or {}) do
      includes.check_replacement(source, "templates", fragment.name, own[fragment.name])
    end
    -- A shipped template's folder, or else its file, is named after its spec.
    if source.shipped and not form.source.shipped and files.shipped("kernels/" .. key:match("^[^/.]*") .. ".lua") then
      form.copied_from = key:match("^[^/.]*")
    end
  end
end

---A released copy of a shipped form derives nothing, but the shipped templates that it uses need the derived values.
---So its templates get those of the original, as far as its parameters allow.
---@param form Form
---@param original Spec the shipped spec whose templates it uses
function includes.lend_derived(form, original)
  local function first(test) return collections.filter(original.forms, test)[1] end
  local model = first(function(each) return each.template == form.template end)
    or first(function(each) return each.name == form.name end) or original.forms[1]
  form.lent_values = function(given)
    local derived, values = pcall(model.derived or error, given)
    return derived and values or {}
  end
end

return includes
