-- In a kernel a vector of complex numbers is a vector of real parts and one of imaginary parts, so that
-- arithmetic needs no shuffles.
local Complex = {}

---@param re number
---@param im number
---@return table
local function join(re, im)
  return setmetatable({ re, im }, Complex)
end

---@param x table|number
---@return number re
---@return number im
local function split(x)
  if type(x) == "number" then return x, 0 end
  return x[1], x[2]
end

-- References spend their time in sums of products, so those two take the short way.
function Complex.__add(x, y)
  if type(x) == "number" then x, y = y, x end
  if type(y) == "number" then return join(x[1] + y, x[2]) end
  return setmetatable({ x[1] + y[1], x[2] + y[2] }, Complex)
end

function Complex.__mul(x, y)
  if type(x) == "number" then x, y = y, x end
  if type(y) == "number" then return join(x[1] * y, x[2] * y) end
  return setmetatable({ x[1] * y[1] - x[2] * y[2], x[1] * y[2] + x[2] * y[1] }, Complex)
end

function Complex.__unm(x) return x * -1 end
function Complex.__sub(x, y) return x + -y end

function Complex.__div(x, y)
  local re, im = split(y)
  local norm = re * re + im * im
  return x * join(re / norm, -im / norm)
end

return {
  description = "pairs of binary32, real part first",
  prefix = "c",
  code = 3232,
  like = "double",
  input = float,
  parts = { "re", "im" },
  arithmetic = {
    add = "return (number${W}){a.re + b.re, a.im + b.im};",
    sub = "return (number${W}){a.re - b.re, a.im - b.im};",
    neg = "return (number${W}){-a.re, -a.im};",
    conj = "return (number${W}){a.re, -a.im};",
    mul = "return (number${W}){HONE_FMA(a.re, b.re, -(a.im * b.im)), HONE_FMA(a.re, b.im, a.im * b.re)};",
    mul_add = [[
return (number${W}){HONE_FMA(a.re, b.re, HONE_FMA(-a.im, b.im, c.re)),
                    HONE_FMA(a.re, b.im, HONE_FMA(a.im, b.re, c.im))};]],
    div = [[
// Scaled first, so that the squares neither overflow nor underflow.
const ${word} scale = fmax(fabs(b.re), fabs(b.im)), re = b.re / scale, im = b.im / scale;
const ${word} norm = re * re + im * im;
return (number${W}){(a.re * re + a.im * im) / norm / scale, (a.im * re - a.re * im) / norm / scale};]],
  },
  host = {
    join = join,
    split = split,
    conj = function(x) return join(x[1], -x[2]) end,
  },
}
