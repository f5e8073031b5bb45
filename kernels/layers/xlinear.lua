-- Y = activation(alpha * X * op(W) + bias) + R, as xgemm with an output function. The activation is an integer, and
-- only two of xgemm's four modes remain, so this adds few variants to the tables.
local blas = include "common/blas.lua"
local layers = include "common/layers.lua"

local NAMES = { "none", "relu", "gelu", "gelu_tanh", "silu" } -- as in hone_activation
local CODES = {}
for index, name in ipairs(NAMES) do CODES[name] = index - 1 end

---The normal distribution function, by a series whose terms all have one sign.
---@param x number
---@return number
local function normal_distribution(x)
  if math.abs(x) > 9 then return x > 0 and 1 or 0 end
  local sum, term, odd = x, x, 1
  while math.abs(term) > 1e-17 * math.abs(sum) do
    odd = odd + 2
    term = term * x * x / odd
    sum = sum + term
  end
  return 0.5 + sum * math.exp(-x * x / 2) / math.sqrt(2 * math.pi)
end

---@type table<string, fun(x: number): number>
local ACTIVATIONS = {
  none = function(x) return x end,
  relu = function(x) return math.max(x, 0) end,
  gelu = function(x) return x * normal_distribution(x) end,
  gelu_tanh = function(x) return x / (1 + math.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x ^ 3))) end,
  silu = function(x) return x / (1 + math.exp(-x)) end,
}

-- The three smooth activations are all x / (1 + 2^(-x * P(x^2))), so one short piece of code serves them, which counts
-- where it is unrolled for each accumulator. For GELU, P is a minimax fit up to |x| = 6, beyond which the function is
-- flat. It is off by 7e-8 * max(|x|, 1), or by 1.4e-5 times that in the shorter form for results of 16 bits.
local GELU = precision.output.bytes <= 2 and { 2.30186327, 0.105773094, -6.83519306e-4, -2.84076388e-5 }
  or { 2.302208, 0.104837524, -9.51009717e-5, -1.59493886e-4, 1.14632902e-5, -3.8557586e-7, 5.21953871e-9 }
local GELU_TANH, SILU = { 2.30220820, 0.102943240 }, { 1.44269504 }

---@param scale number
---@return string OpenCL that sets `p` to P(square) times the scale
local function horner(scale)
  local lines = {}
  for degree = #GELU, 1, -1 do
    local coefficient = ("activation == %d ? %.8ef : activation == %d ? %.8ef : %.8ef"):format(CODES.gelu,
      scale * GELU[degree], CODES.gelu_tanh, scale * (GELU_TANH[degree] or 0), scale * (SILU[degree] or 0))
    local step = degree == #GELU and "number${W} p = %s;" or "p = mul_add${W}(p, square, (number${W})(%s));"
    lines[#lines + 1] = step:format(coefficient)
  end
  return table.concat(lines, "\n")
end

-- Hopper has a hyperbolic tangent in one instruction, which is good enough for results of 16 bits.
local SMOOTH = [[
const number${W} square = x * x < 36 ? x * x : 36;
@ if FORM == "wgmma" and precision.output.bytes <= 2 then
]] .. horner(math.log(2)) .. [[

x *= 0.5f;
__asm__("tanh.approx.f32 %0, %1;" : "=f"(p) : "f"(x * p));
x = fma(x, p, x);
@ else
]] .. horner(1) .. [[

@ if FORM == "mma" or FORM == "wgmma" then
x = native_divide(x, 1 + native_exp2(-x * p));
@ elseif FORM == "packed" or FORM == "dots" then
const number${W} exponent = -x * p < 127 ? -x * p : 127;
]] .. layers.exp2("${W}", true) .. [[

x = exponent < 127 ? x / (1 + power) : 0 * x;
@ else
x = x / (1 + exp2(-x * p));
@ end
@ end
]]

-- What is done to a sum `x`, each part under its condition.
local STEPS = {
  { "has_bias", "x += load_output${W}(bias + row);" },
  { "activation == " .. CODES.relu, "x = x < 0 ? 0 : x;" },
  { "activation > " .. CODES.relu, SMOOTH },
  { "has_residual", "x += load_output${W}(R + matrix * R_stride + column * ldr + row);" },
}

---@param pattern string makes OpenCL of a step's condition and statements
---@return string
local function each_step(pattern)
  local lines = {}
  for index, step in ipairs(STEPS) do lines[index] = pattern:format(table.unpack(step)) end
  return table.concat(lines, "\n")
end

local FINISH = "number${W} x = sum;\n" .. each_step "if (%s) {\n%s\n}" .. "\nreturn x;"

return extend("xgemm", {
  description = "a linear layer: a product with a bias, an activation and a residual",
  requires = { "float" },
  modes = { transa = { "T", "N" }, transb = { "N" } },
  integers = { activation = { 0, 1, 2, 3, 4, default = CODES.gelu }, has_bias = { 1, 1, 0 }, has_residual = { 0, 1 } },
  arguments = {
    optional(typed(matrix("bias", "m", 1), "output"), "has_bias"),
    in_place(optional(typed(batched(matrix("R", "m", "n"), "batch"), "output"), "has_residual"), "C"),
  },
  legal = function(s) return less(s.activation, #NAMES) end,
  routines = {
    linear = {
      description = "Y = activation(alpha * X * op(W) + bias) + R, in row-major, where X is tokens by inputs and Y is "
        .. "tokens by outputs. bias and R may be NULL, and Y may be R.",
      arguments = {
        merge(NAMES, { name = "activation", c_type = "hone_activation", first = 0 }), blas.transposition "transw",
        { name = "tokens", passed_as = "n" }, { name = "outputs", passed_as = "m" },
        { name = "inputs", passed_as = "k" }, "alpha", { name = "X", passed_as = "B" }, { name = "W", passed_as = "A" },
        { name = "bias", dense = true }, "R", { name = "Y", passed_as = "C" },
      },
      call = function(choices)
        return { activation = CODES[choices.activation], transa = blas.mode(choices.transw), beta = 0 }
      end,
    },
  },

  finish = FINISH,
  finish_vector = FINISH,
  finish_block = each_step "if (%s) EACH(number x = sum;\n%s\nsum = x)",

  reference = function(a, i, j, batch, plain)
    local x = ACTIVATIONS[NAMES[a.activation + 1]](plain + (a.has_bias == 0 and 0 or a.bias(i, 0)))
    return x + (a.has_residual == 0 and 0 or a.R(i, j, batch))
  end,
  tolerance = function(s) return layers.tolerance(s.k) end,
})
