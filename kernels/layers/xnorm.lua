-- Layer normalisation, and RMS normalisation, which does not take the mean away first.
local layers = include "common/layers.lua"
local rows = include "common/rows.lua"

local moments_of_row = layers.once_for_row(function(a, row)
  local mean, variance = 0, 0
  for column = 0, a.kind == "layer" and a.columns - 1 or -1 do mean = mean + a.X(column, row) end
  mean = mean / a.columns
  for column = 0, a.columns - 1 do variance = variance + (a.X(column, row) - mean) ^ 2 end
  return { mean = mean, deviation = math.sqrt(variance / a.columns + a.epsilon) }
end)

local weight, bias = { name = "weight", dense = true }, { name = "bias", dense = true }

return rows.spec {
  description = "the layer norm or RMS norm of each row of a matrix",
  modes = { kind = { "layer", "rms" } },
  integers = { has_weight = { 1, 1, 0 }, has_bias = { 1, 0 } },
  arguments = {
    "rows", "columns", scalar "epsilon", rows.X, optional(matrix("weight", "columns", 1), "has_weight"),
    optional(matrix("bias", "columns", 1), "has_bias"), rows.Y,
  },
  routines = {
    layer_norm = {
      description = "Y = (X - mean) / sqrt(variance + epsilon) * weight + bias, for each row of a row-major matrix. "
        .. "weight and bias may be NULL, and Y may be X.",
      arguments = { "rows", "columns", "epsilon", "X", weight, bias, "Y" },
      call = function() return { kind = "layer" } end,
    },
    rms_norm = {
      description = "Y = X / sqrt(mean(X^2) + epsilon) * weight, for each row of a row-major matrix. "
        .. "weight may be NULL, and Y may be X.",
      arguments = { "rows", "columns", "epsilon", "X", weight, "Y" },
      call = function() return { kind = "rms", has_bias = 0, bias = "weight" } end,
    },
  },
  template = "layers/norm.cl",
  parts = { xnorm = { problems = { { kind = "layer" }, { kind = "rms", has_bias = 0 } } } },
  reference = function(a, column, row)
    local moments = moments_of_row(a, row, 0)
    local y = moments.deviation == 0 and 0 or (a.X(column, row) - moments.mean) / moments.deviation
    return y * (a.has_weight == 0 and 1 or a.weight(column, 0)) + (a.has_bias == 0 and 0 or a.bias(column, 0))
  end,
}
