-- result = x' * y
local long_sum = include "common/long_sum.lua"
local reduction = include "common/reduction.lua"

---@param conjugated string
---@param description string
---@return table
local function routine(conjugated, description)
  return {
    description = description,
    arguments = { "n", "result", "x", "y" },
    call = function() return { conjugated = conjugated } end,
  }
end

return reduction {
  description = "the dot product of two vectors",
  sizes = { n = 1 << 22 },
  modes = { conjugated = precision.can.conjugate and { "none", "x" } or { "none" } },
  arguments = { "n", output(vector("result", 1)), vector("x", "n"), vector("y", "n") },
  borrows = false,
  routines = precision.can.conjugate and {
    dotu = routine("none", "result = the sum of x[i] * y[i], in complex precisions."),
    dotc = routine("x", "result = the sum of conj(x[i]) * y[i], in complex precisions."),
  } or { dot = routine("none", "result = the sum of x[i] * y[i], in real precisions.") },

  state = { sum = "number" },
  accumulate = function(p)
    return ("total.sum = mul_add${W}(%s, y, total.sum);"):format(p.conjugated == "x" and "conj${W}(x)" or "x")
  end,
  combine = "total.sum = add${W}(total.sum, term.sum);",
  finish = "store(total.sum, result);",

  reference = function(a)
    local x, y, conjugated = a.x, a.y, a.conjugated == "x"
    return long_sum(a.n, function(i) return (conjugated and conj(x(i)) or x(i)) * y(i) end)
  end,
}
