-- result = the sum of the real and imaginary parts of x, or of their absolute values
local long_sum = include "common/long_sum.lua"
local reduction = include "common/reduction.lua"
local real = include "common/real.lua"

---@param summed string
---@param description string
---@return table
local function routine(summed, description)
  return {
    description = description,
    arguments = { "n", "result", "x" },
    call = function() return { summed = summed } end,
  }
end

-- Test data is scaled down where its sum would overflow a short result.
local x = vector("x", "n")
if precision.output.bytes < 4 then
  x = filled(x, { { value = function(sample, s) return sample / 2 ^ math.ceil(math.log(1 + s.n / 4096, 2)) end } })
end

return reduction {
  description = "the sum of a vector's elements, or of their magnitudes",
  requires = { "abs" },
  sizes = { n = 1 << 22 },
  modes = { summed = { "magnitudes", "values" } },
  arguments = { "n", typed(output(vector("result", 1)), "real"), x },
  routines = {
    asum = routine("magnitudes", "result = the sum of |x[i]|; for complex numbers, of |re| + |im|."),
    sum = routine("values", "result = the sum of x[i]; for complex numbers, of re + im."),
  },

  state = { sum = "real" },
  map = function(p)
    return p.summed == "magnitudes" and "term.sum = magnitude${W}(x);"
      or precision.parts > 1 and "term.sum = x.re + x.im;" or "term.sum = x;"
  end,
  combine = "total.sum += term.sum;",
  finish = "store_real(total.sum, result);",

  reference = function(a)
    return long_sum(a.n, function(i)
      local re, im = real.parts(a.x(i))
      return a.summed == "values" and re + im or math.abs(re) + math.abs(im)
    end)
  end,
}
