-- (x, y) = H * (x, y), where param holds a flag and then H by columns. The flag says which entries are implied.
local elementwise = include "common/elementwise.lua"

---@param a table
---@return number[]
local function matrix_of(a)
  local flag, h = a.param(0), { a.param(1), a.param(2), a.param(3), a.param(4) }
  return flag == -2 and { 1, 0, 0, 1 } or flag < 0 and h or flag == 0 and { 1, h[2], h[3], 1 } or { h[1], -1, 1, h[4] }
end

return elementwise {
  description = "a modified Givens rotation of two vectors",
  requires = { "compare", "divide" },
  sizes = { n = 1 << 23 },
  arguments = {
    "n", inout(vector("x", "n")), inout(vector("y", "n")),
    filled(vector("param", 5), { { where = function(_, i) return equal(i, 0) end, value = function() return -1 end },
      { value = function(x) return x end } }),
  },
  routines = {
    rotm = {
      description = "Multiplies each point (x[i], y[i]) by the matrix that rotmg left in the five elements of param.",
      arguments = { "n", "x", "y", { name = "param", dense = true } },
    },
  },
  map = [[
global const input_t *given = param + param_offset;
const real flag = load(given);
if (flag == -2)
    return;
const real h11 = flag == 0 ? 1 : load(given + param_inc), h12 = flag > 0 ? 1 : load(given + 3 * param_inc);
const real h21 = flag > 0 ? -1 : load(given + 2 * param_inc), h22 = flag == 0 ? 1 : load(given + 4 * param_inc);
const real${W} old_x = x;
x = h11 * x + h12 * y;
y = h21 * old_x + h22 * y;]],
  reference = {
    x = function(a, i) return matrix_of(a)[1] * a.x(i) + matrix_of(a)[3] * a.y(i) end,
    y = function(a, i) return matrix_of(a)[2] * a.x(i) + matrix_of(a)[4] * a.y(i) end,
  },
}
