-- im2col copies the pixels under each position of a window to a row of a matrix; col2im adds such rows back to them.
local convolution = include "common/convolution.lua"

---@param to_columns fun(s: table): hone.Expression
---@param to_image fun(s: table): hone.Expression
---@return fun(s: table): hone.Expression
local function by_direction(to_columns, to_image)
  return function(s) return s.direction == "im2col" and to_columns(s) or to_image(s) end
end

---@param s table
---@return hone.Expression
local function channels(s) return s.channels end

---@param direction string
---@param source string
---@param destination string
---@param description string
---@return table
local function routine(direction, source, destination, description)
  return {
    description = description,
    arguments = convolution.around_geometry({ convolution.mode_choice }, {
      { name = source, passed_as = "source", dense = true },
      { name = destination, passed_as = "destination", dense = true },
    }),
    call = function(choices) return merge(convolution.call(choices), { direction = direction }) end,
  }
end

local pixels, positions, depth = convolution.pixels, convolution.positions, convolution.depth
local CAN_SUM = precision.input.word == precision.output.word

return {
  description = "the patches of an image as a matrix, and back",
  sizes = { channels = 64, height = 128, width = 128, kernel_h = 3, kernel_w = 3 },
  integers = convolution.integers,
  modes = { direction = { "im2col", CAN_SUM and "col2im" or nil } },
  arguments = convolution.around_geometry({ "flipped" }, {
    matrix("source", by_direction(pixels, positions), by_direction(channels, depth)),
    unread(typed(inout(matrix("destination", by_direction(positions, pixels), by_direction(depth, channels))), "input"),
      function(s) return s.direction == "im2col" end),
  }),
  index = "long",
  routines = {
    im2col = routine("im2col", "image", "col",
      "col[channel][kernel_y][kernel_x][y][x] = the element of image[channel] under that tap, or 0 in the padding."),
    col2im = CAN_SUM and routine("col2im", "col", "image",
      "Adds each element of col to the element of image that im2col would have copied to it.") or nil,
  },
  legal = convolution.legal,
  empty = function(s) return any(equal(s.channels, 0), convolution.has_no_window(s)) end,

  forms = convolution.forms(function(p, s)
    if s.direction == "im2col" then
      return convolution.im2col(p, s, {
        image = s.source, col = s.destination, first = 0, count = positions(s), images = 1,
      })
    end
    return {
      kernel = "col2im", group = { p.WGS, 1 }, groups = { ceil_div(pixels(s), p.WGS * p.WPT), s.channels },
      arguments = convolution.arguments(s, { { col = s.source }, { image = s.destination } }),
    }
  end),
  parts = {}, -- a copy gains little from tuning

  reference = function(a, i, j)
    if a.direction == "im2col" then
      local pixel, channel = convolution.under(a, i, j)
      return pixel and a.source(pixel, channel) or 0
    end
    local sum, taps, output_h, output_w = a.destination(i, j), a.kernel_h * a.kernel_w, convolution.output_shape(a)
    for tap = j * taps, (j + 1) * taps - 1 do
      -- The only position at which this tap can be over the pixel.
      local own = a.flipped ~= 0 and taps - 1 - tap % taps or tap % taps
      local y = (i // a.width + a.pad_h - own // a.kernel_w * a.dilation_h) // a.stride_h
      local x = (i % a.width + a.pad_w - own % a.kernel_w * a.dilation_w) // a.stride_w
      local position = y >= 0 and y < output_h and x >= 0 and x < output_w and y * output_w + x
      if position and convolution.under(a, position, tap) == i then sum = sum + a.source(position, tap) end
    end
    return sum
  end,
  terms = function(s) return s.direction == "im2col" and 1 or s.kernel_h * s.kernel_w end,
  elements = function(s) return pixels(s) * s.channels + positions(s) * depth(s) end,
}
