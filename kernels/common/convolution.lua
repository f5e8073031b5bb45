-- What im2col, col2im and convgemm share: a window that slides over the channels of an image. Each place of the window
-- is a position of the output, and each of its elements is a tap.
local convolution = {}

convolution.mode_choice = {
  "cross_correlation", "convolution", name = "kernel_mode", c_type = "hone_kernel_mode", first = 151,
}

---The sizes and integers that describe the image and the window, in the order in which routines take them.
convolution.GEOMETRY = {
  "channels", "height", "width", "kernel_h", "kernel_w", "pad_h", "pad_w", "stride_h", "stride_w", "dilation_h",
  "dilation_w",
}

convolution.integers = {
  pad_h = { 1, 0, 2 }, pad_w = { 1, 3, 0, 0 }, stride_h = { 1, 2, 3, 1, 1, least = 1 },
  stride_w = { 1, 3, 2, least = 1 }, dilation_h = { 1, 2, 1, 1, least = 1 }, dilation_w = { 1, 1, 3, 2, 1, least = 1 },
  flipped = { 0, 1 }, -- the taps are numbered from the window's end, as in a true convolution
}

---@param before any[]
---@param after any[]
---@return any[] the geometry, between those
function convolution.around_geometry(before, after)
  local list = merge(before)
  table.move(convolution.GEOMETRY, 1, #convolution.GEOMETRY, #list + 1, list)
  return table.move(after, 1, #after, #list + 1, list)
end

---@param choices table
---@return table
function convolution.call(choices)
  return { flipped = choices.kernel_mode == "convolution" and 1 or 0 }
end

---The output's height and width. A window that is larger than the padded image still has one position.
---@param s table
---@return hone.Expression
---@return hone.Expression
function convolution.output_shape(s)
  local function places(size, window, pad, stride, dilation)
    return max(size + 2 * pad - dilation * (window - 1) - 1, 0) // stride + 1
  end
  return places(s.height, s.kernel_h, s.pad_h, s.stride_h, s.dilation_h),
    places(s.width, s.kernel_w, s.pad_w, s.stride_w, s.dilation_w)
end

---@param s table
---@return hone.Expression
function convolution.positions(s)
  local height, width = convolution.output_shape(s)
  return height * width
end

---@param s table
---@return hone.Expression
function convolution.pixels(s) return s.height * s.width end

---@param s table
---@return hone.Expression the taps of all channels
function convolution.depth(s) return s.channels * s.kernel_h * s.kernel_w end

---Kernels find their way within a channel in 32 bits.
---@param s table
---@return hone.Expression
function convolution.legal(s)
  local tall, wide = s.height + 2 * s.pad_h, s.width + 2 * s.pad_w
  return at_most(max(tall, wide, tall * wide, s.stride_h, s.stride_w, s.kernel_h * s.kernel_w,
    s.dilation_h * s.kernel_h, s.dilation_w * s.kernel_w), 1 << 30)
end

---@param s table
---@return hone.Expression
function convolution.has_no_window(s) return equal(min(s.height, s.width, s.kernel_h, s.kernel_w), 0) end

---For a reference: the pixel and the channel that a tap is over at a position. There is none in the padding.
---@param s table
---@param position integer
---@param tap integer among those of all channels
---@return integer? pixel
---@return integer channel
function convolution.under(s, position, tap)
  local taps, output_w = s.kernel_h * s.kernel_w, select(2, convolution.output_shape(s))
  local own = s.flipped ~= 0 and taps - 1 - tap % taps or tap % taps
  local y = position // output_w * s.stride_h + own // s.kernel_w * s.dilation_h - s.pad_h
  local x = position % output_w * s.stride_w + own % s.kernel_w * s.dilation_w - s.pad_w
  return y >= 0 and y < s.height and x >= 0 and x < s.width and y * s.width + x or nil, tap // taps
end

---A launch's arguments for xim2col.cl, and then `others`.
---@param s table
---@param others table[]
---@return table[]
function convolution.arguments(s, others)
  local height, width = convolution.output_shape(s)
  return convolution.around_geometry({ { output_h = height }, { output_w = width }, "flipped" }, others)
end

---@class Patches some of the rows that im2col makes, for each of several images
---@field image hone.Buffer
---@field col hone.Buffer
---@field first hone.Expression position
---@field count hone.Expression
---@field images hone.Expression

---@param p table
---@param s table
---@param part Patches
---@return table step
function convolution.im2col(p, s, part)
  return {
    kernel = "im2col", group = { p.WGS, 1 },
    groups = { ceil_div(ceil_div(part.count, p.WPT) * part.images, p.WGS), ceil_div(s.channels, p.CHANNELS) },
    arguments = convolution.arguments(s, {
      { first = part.first }, { count = part.count }, { images = part.images },
      { image = part.image:with { batched = true } }, { col = part.col:with { batched = true } },
    }),
  }
end

---A work-item takes WPT adjacent positions, in each of CHANNELS channels.
---@param launch function
---@return table[]
function convolution.forms(launch)
  local shared = { template = "xim2col.cl", launch = launch }
  return {
    merge(shared, {
      name = "general", parameters = { WGS = powers(64, 256, 128), WPT = { 1 }, CHANNELS = powers(1, 8, 4) },
      narrower = { { WGS = 8 }, { WGS = 1 } },
    }),
    merge(shared, {
      name = "cpu", suits = "cpu", defaults = { {} },
      parameters = { WGS = { 1 }, WPT = powers(256, 4096, 1024), CHANNELS = { 1 } },
    }),
  }
end

return convolution
