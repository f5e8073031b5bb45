-- Defaults for the families of GPUs. Of defaults that are equally near to a call, the first that applies is chosen.
local families = {}

---@param defaults table[]
---@param served string[] families
---@return table[] defaults the same, for those families alone
function families.only(defaults, served)
  local narrowed = {}
  for index, default in ipairs(defaults) do narrowed[index] = merge(default, { families = served }) end
  return narrowed
end

---@param ... table[] lists of defaults
---@return table[]
function families.joined(...)
  local defaults = {}
  for _, list in ipairs { ... } do table.move(list, 1, #list, #defaults + 1, defaults) end
  return defaults
end

---Some families prefer small work-groups. Any other GPU gets them if it cannot run the usual ones.
---@param usual table[] defaults
---@param small table[] defaults at the same sizes
---@param preferring string[]? by default Mali, which allows a kernel fewer work-items the more registers it takes
---@return table[]
function families.with_small_groups(usual, small, preferring)
  return families.joined(families.only(small, preferring or { "mali" }), usual, small)
end

return families
