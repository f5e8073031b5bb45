-- Y = softmax(scale * X), row by row.
local layers = include "common/layers.lua"
local rows = include "common/rows.lua"

local softmax_of_row = layers.once_for_row(function(a, row)
  local scores = {}
  for column = 0, a.columns - 1 do scores[column + 1] = a.scale * a.X(column, row) end
  return layers.softmax(scores)
end)

return rows.spec {
  description = "the softmax of each row of a matrix",
  arguments = { "rows", "columns", scalar "scale", rows.X, rows.Y },
  routines = {
    softmax = { description = "Y = softmax(scale * X), for each row of a row-major matrix. Y may be X." },
  },
  template = "layers/softmax.cl",
  reference = function(a, column, row) return softmax_of_row(a, row, 0)[column + 1] end,
  -- The results are about 1 / columns, where a half has few digits left.
  tolerance = function(s)
    return layers.tolerance(s.columns) + (precision.output.bytes == 2 and s.columns * 2 ^ -24 or 0)
  end,
}
