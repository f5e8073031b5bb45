-- result = the Euclidean norm of x
--
-- One pass sums the squares three times: as they are, scaled down, and scaled up. The plain sum then tells which of
-- the three has neither overflowed nor lost its terms to underflow. The scales are powers of two, and so exact.
local long_sum = include "common/long_sum.lua"
local reduction = include "common/reduction.lua"
local real = include "common/real.lua"

local range, suffix = table.unpack(precision.accumulator.word == "double" and { 1024, "" } or { 128, "f" })

---@param exponent integer
---@return string
local function power_of_two(exponent) return ("0x1p%d%s"):format(exponent, suffix) end

-- Scaled down, the square of any norm in range is finite. Scaled up, even a subnormal's square is normal.
local DOWN, UP, TOO_SMALL = -(range // 2 + 1), 3 * range // 4, -(range // 2 + 4)

-- Elements below 4 count as 4 in the scaled-down sum. That is nothing beside a sum that overflowed, and it keeps
-- their squares from being subnormal, which is slow on CPUs.
local add_square = ([[
{
    const real${W} size = absolute${W}(PART), large = (size > 4 ? size : 4) * %s, small = size * %s;
    total.plain += size * size;
    total.large += large * large;
    total.small += small * small;
}]]):format(power_of_two(DOWN), power_of_two(UP))

return reduction {
  description = "the Euclidean norm of a vector",
  requires = { "abs", "divide" },
  sizes = { n = 1 << 22 },
  arguments = { "n", typed(output(vector("result", 1)), "real"), vector("x", "n") },
  routines = {
    nrm2 = { description = "result = the square root of the sum of |x[i]|^2, without needless overflow or underflow." },
  },

  state = { plain = "real", large = "real", small = "real" },
  accumulate = precision.parts == 1 and add_square:gsub("PART", "x")
    or add_square:gsub("PART", "x.re") .. "\n" .. add_square:gsub("PART", "x.im"),
  combine = "total.plain += term.plain;\ntotal.large += term.large;\ntotal.small += term.small;",
  finish = ([[
const bool is_large = isinf(total.plain), is_small = total.plain < %s;
const real sum = is_large ? total.large : is_small ? total.small : total.plain;
real root = sqrt(sum);
if (isnormal(root)) // OpenCL lets sqrt be 3 ulp out, which a step of Newton's method mends
    root += fma(-root, root, sum) / (2 * root);
store_real(root * (is_large ? %s : is_small ? %s : 1), result);]]):format(
    power_of_two(TOO_SMALL), power_of_two(-DOWN), power_of_two(-UP)),

  reference = function(a)
    local x, largest = a.x, 0
    for i = 0, a.n - 1 do largest = math.max(largest, real.hypot(real.parts(x(i)))) end
    return largest == 0 and 0 or largest * math.sqrt(long_sum(a.n, function(i)
      local re, im = real.parts(x(i))
      return (re / largest) ^ 2 + (im / largest) ^ 2
    end))
  end,
}
