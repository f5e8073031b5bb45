-- Real arithmetic for the references of specs that require "abs", whose numbers are real or complex.
local real = {}

---@param x any
---@return number re
---@return number im
function real.parts(x)
  if type(x) == "number" then return x, 0 end
  return x[1], x[2]
end

---The square root of x^2 + y^2, without overflow or underflow.
---@param x number
---@param y number
---@return number
function real.hypot(x, y)
  local scale = math.max(math.abs(x), math.abs(y))
  return scale == 0 and 0 or scale * math.sqrt((x / scale) ^ 2 + (y / scale) ^ 2)
end

---The nearest number that a kernel can hold.
---@param x number
---@return number
function real.rounded(x)
  return precision.accumulator.word == "float" and ("f"):unpack(("f"):pack(x)) or x
end

return real
