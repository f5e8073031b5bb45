-- What the forms that include templates/matrix/hopper.cl share.
local hopper = {}

hopper.MAP_BYTES = 128 -- of a tensor map, which tells the TMA how to reach a buffer

---No build option selects sm_90a, so the instructions that need it are built as comments, which these remove.
hopper.EDITS = { { "//sm_90a ", "" }, { ".target sm_90,", ".target sm_90a," } }

---@param s table
---@return table need
function hopper.need(s)
  return need(equal(s.device.sm, 90), "NVIDIA's SM 9.0")
end

return hopper
