-- What the forms for CPUs share.
local cpu = {}

local NARROWEST = 16 -- bytes in a real CPU's vector

---A device that reports no vectors, as a simulator does, is no worse at one width than at another.
---@param s table
---@param bytes integer
---@return table need
function cpu.need_vectors(s, bytes)
  local native = s.device.vector_bytes
  return need(any(at_most(bytes, native), less(native, NARROWEST)), ("vectors of %d bytes"):format(bytes))
end

return cpu
