-- A reference's sum of term(0) to term(count - 1), in blocks. Test data repeats a few values, whose rounding errors in
-- one running sum do not cancel. After millions of terms, that would be less exact than a kernel in double.
local BLOCK = 1024

---@param count integer
---@param term fun(i: integer): any
---@return any
return function(count, term)
  local total = 0
  for first = 0, count - 1, BLOCK do
    local sum = 0
    for i = first, math.min(first + BLOCK, count) - 1 do sum = sum + term(i) end
    total = total + sum
  end
  return total
end
