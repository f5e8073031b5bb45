-- The matrix H that zeroes the second element of (sqrt(d1) * x1, sqrt(d2) * y1), without square roots.

---@param a table
---@return table outputs by name. Weights near 1 never need rescaling.
local function rotation(a)
  local d1, d2, x1, y1 = a.d1(0), a.d2(0), a.x1(0), a.y1(0)
  local first, second = d1 * x1 * x1, d2 * y1 * y1
  if first > second then
    local u = 1 + second / first
    return { d1 = d1 / u, d2 = d2 / u, x1 = x1 * u, param = { 0, false, -y1 / x1, d2 * y1 / (d1 * x1), false } }
  end
  local u = 1 + first / second
  return { d1 = d2 / u, d2 = d1 / u, x1 = y1 * u, param = { 1, d1 * x1 / (d2 * y1), false, false, x1 / y1 } }
end

local reference = { param = function(a, i) return rotation(a).param[i + 1] or a.param(i) end }
for _, name in ipairs { "d1", "d2", "x1" } do reference[name] = function(a) return rotation(a)[name] end end

---@param name string
---@return hone.Argument
local function near_one(name)
  return filled(vector(name, 1), { { value = function(x) return 1 + x / 4 end } })
end

return {
  description = "a modified Givens rotation that zeroes the second of two weighted numbers",
  requires = { "compare", "divide" },
  sizes = {},
  arguments = {
    inout(near_one "d1"), inout(near_one "d2"), inout(near_one "x1"), near_one "y1", inout(vector("param", 5)),
  },
  index = "long",
  routines = {
    rotmg = {
      description = "Finds the matrix for rotm that zeroes y1, given the weights d1 and d2, and updates those and x1.",
      arguments = { "d1", "d2", "x1", "y1", { name = "param", dense = true } },
    },
  },
  parts = {},
  template = "level1/xrotmg.cl",
  launch = function() return { group = { 1 }, groups = { 1 } } end,
  reference = reference,
  tolerance = 2 ^ (4 - precision.output.fraction_bits),
}
