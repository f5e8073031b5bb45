-- What the layers of neural networks share.
local layers = {}

-- Adding 1.5 * 2^23 rounds to a whole number, which the 127 makes a biased exponent. The polynomial is within 1e-7 of
-- 2^fraction, from -1/2 to 1/2.
local INLINE_EXP2 = [[
const float@ rounded = exponent + 12583039.0f, fraction = exponent - (rounded - 12583039.0f);
float@ power = mul_add@(fraction, (float@)(1.32647426e-3f), (float@)(9.67151802e-3f));
power = mul_add@(fraction, power, (float@)(5.55073376e-2f));
power = mul_add@(fraction, power, (float@)(2.40222420e-1f));
power = mul_add@(fraction, power, (float@)(6.93146978e-1f));
power = mul_add@(fraction, power, (float@)(1.0f)) * as_float@(as_uint@(rounded) << 23);
power = exponent < -125 ? (float@)(0) : power;]]

---OpenCL that declares `power`, which is 2 to the `exponent`. That is at most 127, and may be -infinity.
---@param W string|integer the width of both
---@param on_cpu boolean there exp2 is a call, which spills the registers and is not vectorised
---@return string
function layers.exp2(W, on_cpu)
  local text = on_cpu and INLINE_EXP2 or "const number@ power = exp2(exponent);"
  return (text:gsub("@", W == 1 and "" or tostring(W)))
end

---What layers/math.cl needs.
---@return table
function layers.derived()
  return { exp2_statements = layers.exp2 }
end

---The error allowed where a sum of so many terms goes through a function that is not exact.
---@param terms integer
---@return number
function layers.tolerance(terms)
  local dropped = precision.input.product_bits and 2 ^ -precision.input.product_bits or 0
  return 4 * (2 ^ -precision.output.fraction_bits + dropped) + (32 + 4 * math.sqrt(terms)) * 2 ^ -23
end

---A reference is asked for one element at a time, and most of its work is the same all along a row. This keeps the
---latest result of a function of `a` and two indices.
---@param compute fun(a: table, j: integer, batch: integer): any
---@return fun(a: table, j: integer, batch: integer): any
function layers.once_for_row(compute)
  local last = {}
  return function(a, j, batch)
    if last.a ~= a or last.j ~= j or last.batch ~= batch then
      last = { a = a, j = j, batch = batch, result = compute(a, j, batch) }
    end
    return last.result
  end
end

---Turns scores into their softmax, for references. If all are -infinity, it gives zeros.
---@param scores number[]
---@return number[] scores
function layers.softmax(scores)
  local largest, sum = -math.huge, 0
  for _, score in ipairs(scores) do largest = math.max(largest, score) end
  for index, score in ipairs(scores) do
    scores[index] = score == -math.huge and 0 or math.exp(score - largest)
    sum = sum + scores[index]
  end
  for index, term in ipairs(scores) do scores[index] = sum == 0 and 0 or term / sum end
  return scores
end

return layers
